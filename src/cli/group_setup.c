/* The commands for setting Coppice up, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_init, command_doctor, command_clean, command_server_status,
    command_server_stop, command_completion, command_complete, command_manual;

const struct cli_command *const setup_commands[] = {
    &command_init,          &command_doctor,      &command_clean,
    &command_server_status, &command_server_stop, &command_completion,
    &command_complete,      &command_manual,      NULL};
