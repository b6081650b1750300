/* The commands for templates and tools, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_build;

const struct cli_command *const template_commands[] = {&command_build, NULL};
