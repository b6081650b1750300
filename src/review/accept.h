/* Taking reviewed work into the user's checkout. All repositories are planned first. */
#pragma once

#include "review/messages.h"
#include "review/work.h"

/*
 * Runs as part of a step, once the result is known and before anything changes; an error stops the
 * accept. `results` has a commit for each of the work's repositories, or "" for one that is left
 * out.
 */
struct accept_guard {
    void (*run)(struct job *job, const struct work *work, const struct strv *results,
                const json_t *args);
    json_t *args; /* which accept_start() takes */
};

/* The result is an accept_result. `guard` may be zero. */
struct job *accept_start(struct core *core, const struct accept_request *args,
                         struct accept_guard guard, struct error *error);
