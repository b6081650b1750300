#include "base/file.h"
#include "base/text.h"
#include "cli/branch_options.h"
#include "cli/cli.h"
#include "cli/commands.h"

#include <unistd.h>

enum { STDIN_LIMIT = 1 << 20 };

static const struct cli_option options[] = {
    {"agent", "NAME",
     "one agent, or several as in claude,codex,pi (default: the template's first)"},
    {"test", "COMMAND", "run this in each attempt whenever its agent is done"},
    {"ask", NULL, "make the agents ask for permission"},
    {"no-account", NULL, "do not ask for a missing credential"},
    {"no-attach", NULL, "do not show the agents' panes", 'd'},
    {"no-shell", .means = "no-attach"},
    BRANCH_OPTIONS,
    OPTION_FORMAT,
    {0}};

static bool read_prompt(struct cli *cli, struct buf *prompt)
{
    if (strcmp(cli_word(cli, 1), "-") != 0)
        buf_add_text(prompt, cli_word(cli, 1));
    else if (!file_read_fd(STDIN_FILENO, STDIN_LIMIT, prompt))
        return error_errno(&cli->error, "cannot read the prompt");
    return strlen(buf_text(prompt)) == prompt->length ||
           error_set(&cli->error, "A prompt is text.", "the prompt contains a NUL byte");
}

static void report(const struct listings *made, bool differ)
{
    fputs("Started", stderr);
    for (size_t i = 0; i < made->branch_count; i++) {
        if (differ || !i)
            fprintf(stderr, " %s in", made->branches[i].task.agent);
        fprintf(stderr, " %s,", made->branches[i].info.name);
    }
    fprintf(stderr, " from %s\n", made->branches[0].info.parent);
}

/* Asks for each missing account. A plan that fails is left for the start to report. */
static bool log_in(struct cli *cli, json_t *args)
{
    AUTO_STRV struct strv asked = {0};
    while (cli_is_interactive() && !cli_flag(cli, "no-account")) {
        json_auto_t *result = cli_call(cli, "task.plan", json_incref(args));
        PARSED(agent_plan, plan, result);
        error_clear(&cli->error);
        if (!plan.service.name || strv_contains(&asked, plan.service.name))
            break;
        strv_add(&asked, plan.service.name);
        if (!agent_log_in(cli, result))
            return false;
    }
    return true;
}

static int run(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    AUTO_BUF struct buf prompt = {0};
    int status = branch_options_check(cli, &names);
    if (status || !read_prompt(cli, &prompt) ||
        !branch_options_offer(cli, !cli_flag(cli, "no-attach")))
        return status ? status : 1;
    AUTO_STRV struct strv given = cli_values(cli, "agent");
    AUTO_FREE char *agents = given.count ? strv_join(&given, ",") : NULL;
    AUTO_STRV struct strv each = strv_pieces(text_or(agents, ""), AGENT_SEPARATORS);
    int count = (int)(cli_flag(cli, "count") ? names.count : MAX(each.count, 1));
    const char *test = cli_value(cli, "test");
    json_t *args = branch_options_args(cli, names.items[0]);
    json_object_update_new(
        args, PACK(new_task_request,
                   {.agent = agents, .prompt = buf_text(&prompt), .ask = cli_flag(cli, "ask")},
                   count, test && *test ? test : NULL));
    if (!log_in(cli, args)) {
        json_decref(args);
        return 1;
    }
    LISTED(made, cli, "task.create", args);
    if (!made.branch_count)
        return !made.json;
    strv_free(&names);
    EACH (branch, made.branches, made.branch_count)
        strv_add(&names, branch->info.name);
    report(&made, each.count > 1);
    if (cli->format != FORMAT_TABLE)
        cli_print(cli, json_incref(made.json), "branches", COLUMNS({"name"}));
    else if (cli_is_interactive() && !cli_flag(cli, "no-attach"))
        return cli_become_dashboard(cli, 0, &names);
    return 0;
}

const struct cli_command cmd_task[] = {
    {"task", "NAME [OPTIONS] PROMPT",
     "Set an agent to work on a prompt (- reads stdin) in one new branch, or in several", run,
     options},
    {0}};
