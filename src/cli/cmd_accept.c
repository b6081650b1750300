#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "client/verdict.h"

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
    {0},
};

static bool add_files(struct cli *cli, json_t *files)
{
    AUTO_STRV struct strv hunks = {0};
    cli_values(cli, "hunk", &hunks);
    for (size_t i = 1; i < cli->words.count; i++)
        json_array_append_new(files,
                              json_pack("{so}", "path", record_pack_bytes(cli->words.items[i])));
    for (size_t i = 0; i < hunks.count; i++) {
        char *colon = strrchr(hunks.items[i], ':');
        long number;
        if (!colon || !text_parse_int(colon + 1, 1, INT_MAX, &number))
            return !cli_usage_error(cli, "--hunk takes PATH:N, where the first hunk is 1");
        *colon = '\0';
        json_array_append_new(files,
                              json_pack("{so s[i]}", "path", record_pack_bytes(hunks.items[i]),
                                        "hunks", (int)number - 1));
    }
    return true;
}

static json_t *make_args(struct cli *cli)
{
    AUTO_STRV struct strv commits = {0};
    cli_values(cli, "commit", &commits);
    json_auto_t *args = json_pack(
        "{so so so so sb sb so s[]}", "branch", output_text(cli->words.items[0]), "repo",
        output_text(cli_value(cli, "repo")), "new_branch", output_text(cli_value(cli, "branch")),
        "message", output_text(cli_value(cli, "message")), "latest", cli_flag(cli, "latest"),
        "allow_flagged", cli_flag(cli, "allow-flagged"), "commits",
        record_pack_list(strv_list(&commits)), "files");
    json_object_set_new(args, "large", json_boolean(cli_flag(cli, "large")));
    for (const char *const *how = LIST("merge", "cherry-pick", "squash"); *how; how++) {
        if (cli_flag(cli, *how) && record_text(args, "how")) {
            cli_usage_error(cli, "choose one of --merge, --cherry-pick and --squash");
            return NULL;
        }
        if (cli_flag(cli, *how))
            json_object_set_new(args, "how", json_string(*how));
    }
    return add_files(cli, json_object_get(args, "files")) ? json_incref(args) : NULL;
}

/* The second request names the commit that was judged, since the agent may have gone on. */
static json_t *confirm_flagged(struct cli *cli, json_t *args, const json_t *result)
{
    const json_t *flagged = json_object_get(result, "flagged");
    fputs("The host would trust or run these:\n", stderr);
    for (size_t i = 0; i < json_array_size(flagged); i++)
        fprintf(stderr, "  %s %s: %s\n", output_paint(STDERR_FILENO, PAINT_WARNING, "!").text,
                record_text(json_array_get(flagged, i), "path"),
                record_text(json_array_get(flagged, i), "reason"));
    if (!cli_is_interactive() || !cli_confirm("Accept them too?")) {
        error_set(&cli->error, "Read them, then accept with --allow-flagged, or name other files.",
                  "nothing was accepted, as some changes are flagged");
        return NULL;
    }
    json_object_set_new(args, "allow_flagged", json_true());
    json_object_set(args, "states", json_object_get(result, "states"));
    return cli_call(cli, "review.accept", json_incref(args));
}

/* For an attempt at a task, says so if its test has not passed. False if the user then declines. */
static bool confirm_test(struct cli *cli, const char *name)
{
    json_auto_t *listing = cli_call(cli, "task.list", json_object());
    const json_t *branches = json_object_get(listing, "branches");
    AUTO_FREE char *warning = verdict_warning(branches, name);
    if (!warning)
        return listing;
    fprintf(stderr, "%s %s\n", output_paint(STDERR_FILENO, PAINT_WARNING, "!").text, warning);
    return !cli_is_interactive() || cli_flag(cli, "yes") || cli_confirm("Accept it anyway?") ||
           error_set(&cli->error, NULL, "nothing was accepted");
}

static int run(struct cli *cli)
{
    static const struct column columns[] = {
        {"checkout"}, {"git_branch"}, {"commit"}, {"files"}, {0}};
    json_auto_t *args = make_args(cli);
    if (!args)
        return EXIT_USAGE;
    if (!confirm_test(cli, cli->words.items[0]))
        return 1;
    json_auto_t *first = cli_call(cli, "review.accept", json_incref(args));
    json_auto_t *result =
        record_bool(first, "confirm") ? confirm_flagged(cli, args, first) : json_incref(first);
    const json_t *accepted = json_object_get(result, "accepted");
    if (result && cli->format != FORMAT_TABLE)
        output_records(cli->format, accepted, columns);
    else if (result && !json_array_size(accepted))
        fputs("Nothing to accept: the checkout has all of that.\n", stderr);
    for (size_t i = 0; cli->format == FORMAT_TABLE && i < json_array_size(accepted); i++) {
        const json_t *item = json_array_get(accepted, i);
        long files = (long)record_int(item, "files");
        fprintf(stderr, "Accepted %ld changed file%s onto %s, now at %.10s\n", files,
                files == 1 ? "" : "s", record_text(item, "git_branch"),
                record_text(item, "commit"));
    }
    return !result;
}

const struct cli_command command_accept = {
    .name = "accept",
    .usage = "BRANCH [PATH...] [OPTIONS]",
    .summary = "Take the work that was last shown onto the checkout's git branch",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .options = options,
    .run = run,
};
