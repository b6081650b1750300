#include "base/record.h"
#include "base/text.h"
#include "cli/branch_options.h"
#include "cli/cli.h"
#include "cli/session.h"

#include <stdio.h>

static const struct cli_option options[] = {BRANCH_OPTIONS,
                                            {"no-start", NULL, "leave it stopped"},
                                            {"no-shell", NULL, "do not open a shell in it"},
                                            {"shell"},
                                            OPTION_FORMAT,
                                            {0}};

static void announce(const struct branch_listing *branch, const char *from)
{
    const struct branch_summary *info = &branch->info;
    AUTO_FREE char *path = text_safe(info->repo_count ? info->repos[0].path : "", TEXT_ONE_LINE);
    fprintf(stderr, "Created %s from %s%s, network %s%s%s\n", info->name,
            text_or(from, info->parent), info->runtime == RUNTIME_VM ? " in a virtual machine" : "",
            network_mode_names[info->network], *path ? ", repository at " : "", path);
    EACH (port, branch->ports, branch->port_count)
        if (port->kind == PORT_FORWARD && port->host_port)
            fprintf(stderr, "Its port %d is at localhost:%d\n", port->port, port->host_port);
    if (branch->net.network_fault)
        fprintf(stderr,
                "It has no network: %s.\nIf nftables is the cause, try `sudo modprobe -a nf_tables "
                "nft_chain_nat nft_nat`.\n",
                branch->net.network_fault);
}

static int run(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    int status = branch_options_check(cli, &names);
    if (status)
        return status;
    branch_options_offer(cli, false);
    json_auto_t *made = json_array();
    for (size_t i = 0; i < names.count; i++) {
        LISTED(result, cli, "branch.create", branch_options_args(cli, names.items[i]));
        if (!result.json)
            return 1;
        announce(&result.branch, cli_value(cli, "from"));
        json_array_append(made, result.branch.json);
    }
    if (cli->format != FORMAT_TABLE)
        output_records(cli->format, cli_flag(cli, "count") ? made : json_array_get(made, 0),
                       COLUMNS({"name"}));
    else if (names.count == 1 && cli_is_interactive() && !cli_flag(cli, "no-shell") &&
             !cli_flag(cli, "no-start"))
        return session_shell(cli, names.items[0], false);
    return 0;
}

const struct cli_command cmd_branch[] = {
    {"branch", "NAME [OPTIONS]", "Create a branch and start it; at a terminal, open a shell in it",
     run, options, .heading = "Branches"},
    {0}};
