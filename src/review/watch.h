/* Review's housekeeping: keeps branch->work fresh for dashboards, and expires saved work. */
#pragma once

#include "branch/core.h"

struct watch;

struct watch *watch_new(struct core *core);
void watch_free(struct watch *watch);
void watch_tick(struct watch *watch, bool attended); /* every second, after usage was sampled */
