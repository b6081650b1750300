/*
 * The monitor: the process that runs one machine, through liblxc or QEMU, and lives as long as it
 * does. It holds a lock on RUN/lock meanwhile, by which any server can find it.
 */
#pragma once

#include "engine/local/common/idmap.h"

#include <jansson.h>

/* Called in the store. Returns when the machine has stopped, or could not start. */
bool monitor_run(const struct idmap *map, const json_t *request, struct error *error);
/* The pid of the monitor whose run folder this is, or 0. */
int monitor_find(const char *run_folder);
