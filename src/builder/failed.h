/* A machine in which a build has failed, kept as a branch to look around in. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/* A branch's name from a template's, which may have characters that a branch's may not. */
char *failed_name(const char *template, const char *suffix);
/* Names the machine TEMPLATE-SUFFIX, and sets `error` to the failure and how to look at it. */
void failed_announce(struct branch *machine, const char *suffix, const struct error *failure,
                     struct error *error);
/*
 * As part of the current step, starts the stopped machine as any branch of the template would
 * start, which may be with less of the network. False if it could not be recorded.
 */
bool failed_start(struct job *job, struct branch *machine, const struct recipe *recipe);
