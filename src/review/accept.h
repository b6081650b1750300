/* Taking reviewed work into the user's checkout. All repositories are planned first. */
#pragma once

#include "branch/core.h"
#include "review/messages.h"

/* The result is an accept_result. */
struct job *accept_start(struct core *core, const struct accept_request *args, struct error *error);
