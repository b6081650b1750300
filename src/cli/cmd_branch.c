#include "base/record.h"
#include "base/text.h"
#include "cli/branch_options.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "cli/session.h"

#include <stdio.h>

static const struct cli_option options[] = {
    BRANCH_OPTIONS,
    {"no-start", NULL, "leave it stopped"},
    {"no-shell", NULL, "do not open a shell in it"},
    {"shell"},
    OPTION_FORMAT,
    {0},
};

static void announce(const json_t *branch)
{
    const json_t *repo = json_array_get(json_object_get(branch, "repos"), 0);
    AUTO_FREE char *path = text_safe(record_text_or(repo, "path", ""), TEXT_ONE_LINE);
    fprintf(stderr, "Created %s from %s%s, network %s%s%s\n", record_text(branch, "name"),
            record_text(branch, "parent"),
            text_equal(record_text(branch, "runtime"), "container") ? "" : " in a virtual machine",
            record_text(branch, "network"), *path ? ", repository at " : "", path);
    if (record_text(branch, "network_fault"))
        fprintf(stderr,
                "It has no network: %s.\nIf nftables is the cause, try `sudo modprobe -a nf_tables "
                "nft_chain_nat nft_nat`.\n",
                record_text(branch, "network_fault"));
}

static int run(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    int status = branch_options_check(cli, &names);
    if (status)
        return status;
    json_auto_t *made = json_array();
    for (size_t i = 0; i < names.count; i++) {
        json_auto_t *result =
            cli_call(cli, "branch.create", branch_options_args(cli, names.items[i]));
        if (!result)
            return 1;
        announce(json_object_get(result, "branch"));
        json_array_append(made, json_object_get(result, "branch"));
    }
    if (cli->format != FORMAT_TABLE)
        output_records(cli->format, cli_flag(cli, "count") ? made : json_array_get(made, 0),
                       (const struct column[]){{"name"}, {0}});
    else if (names.count == 1 && cli_is_interactive() && !cli_flag(cli, "no-shell") &&
             !cli_flag(cli, "no-start"))
        return session_shell(cli, names.items[0], false);
    return 0;
}

const struct cli_command command_branch = {
    .name = "branch",
    .usage = "NAME [OPTIONS]",
    .summary = "Create a branch and start it; at a terminal, open a shell in it",
    .least_words = 1,
    .most_words = 1,
    .options = options,
    .run = run,
};
