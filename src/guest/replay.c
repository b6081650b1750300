#include "guest/replay.h"

enum { KEPT = 1024 * 1024 };

void replay_add(struct replay *replay, const char *bytes, size_t length)
{
    buf_add(&replay->kept, bytes, length);
    if (replay->kept.length < 2 * KEPT)
        return;
    size_t dropped = replay->kept.length - KEPT;
    buf_drop_front(&replay->kept, dropped);
    replay->first += dropped;
    replay->sent -= MIN(replay->sent, dropped);
}

size_t replay_unsent(const struct replay *replay)
{
    return replay->kept.length - replay->sent;
}

uint32_t replay_position(const struct replay *replay)
{
    return replay->first + replay->sent;
}

void replay_seek(struct replay *replay, uint32_t position)
{
    uint32_t offset = position - replay->first;
    replay->sent = offset <= replay->kept.length ? offset : 0;
}
