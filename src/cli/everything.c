#include "cli/everything.h"

#include "client/outcome.h"

int everything_check_usage(struct cli *cli)
{
    bool all = cli_flag(cli, "all");
    if (all == (cli->words.count > 0))
        return cli_usage_error(cli, "name the branches, or give --all");
    EACH_OF (option, "dry-run", "no-continue")
        if (!all && cli_flag(cli, *option))
            return cli_usage_error(cli, "--%s goes with --all", *option);
    return 0;
}

int everything_run(struct cli *cli, bool starts)
{
    bool dry_run = cli_flag(cli, "dry-run");
    json_auto_t *answer = cli_call(
        cli, starts ? "everything.start" : "everything.stop",
        PACK(everything_request, dry_run, cli_flag(cli, "force"), cli_flag(cli, "no-continue")));
    if (!answer)
        return 1;
    PARSED(everything_result, result, answer);
    const char *verb = starts ? "start" : "stop", *past = starts ? "Brought back" : "Stopped";
    FILE *out = dry_run ? stdout : stderr;
    int status = 0;
    EACH (outcome, result.branches, result.count) {
        status |= !outcome_is_good(outcome);
        if (outcome->error) {
            error_set(&cli->error, outcome->remedy, "cannot %s %s: %s", verb, outcome->branch,
                      outcome->error);
            cli_report_error(cli);
            continue;
        }
        AUTO_STRV struct strv lines = {0};
        outcome_add_details(outcome, &lines);
        fprintf(out, "%s %s\n",
                !dry_run ? past
                : starts ? "Would bring back"
                         : "Would stop",
                outcome->branch);
        EACH (line, lines.items, lines.count)
            fprintf(out, "%s\n", *line);
    }
    if (!result.count)
        fputs(starts ? "There is nothing to bring back.\n" : "No branch is running.\n", stderr);
    else if (!starts && !dry_run)
        fputs("`coppice start --all` brings everything back.\n", stderr);
    return status;
}
