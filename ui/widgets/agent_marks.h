/* How an agent's state looks, wherever it is shown. Marks stand still, so that a screen can. */
#pragma once

#include "agent/state.h"
#include "ui/core/draw.h"

#include <jansson.h>

const char *agent_mark(enum agent_state state); /* one column; "" for none */
enum role agent_role(enum agent_state state);
/* The mark, and the words if they fit. Returns the column after them. */
int agent_draw(struct canvas canvas, int col, enum agent_state state);
