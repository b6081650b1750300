/* `coppice pane ...`: panes from a script, with or without a dashboard. */
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "lifecycle/messages.h"
#include "term/term.h"

#include <stdio.h>
#include <unistd.h>

static bool parse_size(const char *text, long *cols, long *rows)
{
    const char *cross = strchr(text, 'x');
    AUTO_FREE char *first = mem_strndup(text, strcspn(text, "x"));
    return cross && text_parse_int(first, 1, TERM_MAX_SIZE, cols) &&
           text_parse_int(cross + 1, 1, TERM_MAX_SIZE, rows);
}

static int run_new(struct cli *cli)
{
    long cols = 0, rows = 0;
    if (cli_flag(cli, "size") && !parse_size(cli_value(cli, "size"), &cols, &rows))
        return cli_usage_error(cli, "--size takes COLSxROWS, each from 1 to %d", TERM_MAX_SIZE);
    json_auto_t *ready = cli_call(cli, "branch.wait", PACK(wait_request, cli_word(cli, 0), true));
    cli->format = cli->format == FORMAT_JSON ? FORMAT_JSON : FORMAT_PLAIN;
    struct new_pane_request args = {
        cli_word(cli, 0),  .argv = cli->rest, .cwd = cli_value(cli, "workdir"),
        .cols = (int)cols, .rows = (int)rows, .wait = true};
    return !ready || cli_print(cli, cli_call(cli, "pane.new", new_pane_request_write(&args)),
                               "pane", COLUMNS({"id"}));
}

static int run_list(struct cli *cli)
{
    return cli_print(cli, cli_call(cli, "pane.list", NULL), "panes",
                     COLUMNS({"id", "ID"}, {"branch", "BRANCH"}, {"status", "STATUS"},
                             {"exit_status", "EXIT"}, {"command", "COMMAND"}, {"cwd", "FOLDER"},
                             {"cols"}, {"rows"}, {"agent_state", "AGENT"}));
}

/* Calls `op` on the pane that the first word names. Takes `args`, which may be NULL. */
static int call_pane(struct cli *cli, const char *op, json_t *args, json_t **result)
{
    json_auto_t *all = args ? args : json_object();
    long id;
    if (!text_parse_int(cli_word(cli, 0), 1, INT32_MAX, &id))
        return !error_set(&cli->error, "`coppice pane list` shows the panes' numbers.",
                          "there is no pane \"%s\"", cli_word(cli, 0));
    json_object_update_new(all, PACK(pane_request, (int)id));
    json_auto_t *answer = cli_call(cli, op, json_incref(all));
    if (result)
        *result = json_incref(answer);
    return !answer;
}

static int run_send(struct cli *cli)
{
    AUTO_STRV struct strv keys = cli_values(cli, "key");
    if (cli_flag(cli, "enter"))
        strv_add(&keys, "Enter");
    for (size_t i = 0; i < keys.count; i++)
        if (!key_parse(keys.items[i], &(struct key){0}))
            return cli_usage_error(cli, "\"%s\" is not a key; try Enter, Up or Ctrl+c",
                                   keys.items[i]);
    AUTO_BUF struct buf text = {0};
    if (cli->words.count > 1)
        buf_add_text(&text, cli_word(cli, 1));
    else if (!keys.count && !file_read_fd(STDIN_FILENO, 4 << 20, &text))
        return !error_errno(&cli->error, "cannot read the text from stdin");
    return call_pane(
        cli, "pane.send",
        PACK(send_request, .text = text, .paste = cli_flag(cli, "paste"), .keys = keys), NULL);
}

static int run_paste(struct cli *cli)
{
    AUTO_STRV struct strv paths = {0};
    for (size_t i = 1; i < cli->words.count; i++) {
        AUTO_FREE char *path = paths_absolute(cli->words.items[i]);
        strv_add(&paths, path);
    }
    json_t *args = paths.count ? PACK(paste_request, .paths = paths)
                               : PACK(paste_request, .clipboard = "any",
                                      .env = strv_borrow((const char *const *)environ));
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.paste", args, &result);
    PARSED(paste_result, done, result);
    EACH (path, done.pasted.items, done.pasted.count)
        puts(*path);
    return status;
}

static int run_capture(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.capture",
                           PACK(pane_request, .history = cli_flag(cli, "history")), &result);
    fputs(record_text_or(result, "text", ""), stdout);
    return status;
}

static int run_wait(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.wait", NULL, &result);
    PARSED(listings, ended, result);
    return status ? status : (int)ended.pane.info.exit_status.value;
}

static int run_restart(struct cli *cli)
{
    return call_pane(cli, "pane.restart", NULL, NULL);
}

static int run_kill(struct cli *cli)
{
    return call_pane(cli, "pane.kill", NULL, NULL);
}

static const struct cli_option new_options[] = {
    {"size", "COLSxROWS", "until a dashboard shows it (default: 80x24)"},
    {"workdir", "DIR", "where to start, if it exists"},
    OPTION_FORMAT,
    {0}};
static const struct cli_option send_options[] = {
    {"enter", NULL, "press Enter afterwards"},
    {"key", "KEY", "press a key afterwards, such as Ctrl+c; may be repeated"},
    {"paste", NULL, "send the text as a paste"},
    {0}};
static const struct cli_option capture_options[] = {
    {"history", NULL, "with the rows that scrolled away"}, {0}};

const struct cli_command cmd_pane[] = {
    {"pane new", "BRANCH [OPTIONS] [-- COMMAND...]",
     "Open a pane with a shell or a command, and print its id", run_new, new_options},
    {"pane list", "[OPTIONS]", "List the panes", run_list, cli_format_only, .is_default = true},
    {"pane send", "ID [TEXT] [OPTIONS]",
     "Type text into a pane, byte for byte; without TEXT or keys, from stdin", run_send,
     send_options},
    {"pane paste", "ID [FILE...]",
     "Copy files, or the clipboard's image, into a pane's branch and paste their paths", run_paste},
    {"pane capture", "ID [--history]", "Print a pane's screen, one plain line for each row",
     run_capture, capture_options},
    {"pane wait", "ID", "Wait for a pane's program to end, and exit with its status", run_wait},
    {"pane restart", "ID", "Run a pane's shell or command again", run_restart},
    {"pane kill", "ID", "Close a pane, hanging up on its program", run_kill},
    {0}};
