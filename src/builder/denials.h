/*
 * The hosts that the broker denied to a plan's steps. A step that fails is blamed on its own
 * denials. If it had none, it is blamed on those of earlier steps, since `curl | sh` succeeds
 * with nothing installed, and only a later step finds that out.
 */
#pragma once

#include "branch/branch.h"

struct denials {
    json_t *counts;     /* by rule, before the current step */
    struct strv latest; /* the last step's */
    struct strv all;
    size_t step, first; /* the last step, and the first that had any */
    struct strv offered;
    bool allowed; /* the user's answer */
};

void denials_begin_step(struct denials *denials, struct branch *machine);
void denials_end_step(struct denials *denials, struct branch *machine, size_t step);

/* These are for when that step has failed. The first asks, as part of the job's current step. */
void denials_offer(struct denials *denials, struct job *job, struct branch *machine,
                   const char *label);
/* Allows what was offered, for the machine's template, and sets the step to go on from. */
bool denials_grant(struct denials *denials, struct job *job, struct branch *machine, size_t *step);
/* Adds the hosts, and how to allow them. A step that was `repeated` may have failed of that. */
void denials_explain(const struct denials *denials, bool repeated, struct error *failure);

void denials_free(struct denials *denials);
