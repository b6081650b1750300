/* Checks of everything that Coppice needs from the host, each with its remedy. */
#pragma once

#include "branch/core.h"

struct job *doctor_start(struct core *core); /* its result's "findings" */
