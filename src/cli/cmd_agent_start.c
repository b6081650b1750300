/* `coppice agent start`: from nothing to an agent at work in a pane. */
#include "base/record.h"
#include "base/text.h"
#include "cli/branch_options.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "ui/app.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static const struct cli_option options[] = {
    {"agent", "AGENT", "which one (default: the first that the template installs)"},
    {"ask", NULL, "make it ask for permission"},
    {"no-account", NULL, "go on without a credential for its service"},
    {"detach", NULL, "print the pane's id instead of opening it, as without a terminal"},
    BRANCH_OPTIONS,
    {0},
};

static bool log_in(struct cli *cli, const json_t *plan)
{
    const json_t *service = json_object_get(plan, "service");
    if (!service || cli_flag(cli, "no-account"))
        return true;
    AUTO_FREE char *label = text_safe(record_text(plan, "label"), TEXT_ONE_LINE);
    AUTO_FREE char *remedy = mem_printf("Run `coppice account add %s`, or give --no-account.",
                                        record_text(service, "name"));
    if (!cli_is_interactive())
        return error_set(&cli->error, remedy, "%s has no account to log in with", label);
    fprintf(stderr,
            "%s needs a credential. It stays on this machine: branches get a placeholder.\n",
            label);
    if (account_ask(cli, service))
        return true;
    mem_replace(&cli->error.remedy,
                "Try again. `coppice agent start NAME --no-account` goes on without one.");
    return false;
}

int agent_start(struct cli *cli, json_t *args)
{
    json_auto_t *owned = args;
    json_auto_t *plan = cli_call(cli, "agent.plan", json_incref(owned));
    if (!plan || !log_in(cli, plan))
        return 1;
    bool attach = cli_is_interactive() && !cli_flag(cli, "detach");
    struct winsize size;
    if (attach && ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0)
        json_object_update_new(owned,
                               json_pack("{si si}", "cols", size.ws_col, "rows", size.ws_row - 2));
    json_auto_t *result = cli_call(cli, "agent.start", json_incref(owned));
    int pane = (int)record_int(json_object_get(result, "pane"), "id");
    if (!result)
        return 1;
    if (attach)
        return app_main(&cli->paths, &(struct app_attach){.pane = pane}, &cli->error);
    printf("%d\n", pane);
    return 0;
}

/* They would be passed over in silence, and one of them may be a limit that the user counts on. */
static bool refuse_branch_options(struct cli *cli)
{
    static const struct cli_option for_new[] = {BRANCH_OPTIONS};
    for (size_t i = 0; i < COUNT(for_new); i++) {
        if (!cli_flag(cli, for_new[i].name))
            continue;
        json_auto_t *result = cli_call(cli, "branch.list", NULL);
        size_t k;
        const json_t *branch;
        json_array_foreach (json_object_get(result, "branches"), k, branch)
            if (text_equal(record_text(branch, "name"), cli->words.items[0]))
                return !error_set(&cli->error, "Leave it out, or choose another name.",
                                  "%s already exists, and --%s is for a new branch",
                                  cli->words.items[0], for_new[i].name);
        return !result;
    }
    return false;
}

static int run(struct cli *cli)
{
    if (cli_flag(cli, "count"))
        return cli_usage_error(cli, "`coppice task` starts several agents; this starts one");
    AUTO_STRV struct strv names = {0};
    int status = branch_options_check(cli, &names);
    if (status || refuse_branch_options(cli))
        return status ? status : 1;
    json_t *args = branch_options_args(cli, cli->words.items[0]);
    json_object_update_new(
        args, json_pack("{so sb so}", "agent", output_text(cli_value(cli, "agent")), "ask",
                        cli_flag(cli, "ask"), "prompt",
                        record_pack_bytes(cli->words.count > 1 ? cli->words.items[1] : NULL)));
    return agent_start(cli, args);
}

const struct cli_command command_agent_start = {
    .name = "agent start",
    .usage = "BRANCH [PROMPT] [OPTIONS]",
    .summary = "Open an agent in a pane, logged in; its branch is made if need be",
    .least_words = 1,
    .most_words = 2,
    .options = options,
    .run = run,
};
