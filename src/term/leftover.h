/*
 * Follows output on its way to the user's terminal, to know what it leaves switched on. Only that
 * is undone: to leave an alternate screen that was never entered would move the cursor, and to pop
 * keyboard flags that were never pushed would take another program's. {0} is a terminal at rest.
 * It holds no pointer, so processes can share it.
 */
#pragma once

#include "base/buf.h"

#include <stdint.h>

struct leftover_keyboard {
    uint16_t pushed;
    bool set; /* kitty's flags below those that were pushed */
};

struct leftover {
    uint8_t state;
    char bytes[96]; /* of the open sequence, after its ESC */
    uint8_t length;
    uint64_t modes;    /* a bit for each of leftover.c's modes that is not at its default */
    uint32_t settings; /* and for each of its settings */
    int alternate;     /* the mode by which the alternate screen was entered, or 0 */
    struct leftover_keyboard keyboards[2]; /* of the primary and the alternate screen */
};

void leftover_feed(struct leftover *leftover, const char *bytes, size_t length);
void leftover_undo(const struct leftover *leftover, struct buf *out);
