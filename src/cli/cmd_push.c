#include "cli/commands.h"
#include "review/results.h"

static const struct cli_option options[] = {
    {"rebase", NULL, "put the agent's commits on top of yours, as after you have rebased"},
    {"ask", NULL, "if they cannot be merged, ask the agent to do it"},
    OPTION_FORMAT,
    {0}};

static int run(struct cli *cli)
{
    const char *branch = cli_word(cli, 0);
    cli_pair_checkout(cli);
    json_auto_t *result =
        cli_call_branch(cli, cli_flag(cli, "rebase") ? "review.rebase" : "review.push");
    PARSED(push_result, outcome, result);
    AUTO_BUF struct buf request = {0};
    results_word_push(&outcome, &request);
    int status = cli_print(
        cli, json_incref(result), "pushed",
        COLUMNS({"path", "REPOSITORY"}, {"ref", "AS"}, {"outcome", "OUTCOME"}, {"merged"}));
    if (!request.length || !cli_flag(cli, "ask"))
        return status;
    if (!tell_agent(cli, branch, request.data))
        return 1;
    fprintf(stderr, "Asked the agent in %s to resolve it\n", branch);
    return 0;
}

const struct cli_command cmd_push[] = {
    {"push", "BRANCH [OPTIONS]",
     "Send the checkout's newer commits into a branch, and merge them there", run, options},
    {0}};
