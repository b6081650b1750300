/* What dashboards are told: the whole state after each change, and usage every second. */
#pragma once

#include "branch/core.h"

json_t *events_describe(struct core *core);
json_t *events_describe_branches(struct core *core);
json_t *events_describe_usage(struct core *core, size_t samples); /* by branch id */
void events_add_project(struct core *core, json_t *state, const char *folder);
void events_forget_projects(struct core *core); /* their templates may have changed */

void events_changed(struct core *core); /* changes close together are sent as one */
void events_publish_usage(struct core *core);
void events_publish_notice(struct core *core, const char *place, const char *text);
