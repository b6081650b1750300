#include "cli/branch_options.h"

#include "base/display.h"
#include "base/text.h"

enum { MOST_AT_ONCE = 1000 };

static struct maybe_bool yes_or_no(const struct cli *cli, const char *yes, const char *no)
{
    return (struct maybe_bool){cli_flag(cli, yes) || cli_flag(cli, no), !cli_flag(cli, no)};
}

json_t *branch_options_args(const struct cli *cli, const char *name)
{
    const char *repo = cli_value(cli, "repo"), *network = NULL;
    for (size_t i = 0; i < NETWORK_MODES; i++)
        if (cli_flag(cli, network_mode_names[i]))
            network = network_mode_names[i];
    AUTO_FREE char *folder = paths_absolute(text_or(repo, "."));
    AUTO_FREE char *inbox = cli_flag(cli, "inbox") ? paths_absolute(cli_value(cli, "inbox")) : NULL;
    AUTO_STRV struct strv allow = cli_values(cli, "allow");
    AUTO_STRV struct strv accounts = cli_values(cli, "account");
    json_auto_t *display = display_find();
    return PACK(create_request, name, cli_value(cli, "from"), folder, .needs_repo = repo,
                .no_repo = cli_flag(cli, "no-repo"), .no_start = cli_flag(cli, "no-start"),
                .host = cli_value(cli, "host"), .target = cli_value(cli, "target"), .inbox = inbox,
                .cpu = cli_value(cli, "cpu"), .memory = cli_value(cli, "memory"),
                .pids = cli_value(cli, "pids"), .disk = cli_value(cli, "disk"), .network = network,
                .allow = allow, .accounts = accounts, .vm = cli_flag(cli, "vm"),
                .gui = yes_or_no(cli, "gui", "no-gui"), .kvm = yes_or_no(cli, "kvm", "no-kvm"),
                .display = display);
}

static bool are_free(struct cli *cli, const struct strv *names)
{
    LISTED(all, cli, "branch.list", NULL);
    EACH (branch, all.branches, all.branch_count)
        if (strv_contains(names, branch->info.name))
            return error_set(&cli->error, "Choose another name.",
                             "a branch named %s already exists", branch->info.name);
    return all.json;
}

int branch_options_check(struct cli *cli, struct strv *names)
{
    long count = 1;
    if (cli_flag(cli, "count") && !text_parse_int(cli_value(cli, "count"), 1, MOST_AT_ONCE, &count))
        return cli_usage_error(cli, "--count takes a number from 1 to %d", MOST_AT_ONCE);
    int modes = 0;
    for (size_t i = 0; i < NETWORK_MODES; i++)
        modes += cli_flag(cli, network_mode_names[i]);
    if (modes > 1)
        return cli_usage_error(cli, "a branch has one network mode");
    if (cli_flag(cli, "repo") && cli_flag(cli, "no-repo"))
        return cli_usage_error(cli, "--repo and --no-repo contradict each other");
    const char *first = cli_word(cli, 0);
    strv_add(names, first);
    for (long i = 2; i <= count; i++)
        strv_printf(names, "%s-%ld", first, i);
    return count > 1 && !are_free(cli, names);
}
