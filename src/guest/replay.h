/*
 * The end of a session's output. It lets the program go on while there is no link, and gives the
 * next link what the last one lost. Positions count bytes from the session's start, and wrap.
 */
#pragma once

#include "base/buf.h"

#include <stdint.h>

struct replay {
    struct buf kept;
    uint32_t first; /* the position of kept's first byte */
    size_t sent;    /* of `kept` */
};

void replay_add(struct replay *replay, const char *bytes, size_t length);
size_t replay_unsent(const struct replay *replay);
uint32_t replay_position(const struct replay *replay); /* of the next byte to send */
/* Goes on from there, or from the oldest byte if that one is no longer kept. */
void replay_seek(struct replay *replay, uint32_t position);
