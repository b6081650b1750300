/*
 * Doctor's proof that the broker works under its filter. A new keeper and broker are sent a request
 * over TLS, which they must deny. Nothing leaves the machine.
 */
#pragma once

#include "branch/branch.h"

void broker_trial_check(struct job *job, struct core *core, json_t *findings);
int broker_trial_main(void); /* `coppice __trial`; prints the error, if any, as JSON */
