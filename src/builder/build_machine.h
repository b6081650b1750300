/* Carrying out a plan in a build's machine. */
#pragma once

#include "branch/branch.h"
#include "builder/plan.h"

/*
 * As part of the current step. A step that fails ends the work and sets `failure`, which names it,
 * without failing the job: the machine is then worth a look. All three must outlive the step.
 * If hosts were denied, the user is first asked whether to allow them and go on.
 */
void build_machine_run(struct job *job, struct branch *machine, const struct plan *plan,
                       struct error *failure);
/* Stops the machine and starts it again. Unless `bare`, waits for the boot. */
void build_machine_restart(struct job *job, struct branch *machine, bool bare);
/* Makes `image` of a machine, running or not, without what is each branch's own. */
void build_machine_seal(struct job *job, struct branch *machine, const char *image);
/* One step of that, in a machine that runs bare. */
void build_machine_remove_identity(struct job *job, struct branch *machine);
