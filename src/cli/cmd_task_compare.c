/* The commands for a task that is under way. */
#include "base/record.h"
#include "base/text.h"
#include "cli/accepting.h"
#include "cli/commands.h"

#include <limits.h>

enum { EXIT_TIMEOUT = 124 };

static json_t *make_row(struct cli *cli, const struct branch_listing *branch)
{
    const struct branch_summary *info = &branch->info;
    json_t *row = json_pack("{ss ss}", "branch", info->name, "task", branch->task.name);
    json_object_update_new(row, attempt_listing_write_all(&branch->task));
    json_object_del(row, "name");
    list_add_lines(cli, row, info);
    return row;
}

static bool print_table(struct cli *cli)
{
    LISTED(all, cli, "task.list", PACK(task_request, cli_word(cli, 0)));
    json_auto_t *rows = json_array();
    bool differ = false;
    EACH (branch, all.branches, all.branch_count) {
        json_array_append_new(rows, make_row(cli, branch));
        differ |= !text_equal(branch->task.agent, all.branches[0].task.agent);
    }
    if (all.json)
        list_add_standing(cli, rows, "branch");
    if (all.json)
        output_records(
            cli->format, rows,
            COLUMNS({"task", "TASK"}, {"branch", "BRANCH"}, {"state", "STATE"}, {"files", "FILES"},
                    {"added", "ADDED"}, {"removed", "REMOVED"}, {"tokens", "TOKENS"},
                    {"test", "TEST"}, {"agent", differ ? "AGENT" : NULL}, {"test_exit_code"},
                    {"behind", "BEHIND"}, {"conflicts", "CONFLICTS WITH"}, {"check", "CHECK"}));
    return all.json;
}

static int run_list(struct cli *cli)
{
    return !print_table(cli);
}

static int wait_and_print(struct cli *cli, struct task_request args)
{
    args.task = cli_word(cli, 0);
    json_auto_t *result = cli_call(cli, "task.wait", task_request_write(&args));
    PARSED(wait_result, outcome, result);
    if (!result || !print_table(cli))
        return 1;
    if (outcome.timed_out) {
        error_set(&cli->error, "The attempts go on.", "the time ran out");
        return EXIT_TIMEOUT;
    }
    return !outcome.succeeded &&
           !error_set(&cli->error, "`coppice attach BRANCH` shows an attempt's agent.", "%s",
                      args.tests_only ? "the test passed in no attempt"
                                      : "no attempt has succeeded");
}

static int run_wait(struct cli *cli)
{
    long seconds = 0;
    if (cli_flag(cli, "timeout") &&
        !text_parse_int(cli_value(cli, "timeout"), 1, INT_MAX, &seconds))
        return cli_usage_error(cli, "--timeout takes a whole number of seconds");
    return wait_and_print(cli,
                          (struct task_request){.any = cli_flag(cli, "any"), .seconds = seconds});
}

static int run_test(struct cli *cli)
{
    const char *command = cli_word(cli, 1);
    json_auto_t *started =
        cli_call(cli, "task.test", PACK(task_request, cli_word(cli, 0), .command = command));
    return started && (!command || *command)
               ? wait_and_print(cli, (struct task_request){.tests_only = true})
               : !started;
}

/* Takes `args`, and adds the task's branches, but for `spared`. */
static bool name_attempts(struct cli *cli, json_t *args, const char *spared, struct strv *names)
{
    LISTED(all, cli, "task.list", args);
    if (all.branch_count)
        listing_attempts(&all, all.branches[0].task.name, spared, names);
    return all.json;
}

static int destroy_all(struct cli *cli, const struct strv *names)
{
    strv_free(&cli->words);
    strv_extend(&cli->words, strv_list(names));
    return names->count ? destroy_branches(cli) : 0;
}

static int run_destroy(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    return name_attempts(cli, PACK(task_request, cli_word(cli, 0)), NULL, &names)
               ? destroy_all(cli, &names)
               : 1;
}

static int run_accept(struct cli *cli)
{
    const char *chosen = cli_word(cli, 0);
    AUTO_STRV struct strv others = {0};
    if (!name_attempts(cli, PACK(task_request, .branch = chosen), chosen, &others))
        return 1;
    int status = accept_work(cli);
    return status ? status : destroy_all(cli, &others);
}

static const struct cli_option wait_options[] = {
    {"any", NULL, "only until one is done and has passed its test"},
    {"timeout", "SECONDS", "give up after so long, with status 124"},
    OPTION_FORMAT,
    {0}};
static const struct cli_option destroy_options[] = {
    {"yes", NULL, "do not ask", 'y'},
    {"force", NULL, "even if their work cannot be saved", 'f'},
    {0}};
static const struct cli_option accept_options[] = {
    ACCEPT_OPTIONS,
    {"branch", "NAME", "onto a new git branch, leaving the work tree alone", 'b'},
    {"yes", NULL, "do not ask about its test, nor before destroying the others", 'y'},
    OPTION_FORMAT,
    {0}};

const struct cli_command cmd_task_compare[] = {
    {"task list", "[TASK] [OPTIONS]",
     "Compare attempts: state, lines changed, tokens and the test's result", run_list,
     cli_format_only, .heading = "Tasks"},
    {"task wait", "[TASK] [OPTIONS]",
     "Wait until no attempt is working or being tested, and compare them", run_wait, wait_options},
    {"task test", "TASK [COMMAND] [OPTIONS]",
     "Run the test in every attempt now; a command becomes the task's test", run_test,
     cli_format_only},
    {"task accept", "BRANCH [OPTIONS]", "Accept one attempt's work, and destroy the other attempts",
     run_accept, accept_options},
    {"task destroy", "TASK [OPTIONS]", "Destroy every attempt, saving their work on the host first",
     run_destroy, destroy_options},
    {0}};
