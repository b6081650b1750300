/* Approving the ignored files that a checkout's .worktreeinclude names. */
#include "cli/commands.h"
#include "review/messages.h"

#include "base/text.h"

enum { NAMES_SHOWN = 40 };

/* False if it could not ask, or the answer was no. With `quiet`, only new files are named. */
static bool ask(struct cli *cli, const char *folder, bool quiet, bool yes)
{
    json_auto_t *result = cli_call(cli, "review.included", PACK(checkout_request, folder));
    PARSED(included_files, files, result);
    if (!result || (quiet && (files.approved || !files.names.count)))
        return result;
    if (!files.names.count)
        return error_set(&cli->error, "Name them there, as in .gitignore.",
                         "no .worktreeinclude here names a file that git ignores");
    fputs(".worktreeinclude asks to copy these into new branches, where agents can read them:\n",
          stderr);
    EACH (name, files.names.items, MIN(files.names.count, NAMES_SHOWN))
        fprintf(stderr, "  %s\n", *name);
    if (files.names.count > NAMES_SHOWN)
        fprintf(stderr, "  and %zu more\n", files.names.count - NAMES_SHOWN);
    if (!files.approved && !yes && !(cli_is_interactive() && cli_confirm("Approve?")))
        return error_set(&cli->error, "--yes approves them.", "they are not approved");
    json_auto_t *given =
        cli_call(cli, "review.included", PACK(checkout_request, folder, files.digest));
    if (given)
        fputs("Approved, until the list or the files' names change\n", stderr);
    return given;
}

void include_offer(struct cli *cli, const char *folder)
{
    if (cli_is_interactive())
        ask(cli, folder, true, false);
    error_clear(&cli->error);
}

static int run(struct cli *cli)
{
    AUTO_FREE char *folder = paths_absolute(text_or(cli_value(cli, "repo"), "."));
    return !ask(cli, folder, false, cli_flag(cli, "yes"));
}

static const struct cli_option options[] = {
    {"repo", "DIR", "the git checkout (default: the one you are in)"},
    {"yes", NULL, "do not ask", 'y'},
    {0}};

const struct cli_command cmd_include[] = {
    {"include", "[OPTIONS]",
     "Approve the ignored files that .worktreeinclude brings into new branches", run, options},
    {0}};
