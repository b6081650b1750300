/* The commands that hand work to agents, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_mcp, command_mcp_config, command_mcp_tasks,
    command_mcp_join;

const struct cli_command *const task_commands[] = {&command_mcp_config, &command_mcp_tasks,
                                                   &command_mcp_join, &command_mcp, NULL};
