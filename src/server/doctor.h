/* Checks of everything that Coppice needs from the host, each with its remedy. */
#pragma once

#include "branch/core.h"

struct job *doctor_start(struct core *core); /* its result's "findings" */

/* Warns of each key in config.yaml that no feature has. False if the file is broken. */
bool doctor_check_config_keys(const struct core *core, struct strv *warnings, struct error *error);
