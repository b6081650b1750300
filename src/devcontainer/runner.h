/* What a build adds to a template, so that a dev container's commands find what they expect. */
#pragma once

#include "builder/plan.h"
#include "devcontainer/project.h"

/* Runs its arguments as the file's lifecycle commands are to run. */
#define RUNNER_PATH "/usr/local/bin/devcontainer-run"

void runner_describe(const struct project *project, struct buf *built);
void runner_plan(const struct project *project, struct plan *plan);
