/* What completions share with the reading of arguments, whose other functions are in cli.h. */
#pragma once

#include "cli/cli.h"

/* The option that an argument such as "--from=x" or "-y" names, or NULL. */
const struct cli_option *cli_option_named(const struct cli_command *command, const char *arg);

struct arity {
    size_t least, most; /* words */
    bool rest;          /* a command to run: after "--", or from the first word past the most */
};
struct arity cli_arity(const struct cli_command *command);
