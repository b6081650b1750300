/*
 * An instance is a branch that an agent made over MCP. Its setting "mcp" holds: version; the
 * session that has it, until that is seen to have ended, and its client; purpose, key and
 * forked_from; kept, once it is the user's; and tasks (errand.h).
 */
#pragma once

#include "branch/branch.h"

/* NULL for any other branch, for none, and for a record of a later release. */
json_t *instance_record(const struct branch *branch);
void instance_claim(struct branch *branch, json_t *fields); /* takes them */
bool instance_is_held_by(const struct branch *branch, const char *session);
/* One that the user has kept is out of every agent's sight once its session has ended. */
bool instance_is_released(const struct branch *branch);

bool instance_save(struct branch *branch, struct error *error);
/* Notices the end of its session, and brings "mcp" in listings up to date. */
void instance_refresh(struct branch *branch);
