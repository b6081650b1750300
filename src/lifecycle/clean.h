/* Giving back the disk that the trash and the caches use. */
#pragma once

#include "branch/core.h"
#include "lifecycle/messages.h"

/* The result is a clean_result. */
struct job *clean_start(struct core *core, const struct clean_request *args, struct error *error);
