#include "base/text.h"
#include "cli/accepting.h"
#include "cli/commands.h"

static const struct cli_option options[] = {
    ACCEPT_OPTIONS,
    {"commit", "COMMIT", "only this commit; may be repeated"},
    {"hunk", "PATH:N", "only the Nth hunk of that file; may be repeated"},
    {"branch", "NAME", "onto a new git branch, leaving the work tree alone", 'b'},
    {"repo", "NAME", "only this one of its repositories"},
    {"yes", NULL, "do not ask about an attempt whose test has not passed", 'y'},
    OPTION_FORMAT,
    {0}};

/* False after a usage error. */
static bool read_choices(struct cli *cli, struct accept_request *args)
{
    args->repo = mem_strdup(cli_value(cli, "repo"));
    args->new_branch = mem_strdup(cli_value(cli, "branch"));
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

int accept_work(struct cli *cli)
{
    AUTO_STRUCT(accept_request) args = {0};
    if (!accepting_read(cli, &args) || !read_choices(cli, &args))
        return EXIT_USAGE;
    cli_pair_checkout(cli);
    json_auto_t *result = accepting_run(cli, &args);
    if (!result || cli->format != FORMAT_TABLE)
        return cli_print(cli, json_incref(result), "accepted",
                         COLUMNS({"checkout"}, {"git_branch"}, {"commit"}, {"files"}));
    PARSED(accept_result, done, result);
    if (!done.accepted_count)
        fputs("Nothing to accept: the checkout has all of that.\n", stderr);
    EACH (repo, done.accepted, done.accepted_count) {
        AUTO_FREE char *place = text_safe(basename(repo->checkout), TEXT_ONE_LINE);
        bool several = done.accepted_count > 1;
        fprintf(stderr, "Accepted %ld changed file%s onto %s%s%s, now at %.10s\n",
                (long)repo->files, text_plural(repo->files), repo->git_branch,
                several ? " in " : "", several ? place : "", repo->commit);
        AUTO_STRV struct strv lines = strv_pieces(text_or(repo->message, ""), "\n");
        EACH (line, lines.items, MIN(lines.count, 12))
            fprintf(stderr, "  | %s\n", *line);
    }
    return 0;
}

const struct cli_command cmd_accept[] = {
    {"accept", "BRANCH [PATH...] [OPTIONS]",
     "Take the work that was last shown onto the checkout's git branch", accept_work, options},
    {0}};
