/* The commands for editors and ports, in the order of the help. */
#include "cli/access.h"

extern const struct cli_command command_open, command_ssh_config, command_ssh_proxy,
    command_port_list, command_port_forward, command_port_close, command_port_grant,
    command_port_revoke, command_port;

const struct cli_command *const access_commands[] = {
    &command_open,         &command_ssh_config,
    &command_ssh_proxy,    &command_port_list,
    &command_port_forward, &command_port_close,
    &command_port_grant,   &command_port_revoke,
    &command_port,         NULL,
};
