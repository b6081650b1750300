/* Telling the user what a branch holds that their checkout lacks, before they are asked. */
#include "cli/commands.h"

#include "review/archive.h"
#include "review/results.h"

bool unfetched_print(struct cli *cli, const char *branch)
{
    if (cli_flag(cli, "force")) /* the guest may not answer */
        return true;
    json_auto_t *result = cli_call(cli, "review.status", PACK(status_request, branch, true));
    AUTO_STRV struct strv lines = {0};
    PARSED(work_summary, work, json_object_get(result, "work"));
    results_list_work(&work, &lines);
    if (lines.count)
        fprintf(stderr, "%s has work that is not fetched, to be kept on the host for %d days:\n",
                branch, ARCHIVE_DAYS);
    for (size_t i = 0; i < lines.count; i++)
        fprintf(stderr, "  %s\n", lines.items[i]);
    if (!result && !cli->error.remedy)
        cli->error.remedy = mem_strdup("--force goes on without a look at its work.");
    return result;
}
