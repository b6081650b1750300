/* The commands for branches, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_branch, command_list, command_shell, command_exec,
    command_cp, command_start, command_stop, command_restart, command_pause, command_resume,
    command_rename, command_checkpoint, command_rollback, command_destroy, command_console;

const struct cli_command *const branch_commands[] = {
    &command_branch,   &command_list,    &command_shell,   &command_exec,
    &command_cp,       &command_start,   &command_stop,    &command_restart,
    &command_pause,    &command_resume,  &command_rename,  &command_checkpoint,
    &command_rollback, &command_destroy, &command_console, NULL};
