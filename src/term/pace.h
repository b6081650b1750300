/* When a change of size reaches a program: the first at once, and of a burst only a few. */
#pragma once

#include <stdint.h>

enum { PACE_QUIET_MS = 100, PACE_GAP_MS = 400 };

/* How many ms a change should wait for another to replace it, if the last was made `since` ago. */
static inline uint64_t pace_delay(uint64_t since)
{
    if (since >= PACE_GAP_MS)
        return 0;
    return PACE_GAP_MS - since < PACE_QUIET_MS ? PACE_GAP_MS - since : PACE_QUIET_MS;
}
