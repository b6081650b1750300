/* What the commands for templates and tools share. They read definitions without the server. */
#pragma once

#include "cli/cli.h"
#include "template/recipe.h"

/* Those in reach of the current folder. Says on stderr which places could not be read. */
struct catalog definitions_load(const struct cli *cli);
/* Says on stderr which files of that kind are too broken to be listed. */
void definitions_report_broken(const struct catalog *catalog, enum definition_kind kind);

/* Labels beside values for people, and as output_records() for scripts. */
void definitions_print(const struct cli *cli, const json_t *details);
/*
 * Shows what a project's template asks for, if that is not approved yet, and asks the user, unless
 * `unasked`. False, with cli->error set, if it is still not approved.
 */
bool definitions_approve(struct cli *cli, const char *name, bool unasked);
