/* Turning a bare base system into one that branches can use. */
#pragma once

#include "branch/branch.h"

/* Adds agentuser and the host's extra CAs, and trims the boot. The machine's helper must answer. */
void base_prepare(struct job *job, struct branch *machine);
