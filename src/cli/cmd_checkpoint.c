#include "base/record.h"
#include "cli/cli.h"
#include "lifecycle/messages.h"

static const struct cli_option options[] = {{"list", NULL, "list its checkpoints", 'l'},
                                            {"delete", NULL, "remove the checkpoint LABEL"},
                                            OPTION_FORMAT,
                                            {0}};

static int run(struct cli *cli)
{
    bool listing = cli_flag(cli, "list"), deleting = cli_flag(cli, "delete");
    const char *label = cli_word(cli, 1);
    if (listing ? label || deleting : deleting && !label)
        return cli_usage_error(cli, "--delete needs a label, and --list takes none");
    json_t *args = PACK(checkpoint_request, cli_word(cli, 0), label);
    if (listing)
        return cli_print(cli, cli_call(cli, "branch.checkpoints", args), "checkpoints",
                         COLUMNS({"label", "LABEL"}, {"created", "TAKEN"}));
    json_auto_t *result =
        cli_call(cli, deleting ? "branch.remove_checkpoint" : "branch.checkpoint", args);
    PARSED(checkpoint_request, taken, result);
    if (!result)
        return 1;
    if (deleting)
        fprintf(stderr, "Removed the checkpoint %s\n", label);
    else if (cli->format != FORMAT_TABLE)
        output_records(cli->format, result, COLUMNS({"label"}));
    else
        fprintf(stderr, "Took the checkpoint %s of %s\n", taken.label, cli_word(cli, 0));
    return 0;
}

const struct cli_command cmd_checkpoint[] = {
    {"checkpoint", "BRANCH [LABEL] [OPTIONS]",
     "Keep all of a branch's files as they are, to roll back to or branch from", run, options},
    {0}};
