/* Giving back the disk that the trash and the caches use. */
#pragma once

#include "branch/core.h"
#include "lifecycle/messages.h"

/*
 *  The result's "items" have each kind's name,
 * description, count and size; "free" is what the data folder's disk then has left.
 */
struct job *clean_start(struct core *core, const struct clean_request *args, struct error *error);
