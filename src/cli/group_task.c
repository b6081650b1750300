/* The commands that hand work to agents, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_task, command_task_list, command_task_wait,
    command_task_test, command_task_accept, command_task_destroy, command_mcp, command_mcp_config,
    command_mcp_tasks, command_mcp_join;

/* The first that fits is taken, so a word alone comes after the commands that it begins. */
const struct cli_command *const task_commands[] = {&command_task_list,
                                                   &command_task_wait,
                                                   &command_task_test,
                                                   &command_task_accept,
                                                   &command_task_destroy,
                                                   &command_task,
                                                   &command_mcp_config,
                                                   &command_mcp_tasks,
                                                   &command_mcp_join,
                                                   &command_mcp,
                                                   NULL};
