/* The commands for branches, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_branch, command_list, command_shell, command_exec,
    command_start, command_stop, command_destroy;

const struct cli_command *const branch_commands[] = {
    &command_branch, &command_list, &command_shell,   &command_exec,
    &command_start,  &command_stop, &command_destroy, NULL};
