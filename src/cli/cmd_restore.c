#include "base/record.h"
#include "cli/cli.h"
#include "cli/output.h"

static const struct cli_option options[] = {
    {"as", "NEW-NAME", "bring it back under another name"},
    {"no-start", NULL, "leave it stopped, even if it was running"},
    OPTION_FORMAT,
    {0},
};

static int run(struct cli *cli)
{
    static const struct column columns[] = {{"name"}, {"status"}, {0}};
    json_auto_t *result = cli_call(
        cli, "branch.restore",
        json_pack("{so so sb}", "branch", output_text(cli->words.items[0]), "as",
                  output_text(cli_value(cli, "as")), "no_start", cli_flag(cli, "no-start")));
    if (!result)
        return 1;
    const json_t *branch = json_object_get(result, "branch");
    if (cli->format != FORMAT_TABLE)
        output_records(cli->format, branch, columns);
    else
        fprintf(stderr, "Restored %s; it is %s\n", record_text(branch, "name"),
                record_text(branch, "status"));
    return 0;
}

const struct cli_command command_restore = {
    .name = "restore",
    .usage = "NAME [OPTIONS]",
    .summary = "Bring back a destroyed branch, or what a rollback replaced",
    .least_words = 1,
    .most_words = 1,
    .options = options,
    .run = run,
};
