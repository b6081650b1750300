/* What scripts are told: one line of `coppice events` for each thing that happens. */
#pragma once

#include "server/feature.h"

/*
 * Takes `fields`, an object or NULL, and adds "seq", "time", "event" and "branch". A guest's text
 * in them must be bounded and safe. Nothing is said of an internal branch. doc/scripting.md lists
 * the types.
 */
void emit_event(const struct branch *branch, const char *type, json_t *fields);
void emit_host_event(const struct core *core, const char *type, json_t *fields); /* of no branch */

extern const struct feature emit_feature; /* which emits those of the server and of branches */
