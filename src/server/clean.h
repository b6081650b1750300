/* Giving back the disk that the trash and the caches use. */
#pragma once

#include "branch/core.h"

/*
 * `args` may have "kinds", a list, and "dry_run". The result's "items" have each kind's name,
 * description, count and size; "free" is what the data folder's disk then has left.
 */
struct job *clean_start(struct core *core, const json_t *args, struct error *error);
