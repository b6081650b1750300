/* `coppice agent prompt` and `agent wait`: an agent's turns, for scripts. */
#include "agent/messages.h"
#include "base/file.h"
#include "base/text.h"
#include "base/yaml_text.h"
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

enum { EXIT_NEEDS_YOU = 3, EXIT_TIMEOUT = 124, PROMPT_LIMIT = 1 << 20 };

static bool is_utf8(const struct buf *text)
{
    int32_t code = 1;
    for (size_t at = 0; at < text->length && code > 0;)
        at += text_decode(text->data + at, text->length - at, &code);
    return code > 0;
}

/* Control characters, such as a log's colours, are spelt out: as keys they could do anything. */
static char *clean_prompt(const struct buf *given, struct error *error)
{
    AUTO_BUF struct buf decoded = {0};
    if (!is_utf8(given) &&
        !yaml_text_clean("the prompt", given->data, given->length, &decoded, error))
        return NULL;
    const char *text = buf_text(is_utf8(given) ? given : &decoded);
    AUTO_BUF struct buf lines = {0};
    for (text += text_starts(text, "\ufeff") ? strlen("\ufeff") : 0; *text; text++)
        if (*text != '\r' || text[1] != '\n')
            buf_add_char(&lines, *text == '\r' ? '\n' : *text);
    buf_trim_end(&lines);
    if (!lines.length)
        error_set(error, NULL, "the prompt is empty");
    return lines.length ? text_safe(lines.data, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS) : NULL;
}

static char *read_prompt(struct cli *cli)
{
    const char *word = cli_word(cli, 1);
    AUTO_BUF struct buf given = {0};
    if (word && !text_equal(word, "-"))
        buf_add_text(&given, word);
    else if (!file_read_fd(STDIN_FILENO, PROMPT_LIMIT, &given) && errno != EFBIG)
        error_errno(&cli->error, "cannot read the prompt");
    if (given.length > PROMPT_LIMIT)
        error_set(&cli->error, "Copy it in with `coppice cp`, and name the file in a prompt.",
                  "the prompt is longer than 1 MiB");
    return cli->error.message ? NULL : clean_prompt(&given, &cli->error);
}

/* Returns 0, or the exit status. A number is a pane's id. */
static int read_options(struct cli *cli, struct prompt_request *args)
{
    long id = 0, seconds = 0;
    if (!text_parse_int(cli_word(cli, 0), 1, INT_MAX, &id))
        args->branch = mem_strdup(cli_word(cli, 0));
    if (cli_flag(cli, "timeout") &&
        !text_parse_int(cli_value(cli, "timeout"), 1, INT_MAX, &seconds))
        return cli_usage_error(cli, "--timeout takes a whole number of seconds");
    args->pane = (int)id;
    args->seconds = (int)seconds;
    AUTO_STRV struct strv given = cli_values(cli, "until");
    AUTO_FREE char *all = strv_join(&given, ",");
    args->until = strv_pieces(all, ", ");
    EACH (state, args->until.items, args->until.count)
        if (!agent_state_parse(*state))
            return cli_usage_error(
                cli, "--until takes working, needs-you, done or idle, not \"%s\"", *state);
    return 0;
}

static int ask(struct cli *cli, const char *op, const struct prompt_request *args)
{
    json_auto_t *json = cli_call(cli, op, prompt_request_write(args));
    PARSED(prompt_result, result, json);
    if (!json)
        return 1;
    json_object_del(json, "notes");
    if (cli->format == FORMAT_JSON)
        output_records(FORMAT_JSON, json, NULL);
    else if (result.state)
        puts(agent_state_names[result.state]);
    const char *fate = !args->text || result.sent ? NULL
                       : result.pasted            ? "The prompt is in its pane, but was not sent."
                                                  : "Nothing was sent.";
    if (result.timed_out) {
        error_set(&cli->error, text_or(fate, "The agent goes on."), "the time ran out");
        return EXIT_TIMEOUT;
    }
    bool is_asked_for = (result.sent && !args->wait) || strv_contains(&args->until, "needs-you");
    if (result.state != AGENT_NEEDS_YOU || is_asked_for)
        return 0;
    error_set(&cli->error, fate, "%s in pane %d needs you%s%s", result.agent, result.pane,
              result.question ? ": " : "", text_or(result.question, ""));
    return EXIT_NEEDS_YOU;
}

static int run_prompt(struct cli *cli)
{
    AUTO_STRUCT(prompt_request) args = {.wait = cli_flag(cli, "wait")};
    if (read_options(cli, &args))
        return EXIT_USAGE;
    if (!cli_word(cli, 1) && isatty(STDIN_FILENO))
        return cli_usage_error(cli, "give the prompt as an argument, or on standard input");
    args.text = read_prompt(cli);
    return args.text ? ask(cli, "agent.prompt", &args) : EXIT_USAGE;
}

static int run_wait(struct cli *cli)
{
    AUTO_STRUCT(prompt_request) args = {0};
    return read_options(cli, &args) ? EXIT_USAGE : ask(cli, "agent.wait", &args);
}

#define OPTION_TIMEOUT {"timeout", "SECONDS", "give up after so long, with status 124"}

static const struct cli_option prompt_options[] = {
    {"wait", NULL, "also wait until that turn ends; the status is 3 if the agent needs you"},
    OPTION_TIMEOUT,
    OPTION_FORMAT,
    {0}};
static const struct cli_option wait_options[] = {
    {"until", "STATE,...", "for one of these instead: working, needs-you, done or idle"},
    OPTION_TIMEOUT,
    OPTION_FORMAT,
    {0}};

const struct cli_command cmd_agent_turn[] = {
    {"agent prompt", "BRANCH|ID [PROMPT] [OPTIONS]",
     "Give a running agent its next prompt, by default from standard input", run_prompt,
     prompt_options},
    {"agent wait", "BRANCH|ID [OPTIONS]",
     "Wait until an agent stops working; the status is 3 if it needs you", run_wait, wait_options},
    {0}};
