/* Starting an agent from the dashboard: which one, its credential if need be, and then its pane. */
#pragma once

#include "ui/app.h"

void agent_ask_start(struct view *view, int argument);  /* an action */
void agent_ask_log_in(struct view *view, int argument); /* another: gives one a new credential */
/* Skips the first question. Takes `args`, those of "agent.start". */
void agent_start_with(struct app *app, json_t *args);
