/* A machine under liblxc, for its monitor. */
#pragma once

#include "engine/local/common/ending.h"
#include "engine/local/common/idmap.h"

#include <jansson.h>

/*
 * On the finished stage, with `settings` beside the usual ones. Returns when the machine has
 * stopped, or could not start.
 */
bool container_run(const struct idmap *map, const json_t *request, const char *settings,
                   enum ending *ending, struct error *error);
