/* Telling the user that an agent needs them or is done: where to, and on the desktop. */
#pragma once

#include "agent/state.h"
#include "base/paths.h"
#include "base/yaml.h"

#include <uv.h>

enum notify_way { NOTIFY_AUTO, NOTIFY_DESKTOP, NOTIFY_TERMINAL, NOTIFY_OFF };

bool notify_read_way(const struct yaml_node *node, enum notify_way *way, struct error *error);
/* What `notify` in config.yaml comes to for this process; never auto. */
enum notify_way notify_way(const struct paths *paths);
/* A rate limit for one pane, since a guest can fake any number of events. `debt` starts at 0. */
bool notify_afford(uint64_t *debt, uint64_t now_ms);
char *notify_text(const char *agent, enum agent_state state); /* "claude needs you" */
void notify_desktop(uv_loop_t *loop, const char *place, const char *text);
