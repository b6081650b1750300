/*
 * Follows the agents in panes, with or without a dashboard, and keeps each pane's `agent` and each
 * branch's listing current. When a verdict changes, features get `branch_changed`.
 */
#pragma once

#include "agent/roster.h"
#include "server/feature.h"
#include "server/panes.h"

extern const struct feature agents_feature;

const struct roster *agents_roster(const struct server *server); /* as the files are now */
/* The pane that speaks for the branch: the most urgent, then the longest so. Or NULL. */
struct pane *agents_of_branch(const struct server *server, const struct branch *branch);
/* Now, rather than soon, if its foreground has changed. */
void agents_examine(const struct server *server, struct pane *pane);
json_t *agents_explain(const struct server *server, const struct pane *pane);
void agents_seen(const struct server *server, struct pane *pane);
/* Runs the agent that the pane has lost again, in its last conversation. */
bool agents_resume(const struct server *server, struct pane *pane, struct error *error);
