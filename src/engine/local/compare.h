/* A machine's files against its image's or another's; see `compare` in engine.h. Runs in the
 * store's folder. */
#pragma once

#include "base/error.h"

#include <jansson.h>

bool compare_machine(const char *id, const json_t *request, json_t *result, struct error *error);
