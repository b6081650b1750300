/*
 * TOML 1.1 as JSON values, for settings files. Comments are not kept, and dates, inf and nan read
 * as strings. The input may be hostile.
 */
#pragma once

#include "base/buf.h"

#include <jansson.h>

json_t *toml_parse(const char *text); /* a new object, or NULL if it is malformed */
void toml_format(const json_t *table, struct buf *out);
