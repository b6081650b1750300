/* The commands for a task that is under way. */
#include "base/record.h"
#include "base/text.h"
#include "cli/cli.h"
#include "cli/output.h"

#include <limits.h>

enum { EXIT_TIMEOUT = 124 };

extern const struct cli_command command_accept, command_destroy;

static json_t *naming_task(const struct cli *cli)
{
    return json_pack("{so}", "task", output_text(strv_list(&cli->words)[0]));
}

/* The lines changed are counted now. Where that fails they stay blank, and the table goes on. */
static json_t *make_row(struct cli *cli, const json_t *branch)
{
    json_t *row = json_pack("{sO}", "branch", json_object_get(branch, "name"));
    json_auto_t *status = json_array_size(json_object_get(branch, "repos")) &&
                                  !text_equal(record_text(branch, "status"), "creating") &&
                                  !cli->interrupted
                              ? cli_call(cli, "review.status", json_deep_copy(row))
                              : NULL;
    cli_report_error(cli);
    json_t *task = json_object_get(branch, "task");
    json_object_set(row, "task", json_object_get(task, "name"));
    json_object_update(row, task);
    json_object_del(row, "name");
    for (const char *const *key = LIST("files", "added", "removed"); *key; key++) {
        json_t *figure = json_object_get(json_object_get(status, "work"), *key);
        json_object_set(row, *key, figure ? figure : json_null());
    }
    return row;
}

static bool print_table(struct cli *cli)
{
    static const struct column columns[] = {{"task", "TASK"},
                                            {"branch", "BRANCH"},
                                            {"state", "STATE"},
                                            {"files", "FILES"},
                                            {"added", "ADDED"},
                                            {"removed", "REMOVED"},
                                            {"tokens", "TOKENS"},
                                            {"test", "TEST"},
                                            {"agent"},
                                            {"test_exit_code"},
                                            {0}};
    json_auto_t *result = cli_call(cli, "task.list", naming_task(cli));
    json_auto_t *rows = json_array();
    size_t i;
    const json_t *branch;
    json_array_foreach (json_object_get(result, "branches"), i, branch)
        json_array_append_new(rows, make_row(cli, branch));
    if (result)
        output_records(cli->format, rows, columns);
    return result;
}

static int run_list(struct cli *cli)
{
    return !print_table(cli);
}

const struct cli_command command_task_list = {
    .name = "task list",
    .usage = "[TASK] [OPTIONS]",
    .summary = "Compare attempts: state, lines changed, tokens and the test's result",
    .most_words = 1,
    .options = cli_format_only,
    .run = run_list,
};

static int wait_and_print(struct cli *cli, json_t *args)
{
    json_object_update_new(args, naming_task(cli));
    json_auto_t *result = cli_call(cli, "task.wait", json_incref(args));
    if (!result || !print_table(cli))
        return 1;
    if (record_bool(result, "timed_out")) {
        error_set(&cli->error, "The attempts go on.", "the time ran out");
        return EXIT_TIMEOUT;
    }
    return !record_int(result, "succeeded") &&
           !error_set(&cli->error, "`coppice attach BRANCH` shows an attempt's agent.", "%s",
                      record_bool(args, "tests_only") ? "the test passed in no attempt"
                                                      : "no attempt has succeeded");
}

static int run_wait(struct cli *cli)
{
    long seconds = 0;
    if (cli_flag(cli, "timeout") &&
        !text_parse_int(cli_value(cli, "timeout"), 1, INT_MAX, &seconds))
        return cli_usage_error(cli, "--timeout takes a whole number of seconds");
    json_auto_t *args = json_pack("{sb si}", "any", cli_flag(cli, "any"), "seconds", (int)seconds);
    return wait_and_print(cli, args);
}

const struct cli_command command_task_wait = {
    .name = "task wait",
    .usage = "[TASK] [OPTIONS]",
    .summary = "Wait until no attempt is working or being tested, and compare them",
    .most_words = 1,
    .options =
        (const struct cli_option[]){
            {"any", NULL, "only until one is done and has passed its test"},
            {"timeout", "SECONDS", "give up after so long, with status 124"},
            OPTION_FORMAT,
            {0},
        },
    .run = run_wait,
};

static int run_test(struct cli *cli)
{
    const char *command = strv_list(&cli->words)[1];
    json_t *args = naming_task(cli);
    json_object_set_new(args, "command", record_pack_bytes(command));
    json_auto_t *started = cli_call(cli, "task.test", args);
    json_auto_t *waiting = json_pack("{sb}", "tests_only", true);
    return started && (!command || *command) ? wait_and_print(cli, waiting) : !started;
}

const struct cli_command command_task_test = {
    .name = "task test",
    .usage = "TASK [COMMAND] [OPTIONS]",
    .summary = "Run the test in every attempt now; a command becomes the task's test",
    .least_words = 1,
    .most_words = 2,
    .options = cli_format_only,
    .run = run_test,
};

/* Takes `args`, and adds the task's branches, but for `spared`. */
static bool name_attempts(struct cli *cli, json_t *args, const char *spared, struct strv *names)
{
    json_auto_t *result = cli_call(cli, "task.list", args);
    size_t i;
    const json_t *branch;
    json_array_foreach (json_object_get(result, "branches"), i, branch)
        if (!text_equal(record_text(branch, "name"), spared))
            strv_add(names, record_text(branch, "name"));
    return result;
}

static int destroy_all(struct cli *cli, const struct strv *names)
{
    strv_free(&cli->words);
    strv_extend(&cli->words, strv_list(names));
    return names->count ? command_destroy.run(cli) : 0;
}

static int run_destroy(struct cli *cli)
{
    AUTO_STRV struct strv names = {0};
    return name_attempts(cli, naming_task(cli), NULL, &names) ? destroy_all(cli, &names) : 1;
}

const struct cli_command command_task_destroy = {
    .name = "task destroy",
    .usage = "TASK [OPTIONS]",
    .summary = "Destroy every attempt, saving their work on the host first",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct cli_option[]){
            {"yes", NULL, "do not ask", 'y'},
            {"force", NULL, "even if their work cannot be saved", 'f'},
            {0},
        },
    .run = run_destroy,
};

static int run_accept(struct cli *cli)
{
    const char *chosen = cli->words.items[0];
    AUTO_STRV struct strv others = {0};
    if (!name_attempts(cli, json_pack("{so}", "branch", output_text(chosen)), chosen, &others))
        return 1;
    int status = command_accept.run(cli);
    return status ? status : destroy_all(cli, &others);
}

const struct cli_command command_task_accept = {
    .name = "task accept",
    .usage = "BRANCH [OPTIONS]",
    .summary = "Accept one attempt's work, and destroy the other attempts",
    .least_words = 1,
    .most_words = 1,
    .options =
        (const struct cli_option[]){
            {"merge", NULL, "keep its history as it is (the default)"},
            {"cherry-pick", NULL, "copy its commits one by one"},
            {"squash", NULL, "make one new commit of it"},
            {"branch", "NAME", "onto a new git branch, leaving the work tree alone", 'b'},
            {"message", "TEXT", "for the commit that this makes", 'm'},
            {"latest", NULL, "the work as it is now, even if that was not shown"},
            {"large", NULL, "the same, with large uncommitted files"},
            {"allow-flagged", NULL, "also changes that the host would trust or run"},
            {"yes", NULL, "do not ask about its test, nor before destroying the others", 'y'},
            OPTION_FORMAT,
            {0},
        },
    .run = run_accept,
};
