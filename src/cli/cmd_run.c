#include "base/base64.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/session.h"

#include <stdio.h>
#include <unistd.h>

static const struct cli_option options[] = {
    {"action", "REF", "TOOL or TOOL:ID (default: the template's default-action, or a shell)"},
    {"list", NULL, "list the branch's actions"},
    OPTION_FORMAT,
    {0},
};

static int become(struct cli *cli, const char *const *argv)
{
    signal(SIGPIPE, SIG_DFL);
    execvp(argv[0], (char *const *)argv);
    return !error_errno(&cli->error, "cannot run %s", argv[0]);
}

/* The terminal sets the clipboard, which also works over SSH. A script gets the text. */
static int copy_text(const char *text)
{
    if (!isatty(STDOUT_FILENO))
        return puts(text) < 0;
    AUTO_BUF struct buf encoded = {0};
    base64_encode(text, strlen(text), &encoded);
    AUTO_FREE char *safe = text_safe(text, TEXT_KEEP_NEWLINES);
    return printf("\033]52;c;%s\aCopied: %s\n", buf_text(&encoded), safe) < 0;
}

static int open_link(struct cli *cli, const char *url)
{
    AUTO_FREE char *opener = file_find_program("xdg-open");
    return opener ? become(cli, LIST(opener, url)) : copy_text(url);
}

static int perform(struct cli *cli, const char *branch, const json_t *action)
{
    const char *type = record_text(action, "type"), *text = record_text(action, "text");
    if (record_text(action, "agent") && cli_is_interactive())
        return agent_start(cli, json_pack("{ss ss sb}", "name", branch, "agent",
                                          record_text(action, "agent"), "as_is", true));
    if (text_equal(type, "shell"))
        return session_run(cli, &(struct session){branch, LIST("bash", "-c", text), .login = true,
                                                  .terminal = cli_is_interactive(), .start = true});
    if (text_equal(type, "command"))
        return become(cli, LIST("sh", "-c", text));
    return text_equal(type, "url") ? open_link(cli, text) : copy_text(text);
}

static json_t *ask(struct cli *cli, const char *op)
{
    return cli_call(cli, op,
                    json_pack("{so so sb}", "branch", output_text(cli->words.items[0]), "action",
                              output_text(cli_value(cli, "action")), "start", true));
}

static int run(struct cli *cli)
{
    json_auto_t *result = ask(cli, "branch.actions");
    if (!result)
        return 1;
    if (cli_flag(cli, "list")) {
        output_records(cli->format, json_object_get(result, "actions"),
                       (const struct column[]){
                           {"action", "ACTION"}, {"type", "TYPE"}, {"label", "LABEL"}, {0}});
        return 0;
    }
    const json_t *action = json_object_get(result, "chosen");
    if (!json_is_object(action))
        return session_shell(cli, cli->words.items[0], false);
    if (!record_bool(action, "requires_running") ||
        text_equal(record_text(result, "status"), "running"))
        return perform(cli, cli->words.items[0], action);
    /* Its text is filled in again, now that the branch has an address. */
    json_auto_t *started = ask(cli, "branch.wait");
    json_auto_t *again = started ? ask(cli, "branch.actions") : NULL;
    action = json_object_get(again, "chosen");
    return json_is_object(action) ? perform(cli, cli->words.items[0], action) : 1;
}

const struct cli_command command_run = {
    .name = "run",
    .usage = "BRANCH [OPTIONS]",
    .summary = "Run one of the actions that a branch's tools offer",
    .least_words = 1,
    .most_words = 1,
    .options = options,
    .run = run,
};
