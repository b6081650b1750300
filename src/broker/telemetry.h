/*
 * Keeps agents' telemetry and update checks from the user's attention, by `defaults` and `quiet` in
 * their files. Those are read as a branch starts, and so also apply to templates built before.
 */
#pragma once

#include "branch/branch.h"

void telemetry_add_quiet_rules(const struct branch *branch, json_t *rules);
void telemetry_add_switches(const struct branch *branch, struct buf *fields); /* see LINK_EGRESS */
