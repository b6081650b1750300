/* `coppice agent start`: from nothing to an agent at work in a pane. */
#include "base/record.h"
#include "base/text.h"
#include "cli/branch_options.h"
#include "cli/commands.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct cli_option options[] = {
    {"agent", "AGENT", "which one (default: the first that the template installs)"},
    {"ask", NULL, "make it ask for permission"},
    {"no-account", NULL, "go on without a credential for its service"},
    {"detach", NULL, "print the pane's id instead of opening it, as without a terminal"},
    BRANCH_OPTIONS,
    {0}};

bool agent_log_in(struct cli *cli, const json_t *json)
{
    PARSED(agent_plan, plan, json);
    if (!plan.service.name || cli_flag(cli, "no-account"))
        return true;
    AUTO_FREE char *label = text_safe(plan.label, TEXT_ONE_LINE);
    AUTO_FREE char *remedy =
        mem_printf("Run `coppice account add %s`, or give --no-account.", plan.service.name);
    if (!cli_is_interactive())
        return error_set(&cli->error, remedy, "%s has no account to log in with", label);
    fprintf(stderr,
            "%s needs a credential. It stays on this machine: branches get a placeholder.\n",
            label);
    if (account_ask(cli, &plan.service))
        return true;
    mem_replace(&cli->error.remedy, "Try again, or give --no-account to go on without one.");
    return false;
}

int agent_start(struct cli *cli, json_t *args)
{
    json_auto_t *owned = args;
    json_auto_t *plan = cli_call(cli, "agent.plan", json_incref(owned));
    if (!plan || !agent_log_in(cli, plan))
        return 1;
    bool attach = cli_is_interactive() && !cli_flag(cli, "detach");
    struct winsize size;
    if (attach && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        json_object_update_new(owned,
                               PACK(start_request, .cols = size.ws_col, .rows = size.ws_row - 2));
    LISTED(result, cli, "agent.start", json_incref(owned));
    int pane = result.pane.info.id;
    if (!result.json)
        return 1;
    if (attach)
        return cli_become_dashboard(cli, pane, NULL);
    printf("%d\n", pane);
    return 0;
}

/* They would be passed over in silence, and one of them may be a limit that the user counts on. */
static bool refuse_branch_options(struct cli *cli, const char *name)
{
    static const struct cli_option for_new[] = {BRANCH_OPTIONS};
    for (size_t i = 0; i < COUNT(for_new); i++)
        if (cli_flag(cli, for_new[i].name))
            return !error_set(&cli->error, "Leave it out, or choose another name.",
                              "%s already exists, and --%s is for a new branch", name,
                              for_new[i].name);
    return false;
}

static int run(struct cli *cli)
{
    if (cli_flag(cli, "count"))
        return cli_usage_error(cli, "`coppice task` starts several agents; this starts one");
    AUTO_STRV struct strv names = {0};
    int status = branch_options_check(cli, &names);
    if (status)
        return status;
    const char *name = names.items[0];
    LISTED(all, cli, "branch.list", NULL);
    if (!all.json ||
        (listing_branch(&all, name)->json ? refuse_branch_options(cli, name)
                                          : !branch_options_offer(cli, !cli_flag(cli, "detach"))))
        return 1;
    json_t *args = branch_options_args(cli, name);
    json_object_update_new(args, PACK(start_request, .agent = cli_value(cli, "agent"),
                                      .prompt = cli_word(cli, 1), .ask = cli_flag(cli, "ask")));
    return agent_start(cli, args);
}

const struct cli_command cmd_agent_start[] = {
    {"agent start", "BRANCH [PROMPT] [OPTIONS]",
     "Open an agent in a pane, logged in; its branch is made if need be", run, options},
    {0}};
