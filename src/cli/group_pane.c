/* The commands for panes, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_attach, command_pane_new, command_pane_list,
    command_pane_send, command_pane_capture, command_pane_wait, command_pane_restart,
    command_pane_kill;

const struct cli_command *const pane_commands[] = {
    &command_attach,       &command_pane_new,     &command_pane_list,
    &command_pane_send,    &command_pane_capture, &command_pane_wait,
    &command_pane_restart, &command_pane_kill,    NULL};
