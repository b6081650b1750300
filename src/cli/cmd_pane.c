/* `coppice pane ...`: panes from a script, with or without a dashboard. */
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"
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
    json_auto_t *branch = output_text(cli->words.items[0]);
    json_auto_t *ready =
        cli_call(cli, "branch.wait", json_pack("{sO sb}", "branch", branch, "start", true));
    if (!ready)
        return 1;
    json_auto_t *result = cli_call(cli, "pane.new",
                                   json_pack("{sO so so si si sb}", "branch", branch, "argv",
                                             record_pack_list(strv_list(&cli->rest)), "cwd",
                                             record_pack_bytes(cli_value(cli, "workdir")), "cols",
                                             (int)cols, "rows", (int)rows, "wait", true));
    if (result)
        output_records(cli->format == FORMAT_JSON ? FORMAT_JSON : FORMAT_PLAIN,
                       json_object_get(result, "pane"), (const struct column[]){{"id"}, {0}});
    return !result;
}

static int run_list(struct cli *cli)
{
    static const struct column columns[] = {{"id", "ID"},
                                            {"branch", "BRANCH"},
                                            {"status", "STATUS"},
                                            {"exit_status", "EXIT"},
                                            {"command", "COMMAND"},
                                            {"cwd", "FOLDER"},
                                            {"cols"},
                                            {"rows"},
                                            {"agent_state", "AGENT"},
                                            {0}};
    json_auto_t *result = cli_call(cli, "pane.list", NULL);
    if (result)
        output_records(cli->format, json_object_get(result, "panes"), columns);
    return !result;
}

/* Calls `op` on the pane that the first word names. Takes `args`, which may be NULL. */
static int call_pane(struct cli *cli, const char *op, json_t *args, json_t **result)
{
    json_auto_t *all = args ? args : json_object();
    long id;
    if (!text_parse_int(cli->words.items[0], 1, INT32_MAX, &id))
        return !error_set(&cli->error, "`coppice pane list` shows the panes' numbers.",
                          "there is no pane \"%s\"", cli->words.items[0]);
    json_object_set_new(all, "pane", json_integer(id));
    json_auto_t *answer = cli_call(cli, op, json_incref(all));
    if (result)
        *result = json_incref(answer);
    return !answer;
}

static int run_send(struct cli *cli)
{
    AUTO_STRV struct strv keys = {0};
    cli_values(cli, "key", &keys);
    if (cli_flag(cli, "enter"))
        strv_add(&keys, "Enter");
    for (size_t i = 0; i < keys.count; i++)
        if (!key_parse(keys.items[i], &(struct key){0}))
            return cli_usage_error(cli, "\"%s\" is not a key; try Enter, Up or Ctrl+c",
                                   keys.items[i]);
    AUTO_BUF struct buf text = {0};
    if (cli->words.count > 1)
        buf_add_text(&text, cli->words.items[1]);
    else if (!keys.count && !file_read_fd(STDIN_FILENO, 4 << 20, &text))
        return !error_errno(&cli->error, "cannot read the text from stdin");
    return call_pane(cli, "pane.send",
                     json_pack("{so so sb}", "text", record_pack_data(text.data, text.length),
                               "keys", record_pack_list(strv_list(&keys)), "paste",
                               cli_flag(cli, "paste")),
                     NULL);
}

static int run_paste(struct cli *cli)
{
    json_t *paths = json_array();
    for (size_t i = 1; i < cli->words.count; i++) {
        AUTO_FREE char *path = paths_absolute(cli->words.items[i]);
        json_array_append_new(paths, record_pack_bytes(path));
    }
    json_t *args = json_pack("{so}", "paths", paths);
    if (!json_array_size(paths))
        json_object_update_new(args, json_pack("{ss so}", "clipboard", "any", "env",
                                               record_pack_list((const char *const *)environ)));
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.paste", args, &result);
    const json_t *pasted = json_object_get(result, "pasted");
    for (size_t i = 0; i < json_array_size(pasted); i++)
        puts(json_string_value(json_array_get(pasted, i)));
    return status;
}

static int run_capture(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.capture",
                           json_pack("{sb}", "history", cli_flag(cli, "history")), &result);
    fputs(record_text_or(result, "text", ""), stdout);
    return status;
}

static int run_wait(struct cli *cli)
{
    json_auto_t *result = NULL;
    int status = call_pane(cli, "pane.wait", NULL, &result);
    return status ? status : (int)record_int(json_object_get(result, "pane"), "exit_status");
}

static int run_restart(struct cli *cli)
{
    return call_pane(cli, "pane.restart", NULL, NULL);
}

static int run_kill(struct cli *cli)
{
    return call_pane(cli, "pane.kill", NULL, NULL);
}

const struct cli_command command_pane_new = {
    .name = "pane new",
    .usage = "BRANCH [OPTIONS] [-- COMMAND...]",
    .summary = "Open a pane with a shell or a command, and print its id",
    .least_words = 1,
    .most_words = 1,
    .options = (const struct cli_option[]){{"size", "COLSxROWS",
                                            "until a dashboard shows it (default: 80x24)"},
                                           {"workdir", "DIR", "where to start, if it exists"},
                                           OPTION_FORMAT,
                                           {0}},
    .run = run_new,
    .takes_rest = true,
};

const struct cli_command command_pane_list = {
    .name = "pane list",
    .usage = "[OPTIONS]",
    .summary = "List the panes",
    .options = cli_format_only,
    .run = run_list,
    .is_default = true,
};

const struct cli_command command_pane_send = {
    .name = "pane send",
    .usage = "ID [TEXT] [OPTIONS]",
    .summary = "Type text into a pane, byte for byte; without TEXT or keys, from stdin",
    .least_words = 1,
    .most_words = 2,
    .options =
        (const struct cli_option[]){
            {"enter", NULL, "press Enter afterwards"},
            {"key", "KEY", "press a key afterwards, such as Ctrl+c; may be repeated"},
            {"paste", NULL, "send the text as a paste"},
            {0}},
    .run = run_send,
};

const struct cli_command command_pane_paste = {
    .name = "pane paste",
    .usage = "ID [FILE...]",
    .summary = "Copy files, or the clipboard's image, into a pane's branch and paste their paths",
    .least_words = 1,
    .most_words = ANY_NUMBER,
    .run = run_paste,
};

const struct cli_command command_pane_capture = {
    .name = "pane capture",
    .usage = "ID [--history]",
    .summary = "Print a pane's screen, one plain line for each row",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct cli_option[]){{"history", NULL, "with the rows that scrolled away"}, {0}},
    .run = run_capture,
};

const struct cli_command command_pane_wait = {
    .name = "pane wait",
    .usage = "ID",
    .summary = "Wait for a pane's program to end, and exit with its status",
    .least_words = 1,
    .most_words = 1,
    .run = run_wait,
};

const struct cli_command command_pane_restart = {
    .name = "pane restart",
    .usage = "ID",
    .summary = "Run a pane's shell or command again",
    .least_words = 1,
    .most_words = 1,
    .run = run_restart,
};

const struct cli_command command_pane_kill = {
    .name = "pane kill",
    .usage = "ID",
    .summary = "Close a pane, hanging up on its program",
    .least_words = 1,
    .most_words = 1,
    .run = run_kill,
};
