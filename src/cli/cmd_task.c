#include "base/file.h"
#include "base/record.h"
#include "cli/branch_options.h"
#include "cli/cli.h"
#include "cli/output.h"
#include "ui/app.h"

#include <unistd.h>

enum { STDIN_LIMIT = 1 << 20 };

static const struct cli_option options[] = {
    {"agent", "NAME", "claude, codex, gemini or your own (default: the template's first)"},
    {"test", "COMMAND", "run this in each attempt whenever its agent is done"},
    {"ask", NULL, "let the agents ask for permission, as they do by default elsewhere"},
    {"no-attach", NULL, "do not show the agents' panes", 'd'},
    {"no-shell", .means = "no-attach"},
    BRANCH_OPTIONS,
    OPTION_FORMAT,
    {0},
};

static bool read_prompt(struct cli *cli, struct buf *prompt)
{
    if (strcmp(cli->words.items[1], "-") != 0)
        buf_add_text(prompt, cli->words.items[1]);
    else if (!file_read_fd(STDIN_FILENO, STDIN_LIMIT, prompt))
        return error_errno(&cli->error, "cannot read the prompt");
    return strlen(buf_text(prompt)) == prompt->length ||
           error_set(&cli->error, "A prompt is text.", "the prompt contains a NUL byte");
}

static int run(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    AUTO_BUF struct buf prompt = {0};
    int status = branch_options_check(cli, &names);
    if (status || !read_prompt(cli, &prompt))
        return status ? status : 1;
    const char *test = cli_value(cli, "test");
    json_t *args = branch_options_args(cli, names.items[0]);
    json_object_update_new(args, json_pack("{si so so so sb}", "count", (int)names.count, "prompt",
                                           record_pack_bytes(buf_text(&prompt)), "agent",
                                           output_text(cli_value(cli, "agent")), "test",
                                           record_pack_bytes(test && *test ? test : NULL), "ask",
                                           cli_flag(cli, "ask")));
    json_auto_t *result = cli_call(cli, "task.create", args);
    const json_t *made = json_object_get(result, "branches"), *first = json_array_get(made, 0);
    if (!first)
        return !result;
    AUTO_FREE char *listed = strv_join(&names, ", ");
    fprintf(stderr, "Started %s in %s, from %s\n",
            record_text(json_object_get(first, "task"), "agent"), listed,
            record_text(first, "parent"));
    if (cli->format != FORMAT_TABLE)
        output_records(cli->format, made, (const struct column[]){{"name"}, {0}});
    else if (cli_is_interactive() && !cli_flag(cli, "no-attach"))
        return app_main(&cli->paths, &(struct app_attach){.branches = strv_list(&names)},
                        &cli->error);
    return 0;
}

const struct cli_command command_task = {
    .name = "task",
    .usage = "NAME [OPTIONS] PROMPT",
    .summary = "Set an agent to work on a prompt (- reads stdin) in one new branch, or in several",
    .least_words = 2,
    .most_words = 2,
    .options = options,
    .run = run,
};
