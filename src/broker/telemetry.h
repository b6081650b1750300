/* Keeps agents' telemetry and update checks from the user's attention, by telemetry.yaml. */
#pragma once

#include "base/buf.h"

#include <jansson.h>

/* Each takes a branch's services, with an account or without. */
void telemetry_add_quiet_rules(const json_t *services, json_t *rules);
void telemetry_add_switches(const json_t *services, struct buf *fields); /* see LINK_EGRESS */
