/* Keeps each branch's summary of work fresh while a dashboard is open, and expires saved work. */
#pragma once

#include "branch/core.h"

#define WATCH_STANDING_QUEUE "standing"

struct work_watch {
    uint64_t expiry_due, turn_due, standing_due;
};

void watch_tick(struct work_watch *watch,
                struct core *core); /* every second, after usage was sampled */
