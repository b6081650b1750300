/*
 * How each live branch stands: how far behind its checkout, and with what it would conflict. This
 * reads the work as it was last counted, on the host alone, and only in a branch's first
 * repository.
 */
#pragma once

#include "branch/branch.h"
#include "review/messages.h"

void standing_refresh(struct job *job, struct core *core); /* as part of the current step */
json_t *standing_describe(const struct branch *branch);    /* null if it is not known */
