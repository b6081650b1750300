#include "cli/cli.h"

static const struct cli_option options[] = {
    {"test", "COMMAND", "run this there too (default: a task's own test)"},
    {"no-hooks", NULL, "do not run the project's hooks"},
    {"keep", NULL, "keep the fresh branch, to look at"},
    OPTION_FORMAT,
    {0}};

static int run(struct cli *cli)
{
    cli_pair_checkout(cli);
    json_auto_t *result = cli_call(cli, "check.run",
                                   PACK(check_request, cli->words, cli_value(cli, "test"),
                                        cli_flag(cli, "no-hooks"), cli_flag(cli, "keep"), true));
    PARSED(check_result, check, result);
    if (!result)
        return 1;
    json_auto_t *rows = json_array();
    EACH (step, check.steps, check.count)
        json_array_append_new(rows, json_pack("{ss ss ss?}", "step", step->step, "result",
                                              step->passed ? "passed" : "failed", "detail",
                                              step->detail));
    output_records(cli->format, cli->format == FORMAT_JSON ? result : rows,
                   COLUMNS({"step", "STEP"}, {"result", "RESULT"}, {"detail", "DETAIL"}));
    if (check.kept)
        fprintf(stderr, "Kept as %s: `coppice shell %s`\n", check.kept, check.kept);
    return !check.passed;
}

const struct cli_command cmd_check[] = {
    {"check", "BRANCH... [OPTIONS]",
     "Merge their work in a fresh branch, and run the project's hooks and test there", run,
     options},
    {0}};
