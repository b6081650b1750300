#include "base/record.h"
#include "cli/cli.h"
#include "cli/output.h"

static const struct cli_option options[] = {
    {"list", NULL, "list its checkpoints", 'l'},
    {"delete", NULL, "remove the checkpoint LABEL"},
    OPTION_FORMAT,
    {0},
};

static int run(struct cli *cli)
{
    static const struct column columns[] = {{"label", "LABEL"}, {"created", "TAKEN"}, {0}};
    bool listing = cli_flag(cli, "list"), deleting = cli_flag(cli, "delete");
    const char *label = cli->words.items[1];
    if (listing ? label || deleting : deleting && !label)
        return cli_usage_error(cli, "--delete needs a label, and --list takes none");
    json_auto_t *result = cli_call(cli,
                                   listing    ? "branch.checkpoints"
                                   : deleting ? "branch.remove_checkpoint"
                                              : "branch.checkpoint",
                                   json_pack("{so so}", "branch", output_text(cli->words.items[0]),
                                             "label", output_text(label)));
    if (!result)
        return 1;
    if (listing)
        output_records(cli->format, json_object_get(result, "checkpoints"), columns);
    else if (deleting)
        fprintf(stderr, "Removed the checkpoint %s\n", label);
    else if (cli->format != FORMAT_TABLE)
        output_records(cli->format, result, (const struct column[]){{"label"}, {0}});
    else
        fprintf(stderr, "Took the checkpoint %s of %s\n", record_text(result, "label"),
                cli->words.items[0]);
    return 0;
}

const struct cli_command command_checkpoint = {
    .name = "checkpoint",
    .usage = "BRANCH [LABEL] [OPTIONS]",
    .summary = "Keep a copy of all of a branch's files, to roll back to",
    .least_words = 1,
    .most_words = 2,
    .options = options,
    .run = run,
};
