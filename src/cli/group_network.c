/* The commands for the network and credentials, in the order of the help. */
#include "cli/commands.h"

extern const struct cli_command command_net_log, command_net_held, command_net_allow,
    command_net_deny, command_net_forget, command_net_rules, command_net_status,
    command_account_add, command_account_list, command_account_set, command_account_unset,
    command_account_default, command_account_remove;

const struct cli_command *const network_commands[] = {
    &command_net_log,        &command_net_held,
    &command_net_allow,      &command_net_deny,
    &command_net_forget,     &command_net_rules,
    &command_net_status,     &command_account_add,
    &command_account_list,   &command_account_set,
    &command_account_unset,  &command_account_default,
    &command_account_remove, NULL,
};
