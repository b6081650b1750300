#include "base/record.h"
#include "cli/commands.h"
#include "lifecycle/messages.h"

static const struct cli_option options[] = {
    {"yes", NULL, "do not ask", 'y'},
    {"force", NULL, "even if its work cannot be saved", 'f'},
    {"purge", NULL, "delete its files, so that it cannot be restored; also for one in the trash"},
    {"all-instances", NULL, "every branch"},
    {"skip-confirmation", .means = "yes"},
    {0}};

static bool add_all_branches(struct cli *cli, struct strv *names)
{
    LISTED(all, cli, "branch.list", NULL);
    EACH (branch, all.branches, all.branch_count)
        strv_add(names, branch->info.name);
    return all.json;
}

int destroy_branches(struct cli *cli)
{
    bool all = cli_flag(cli, "all-instances");
    if (all == (cli->words.count > 0))
        return cli_usage_error(cli, "name the branches, or give --all-instances");
    if (all && !cli_flag(cli, "yes") && !cli_is_interactive())
        return cli_usage_error(cli, "away from a terminal, --all-instances needs --yes");
    if (all && !add_all_branches(cli, &cli->words))
        return 1;
    AUTO_FREE char *names = strv_join(&cli->words, ", ");
    bool asks = *names && !cli_flag(cli, "yes") && cli_is_interactive();
    bool purge = cli_flag(cli, "purge");
    AUTO_STRV struct strv alive = {0};
    if (asks && purge && !add_all_branches(cli, &alive))
        return 1;
    for (size_t i = 0; asks && i < cli->words.count; i++)
        if ((!purge || strv_contains(&alive, cli->words.items[i])) &&
            !unfetched_print(cli, cli->words.items[i]))
            return 1;
    if (asks && !cli_confirm("Destroy %s and all files in %s%s?", names,
                             cli->words.count > 1 ? "them" : "it", purge ? ", for good" : ""))
        return !error_set(&cli->error, NULL, "nothing was destroyed");
    return cli_call_each(cli, "branch.destroy",
                         PACK(destroy_request, NULL, cli_flag(cli, "force"), purge), "Destroyed");
}

const struct cli_command cmd_destroy[] = {
    {"destroy", "[BRANCH...] [OPTIONS]",
     "Destroy branches; `restore` can bring them back for some days", destroy_branches, options},
    {0}};
