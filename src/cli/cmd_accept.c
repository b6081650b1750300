#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"

#include <unistd.h>

static const struct cli_option options[] = {
    {"merge", NULL, "keep its history as it is (the default)"},
    {"cherry-pick", NULL, "copy its commits one by one"},
    {"squash", NULL, "make one new commit of it"},
    {"commit", "COMMIT", "only this commit; may be repeated"},
    {"hunk", "PATH:N", "only the Nth hunk of that file; may be repeated"},
    {"branch", "NAME", "onto a new git branch, leaving the work tree alone", 'b'},
    {"message", "TEXT", "for the commit that this makes", 'm'},
    {"repo", "NAME", "only this one of its repositories"},
    {"latest", NULL, "the work as it is now, even if that was not shown"},
    {"large", NULL, "the same, with large uncommitted files"},
    {"yes", NULL, "do not ask about an attempt whose test has not passed", 'y'},
    {"allow-flagged", NULL, "also changes that the host would trust or run"},
    OPTION_FORMAT,
    {0}};

/* False after a usage error. */
static bool read_choices(struct cli *cli, struct accept_request *args)
{
    EACH_OF (how, "merge", "cherry-pick", "squash") {
        if (cli_flag(cli, *how) && args->how)
            return !cli_usage_error(cli, "choose one of --merge, --cherry-pick and --squash");
        if (cli_flag(cli, *how))
            args->how = mem_strdup(*how);
    }
    args->commits = cli_values(cli, "commit");
    for (size_t i = 1; i < cli->words.count; i++)
        ARRAY_PUSH(args->files, args->file_count).path = mem_strdup(cli->words.items[i]);
    AUTO_STRV struct strv hunks = cli_values(cli, "hunk");
    EACH (hunk, hunks.items, hunks.count) {
        const char *colon = strrchr(*hunk, ':');
        long number;
        if (!colon || !text_parse_int(colon + 1, 1, INT_MAX, &number))
            return !cli_usage_error(cli, "--hunk takes PATH:N, where the first hunk is 1");
        ARRAY_PUSH(args->files, args->file_count) = (struct chosen_file){
            mem_strndup(*hunk, colon - *hunk), .hunks = json_pack("[i]", (int)number - 1)};
    }
    return true;
}

/* The second request names the commit that was judged, since the agent may have gone on. */
static json_t *confirm_flagged(struct cli *cli, struct accept_request args,
                               const struct accept_result *judged)
{
    fputs("The host would trust or run these:\n", stderr);
    EACH (file, judged->flagged, judged->flagged_count)
        fprintf(stderr, "  %s %s: %s\n", output_paint(STDERR_FILENO, PAINT_WARNING, "!").text,
                file->path, file->reason);
    if (!cli_is_interactive() || !cli_confirm("Accept them too?")) {
        error_set(&cli->error, "Read them, then accept with --allow-flagged, or name other files.",
                  "nothing was accepted, as some changes are flagged");
        return NULL;
    }
    args.allow_flagged = true;
    args.states = judged->states;
    args.state_count = judged->state_count;
    return cli_call(cli, "review.accept", accept_request_write(&args));
}

/* For an attempt at a task, says so if its test has not passed. False if the user then declines. */
static bool confirm_test(struct cli *cli, const char *name)
{
    LISTED(attempts, cli, "task.list", NULL);
    AUTO_FREE char *warning = listing_test_warning(&attempts, name);
    if (!warning)
        return attempts.json;
    output_warn("!", warning);
    return !cli_is_interactive() || cli_flag(cli, "yes") || cli_confirm("Accept it anyway?") ||
           error_set(&cli->error, NULL, "nothing was accepted");
}

int accept_work(struct cli *cli)
{
    AUTO_STRUCT(accept_request) choices = {0};
    if (!read_choices(cli, &choices))
        return EXIT_USAGE;
    if (!confirm_test(cli, cli_word(cli, 0)))
        return 1;
    struct accept_request args = {cli_word(cli, 0),
                                  cli_value(cli, "repo"),
                                  .latest = cli_flag(cli, "latest"),
                                  .large = cli_flag(cli, "large"),
                                  .how = choices.how,
                                  .commits = choices.commits,
                                  .files = choices.files,
                                  .file_count = choices.file_count,
                                  .new_branch = cli_value(cli, "branch"),
                                  .message = cli_value(cli, "message"),
                                  .allow_flagged = cli_flag(cli, "allow-flagged")};
    json_auto_t *first = cli_call(cli, "review.accept", accept_request_write(&args));
    PARSED(accept_result, judged, first);
    json_auto_t *result = judged.confirm ? confirm_flagged(cli, args, &judged) : json_incref(first);
    if (!result || cli->format != FORMAT_TABLE)
        return cli_print(cli, json_incref(result), "accepted",
                         COLUMNS({"checkout"}, {"git_branch"}, {"commit"}, {"files"}));
    PARSED(accept_result, done, result);
    if (!done.accepted_count)
        fputs("Nothing to accept: the checkout has all of that.\n", stderr);
    EACH (repo, done.accepted, done.accepted_count)
        fprintf(stderr, "Accepted %ld changed file%s onto %s, now at %.10s\n", (long)repo->files,
                text_plural(repo->files), repo->git_branch, repo->commit);
    return 0;
}

const struct cli_command cmd_accept[] = {
    {"accept", "BRANCH [PATH...] [OPTIONS]",
     "Take the work that was last shown onto the checkout's git branch", accept_work, options},
    {0}};
