/* Handing a branch's git refs to the user's checkout. */
#pragma once

#include "branch/core.h"
#include "review/messages.h"

/* Into each checkout, under refs/remotes/NAME/. The result's "fetched" lists the refs. */
struct job *fetch_start(struct core *core, const struct fetch_request *args, struct error *error);
/* For the git remote helper: the result's "store" and "namespace" hold the refs of "path". */
struct job *fetch_serve(struct core *core, const struct fetch_request *args, struct error *error);
