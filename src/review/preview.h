/* What would stay behind, for a client to show before it makes a branch and starts an agent. */
#pragma once

#include "branch/core.h"
#include "review/messages.h"

struct job *preview_checkout(struct core *core, const struct checkout_request *args);
