/* `coppice net budget`: how many tokens a branch or a task may use, and has used. */
#include "base/text.h"
#include "broker/common/usage_text.h"
#include "cli/cli.h"
#include "task/messages.h"

#include <stdio.h>

static bool find_attempts(struct cli *cli, struct strv *names)
{
    LISTED(task, cli, "task.list", PACK(task_request, cli_word(cli, 0)));
    EACH (branch, task.branches, task.branch_count)
        strv_add(names, branch->info.name);
    return names->count;
}

static char *in_groups(int64_t number)
{
    char *text = mem_printf("%lld", (long long)number);
    for (int at = (int)strlen(text) - 3; at > 0; at -= 3) {
        AUTO_FREE char *before = text;
        text = mem_printf("%.*s,%s", at, before, before + at);
    }
    return text;
}

static void print_budget(const struct listings *sharers, const struct branch_listing *branch)
{
    const struct budget_listing *budget = &branch->budget;
    AUTO_STRV struct strv names = {0};
    EACH (sharer, sharers->branches, sharers->branch_count)
        strv_add(&names, sharer->info.name);
    AUTO_FREE char *who = strv_join(&names, ", ");
    AUTO_FREE char *most = in_groups(budget->budget);
    AUTO_FREE char *used =
        in_groups(budget->budget ? budget->budget_spent : branch->net.tokens.value);
    if (budget->budget)
        printf("%s: %s of %s tokens used%s\n", who, used, most,
               usage_is_spent(budget) ? "; model requests are refused" : "");
    else
        printf("%s: %s tokens used, with no budget\n", who, used);
    EACH (limit, branch->net.rate_limits, branch->net.rate_limit_count) {
        AUTO_FREE char *text = usage_format_limit(limit, time(NULL));
        AUTO_FREE char *line = mem_printf("%s/%s: %s", limit->service, limit->account, text);
        AUTO_FREE char *safe = text_safe(line, TEXT_ONE_LINE);
        puts(safe);
    }
}

static int run(struct cli *cli)
{
    AUTO_STRV struct strv attempts = {0};
    if (cli_flag(cli, "task") && !find_attempts(cli, &attempts))
        return 1;
    const char *name = attempts.count ? attempts.items[0] : cli_word(cli, 0);
    LISTED(sharers, cli, "net.budget", PACK(budget_request, name, cli_word(cli, 1), attempts));
    if (!sharers.branch_count)
        return 1;
    const struct branch_listing *branch = sharers.branches;
    EACH (sharer, sharers.branches, sharers.branch_count)
        branch = text_equal(sharer->info.name, name) ? sharer : branch;
    if (cli->format != FORMAT_TABLE)
        return cli_print(cli, json_incref(sharers.json), "branches",
                         COLUMNS({"name"}, {"tokens"}, {"budget"}, {"budget_spent"}));
    print_budget(&sharers, branch);
    return 0;
}

static const struct cli_option options[] = {
    {"task", NULL, "the name is a task's, whose attempts are to share the budget"},
    OPTION_FORMAT,
    {0}};

const struct cli_command cmd_net_budget[] = {
    {"net budget", "BRANCH [TOKENS] [OPTIONS]",
     "Show or set its budget of tokens, such as 2M, +500k or none", run, options},
    {0}};
