/* What dashboards are told: the whole state after each change, and usage every second. */
#pragma once

#include "server/server.h"

json_t *state_describe(struct server *server);
json_t *state_describe_branches(struct server *server);
json_t *state_describe_host(struct server *server, struct engine *engine);
json_t *state_describe_hosts(struct server *server);
json_t *state_describe_usage(struct server *server, size_t samples); /* by branch id */

bool state_has_subscribers(const struct server *server);
void state_changed(struct server *server); /* changes close together are sent as one */
void state_add_templates(struct server *server, json_t *state, const char *folder);
void state_forget_templates(struct server *server);
void state_publish_usage(struct server *server);
