#include "base/base64.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "lifecycle/messages.h"

#include <stdio.h>
#include <unistd.h>

static const struct cli_option options[] = {
    {"action", "REF", "TOOL or TOOL:ID (default: the template's default-action, or a shell)"},
    {"list", NULL, "list the branch's actions"},
    OPTION_FORMAT,
    {0}};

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

static int perform(struct cli *cli, const char *branch, const struct listed_action *action)
{
    const char *text = action->text;
    if (action->agent && cli_is_interactive())
        return agent_start(cli, PACK(start_request, {branch}, action->agent, .as_is = true));
    if (action->type == TOOL_ACTION_SHELL)
        return session_run(cli, &(struct session){branch, LIST("bash", "-c", text), .login = true,
                                                  .terminal = cli_is_interactive(), .start = true});
    if (action->type == TOOL_ACTION_COMMAND)
        return become(cli, LIST("sh", "-c", text));
    return action->type == TOOL_ACTION_URL ? open_link(cli, text) : copy_text(text);
}

static int run(struct cli *cli)
{
    const char *branch = cli_word(cli, 0);
    json_auto_t *args = PACK(actions_request, branch, cli_value(cli, "action"));
    json_auto_t *result = cli_call(cli, "branch.actions", json_incref(args));
    if (!result || cli_flag(cli, "list"))
        return cli_print(cli, json_incref(result), "actions",
                         COLUMNS({"action", "ACTION"}, {"type", "TYPE"}, {"label", "LABEL"}));
    PARSED(action_list, list, result);
    if (!list.chosen)
        return session_shell(cli, branch, false);
    if (!list.chosen->requires_running || list.status == STATUS_RUNNING)
        return perform(cli, branch, list.chosen);
    /* Its text is filled in again, now that the branch has an address. */
    json_auto_t *started = cli_call(cli, "branch.wait", PACK(wait_request, branch, true));
    json_auto_t *again = started ? cli_call(cli, "branch.actions", json_incref(args)) : NULL;
    PARSED(action_list, fresh, again);
    return fresh.chosen ? perform(cli, branch, fresh.chosen) : 1;
}

const struct cli_command cmd_run[] = {
    {"run", "BRANCH [OPTIONS]", "Run one of the actions that a branch's tools offer", run, options},
    {0}};
