#include "cli/commands.h"
#include "lifecycle/messages.h"

static const struct cli_option options[] = {
    {"yes", NULL, "do not ask", 'y'},
    {"force", NULL, "even if its work cannot be saved", 'f'},
    {0}};

static int run(struct cli *cli)
{
    const char *branch = cli_word(cli, 0), *label = cli_word(cli, 1);
    if (!cli_flag(cli, "yes") && cli_is_interactive() &&
        (!unfetched_print(cli, branch) ||
         !cli_confirm("End the processes in %s and return all its files to %s?", branch, label)))
        return cli->error.message ? 1 : !error_set(&cli->error, NULL, "nothing was changed");
    json_auto_t *result = cli_call(cli, "branch.rollback",
                                   PACK(checkpoint_request, branch, label, cli_flag(cli, "force")));
    if (result)
        fprintf(stderr, "Rolled %s back to %s\n", branch, label);
    return !result;
}

const struct cli_command cmd_rollback[] = {
    {"rollback", "BRANCH LABEL [OPTIONS]",
     "Return a branch's files to a checkpoint, keeping those that it had", run, options},
    {0}};
