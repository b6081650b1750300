/* Quiet jobs that free the machines and images that nothing needs any more. */
#pragma once

#include "branch/core.h"

void collect_on(struct core *core, struct engine *engine);
void collect_everywhere(struct core *core);
