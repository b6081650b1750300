/* The commands that hand work to agents, in the order of the help. */
#include "cli/commands.h"

const struct cli_command *const task_commands[] = {NULL};
