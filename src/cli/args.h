/* What completions share with the reading of arguments, whose other functions are in cli.h. */
#pragma once

#include "cli/cli.h"

/* The option that an argument such as "--from=x" or "-y" names, or NULL. */
const struct cli_option *cli_option_named(const struct cli_command *command, const char *arg);
