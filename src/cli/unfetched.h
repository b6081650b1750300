/* Telling the user what a branch holds that their checkout lacks, before they are asked. */
#pragma once

#include "cli/cli.h"

/* Prints it on stderr. False, with cli->error set, if there is no point in asking. */
bool unfetched_print(struct cli *cli, const char *branch);
