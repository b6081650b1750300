#include "cli/accepting.h"

#include "base/file.h"
#include "base/text.h"

#include <unistd.h>

enum { MESSAGE_LIMIT = 100000 };

bool accepting_read(struct cli *cli, struct accept_request *args)
{
    *args = accept_request_copy(&(struct accept_request){
        cli_word(cli, 0), .latest = cli_flag(cli, "latest"), .large = cli_flag(cli, "large"),
        .message = cli_value(cli, "message"), .allow_flagged = cli_flag(cli, "allow-flagged")});
    EACH_OF (flag, "merge", "rebase", "cherry-pick", "squash") {
        const char *how = text_equal(*flag, "rebase") ? "cherry-pick" : *flag;
        if (cli_flag(cli, *flag) && args->how && !text_equal(args->how, how))
            return !cli_usage_error(cli,
                                    "choose one of --merge, --rebase, --cherry-pick and --squash");
        if (cli_flag(cli, *flag))
            mem_replace((char **)&args->how, how);
    }
    return true;
}

/* For an attempt at a task, says so if its test has not passed. False if the user then declines. */
static bool confirm_test(struct cli *cli, const struct listings *all, const char *name)
{
    AUTO_FREE char *warning = listing_test_warning(all, name);
    if (!warning)
        return true;
    output_warn("!", warning);
    return !cli_is_interactive() || cli_flag(cli, "yes") || cli_confirm("Accept it anyway?") ||
           error_set(&cli->error, NULL, "nothing was accepted");
}

/* The next request names the commits that were judged, since the agent may have gone on. */
static void pin(json_t *args, const struct accept_result *judged)
{
    json_object_update_new(
        args, PACK(accept_request, .states = judged->states, .state_count = judged->state_count));
}

static bool edit_text(struct cli *cli, struct buf *text)
{
    AUTO_FREE char *folder = mem_printf("%s/message-%d", cli->paths.state, getpid());
    AUTO_FREE char *path = mem_printf("%s/COMMIT_EDITMSG", folder);
    bool ok = file_make_dirs(folder, 0700, &cli->error) &&
              file_put(path, text->data, text->length, 0600, &cli->error) &&
              cli_edit(path, &cli->error);
    buf_truncate(text, 0);
    ok = ok && file_read(path, MESSAGE_LIMIT, text, &cli->error);
    file_remove_tree(folder, NULL);
    return ok;
}

static bool edit_message(struct cli *cli, json_t *args)
{
    json_auto_t *result = cli_call(cli, "review.draft", json_incref(args));
    PARSED(accept_result, drafted, result);
    const char *message = text_or(drafted.message, cli_value(cli, "message"));
    if (!result)
        return false;
    pin(args, &drafted);
    if (!message) {
        output_warn("note:", "there is no message to edit: the agent's commits keep theirs");
        return true;
    }
    AUTO_BUF struct buf text = {0};
    buf_printf(&text, "%s\n", message);
    if (!edit_text(cli, &text))
        return false;
    AUTO_BUF struct buf clean = {0};
    const char *start = buf_text(&text) + (text_starts(buf_text(&text), "\xef\xbb\xbf") ? 3 : 0);
    for (const char *c = start + strspn(start, " \t\r\n"); *c; c++)
        if (*c != '\r')
            buf_add_char(&clean, *c);
    buf_trim_end(&clean);
    if (!clean.length)
        return error_set(&cli->error, NULL, "nothing was accepted, as the message is empty");
    return !json_object_set_new(args, "message", json_string(clean.data)) ||
           error_set(&cli->error, "Save it as UTF-8.",
                     "nothing was accepted, as the message is not text");
}

static bool confirm_flagged(struct cli *cli, const struct accept_result *judged)
{
    fputs("The host would trust or run these:\n", stderr);
    EACH (file, judged->flagged, judged->flagged_count)
        fprintf(stderr, "  %s %s: %s\n", output_paint(STDERR_FILENO, PAINT_WARNING, "!").text,
                file->path, file->reason);
    return (cli_is_interactive() && cli_confirm("Accept them too?")) ||
           error_set(&cli->error,
                     "Read them, then accept with --allow-flagged, or name other files.",
                     "nothing was accepted, as some changes are flagged");
}

json_t *accepting_run(struct cli *cli, const struct accept_request *request)
{
    bool checks = cli_flag(cli, "check") || cli_flag(cli, "test");
    const char *op = checks ? "check.accept" : "review.accept";
    LISTED(all, cli, "branch.list", NULL);
    const char *name = request->branch;
    json_auto_t *args = accept_request_write(request);
    listing_credit(listing_branch(&all, name), args);
    if (!all.json || (!checks && !confirm_test(cli, &all, name)) ||
        (cli_flag(cli, "edit") && !edit_message(cli, args)))
        return NULL;
    if (checks)
        json_object_update_new(args, PACK(check_request, .test = cli_value(cli, "test"),
                                          cli_flag(cli, "no-hooks"), .log = true));
    json_auto_t *first = cli_call(cli, op, json_incref(args));
    PARSED(accept_result, judged, first);
    if (!judged.confirm)
        return json_incref(first);
    pin(args, &judged);
    json_object_update_new(args, PACK(accept_request, .allow_flagged = true));
    return confirm_flagged(cli, &judged) ? cli_call(cli, op, json_incref(args)) : NULL;
}
