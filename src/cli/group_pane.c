/* The commands for panes and the agents in them, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_attach, command_pane_new, command_pane_list,
    command_pane_send, command_pane_paste, command_pane_capture, command_pane_wait,
    command_pane_restart, command_pane_kill, command_agent_list, command_agent_explain,
    command_agent_resume, command_agent_rules;

const struct cli_command *const pane_commands[] = {&command_attach,        &command_pane_new,
                                                   &command_pane_list,     &command_pane_send,
                                                   &command_pane_paste,    &command_pane_capture,
                                                   &command_pane_wait,     &command_pane_restart,
                                                   &command_pane_kill,     &command_agent_list,
                                                   &command_agent_explain, &command_agent_resume,
                                                   &command_agent_rules,   NULL};
