/* The commands for the network and credentials, in the order of the help. */
#include "cli/commands.h"

const struct cli_command *const network_commands[] = {NULL};
