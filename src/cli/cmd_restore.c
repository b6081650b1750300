#include "base/name.h"
#include "base/record.h"
#include "cli/cli.h"
#include "lifecycle/messages.h"

static const struct cli_option options[] = {
    {"as", "NEW-NAME", "bring it back under another name"},
    {"no-start", NULL, "leave it stopped, even if it was running"},
    OPTION_FORMAT,
    {0}};

static int run(struct cli *cli)
{
    AUTO_FREE char *name = name_tidy(cli_word(cli, 0));
    AUTO_FREE char *as = cli_flag(cli, "as") ? name_tidy(cli_value(cli, "as")) : NULL;
    LISTED(result, cli, "branch.restore",
           PACK(restore_request, name, as, cli_flag(cli, "no-start")));
    if (result.json && cli->format != FORMAT_TABLE)
        output_records(cli->format, result.branch.json, COLUMNS({"name"}, {"status"}));
    else if (result.json)
        fprintf(stderr, "Restored %s; it is %s\n", result.branch.info.name,
                branch_status_names[result.branch.info.status]);
    return !result.json;
}

const struct cli_command cmd_restore[] = {
    {"restore", "NAME [OPTIONS]", "Bring back a destroyed branch, or what a rollback replaced", run,
     options},
    {0}};
