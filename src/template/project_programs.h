/* The two programs that a build adds to a template, as a branch's commands name them. */
#pragma once

#define RUNNER_PATH "/usr/local/bin/devcontainer-run"   /* runner.sh */
#define SERVICES_PATH "/usr/local/bin/coppice-services" /* services.py */
