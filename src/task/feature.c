/* Tasks: listing them, testing their attempts, and waiting for them. */
#include "server/feature.h"
#include "agent/start.h"
#include "base/nearest.h"
#include "base/text.h"
#include "task/attempt.h"

extern const struct feature task_feature;

/* The jobs that look again after any change, and every second. */
struct task_waits {
    struct job_wait **items;
    size_t count;
};

void tasks_wake(struct core *core)
{
    struct task_waits *waits = feature_state(core, &task_feature);
    while (waits->count)
        job_wait_done(waits->items[--waits->count], NULL);
}

static void tick(struct core *core)
{
    for (size_t i = 0; i < core->branch_count; i++)
        attempt_refresh(core->branches[i]);
    tasks_wake(core);
}

/* Without a name, every task is meant. */
static bool check_name(const struct core *core, const char *name, struct error *error)
{
    if (!name || task_exists(core, name))
        return true;
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < core->branch_count; i++)
        if (attempt_of(core->branches[i]))
            STRV_ADD(&names, attempt_of(core->branches[i])->name);
    AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
    return error_set(error, "`coppice task list` shows the tasks.",
                     "there is no task named \"%s\"%s", name, hint);
}

static void list(struct request *request)
{
    PARSED(task_request, args, request->args);
    struct core *core = request->core;
    const struct branch *branch = args.branch ? request_branch(request) : NULL;
    const char *name = attempt_of(branch) ? attempt_of(branch)->name : args.task;
    if (branch && !attempt_of(branch))
        error_set(&request->error, "`coppice task list` shows the attempts.",
                  "%s is not an attempt at a task", branch->name);
    if (request->error.message || !check_name(core, name, &request->error))
        return;
    tick(core);
    json_t *attempts = json_array();
    for (size_t i = 0; i < core->branch_count; i++)
        if (attempt_is_of(core->branches[i], name))
            json_array_append_new(attempts, branch_describe(core->branches[i]));
    request_reply(request, json_pack("{so}", "branches", attempts));
}

static void test(struct request *request)
{
    PARSED(task_request, args, request->args);
    const struct core *core = request->core;
    const char *name = text_or(args.task, "");
    if (!check_name(core, name, &request->error))
        return;
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *branch = core->branches[i];
        if (!attempt_is_of(branch, name))
            continue;
        if (!args.command && !task_test_state(branch)) {
            error_set(&request->error, "Give one.", "the task %s has no test command", name);
            return;
        }
        if (args.command)
            mem_replace(&attempt_of(branch)->test, *args.command ? args.command : NULL);
        task_test_reset(branch);
        if (task_test_state(branch))
            task_test_start(branch);
        attempt_save(branch);
        attempt_refresh(branch);
    }
    request_reply(request, NULL);
}

static bool is_settled(const struct branch *branch)
{
    enum attempt_state state = attempt_of(branch)->state;
    enum test_state test = task_test_state(branch);
    bool test_is_due =
        state == ATTEMPT_DONE && test == TEST_PENDING && branch_status(branch) == STATUS_RUNNING;
    return state != ATTEMPT_STARTING && state != ATTEMPT_WORKING && test != TEST_RUNNING &&
           !test_is_due;
}

struct task_wait {
    struct core *core;
    struct task_request args;
    uint64_t deadline; /* 0 for none */
};

static void on_wait_cancelled(void *core)
{
    tasks_wake(core);
}

static void check_progress(struct job *job, struct task_wait *wait)
{
    struct core *core = wait->core;
    int all = 0, settled = 0, succeeded = 0;
    for (size_t i = 0; i < core->branch_count; i++) {
        const struct branch *branch = core->branches[i];
        if (!attempt_is_of(branch, wait->args.task))
            continue;
        enum test_state test = task_test_state(branch);
        bool done = attempt_of(branch)->state == ATTEMPT_DONE;
        all++;
        settled += wait->args.tests_only ? test != TEST_RUNNING : is_settled(branch);
        succeeded +=
            wait->args.tests_only ? test == TEST_PASSED : done && (!test || test == TEST_PASSED);
    }
    bool is_over = settled == all || (wait->args.any && succeeded);
    if (!check_name(core, wait->args.task, job_error(job)))
        return;
    if (is_over || (wait->deadline && uv_now(core->loop) >= wait->deadline)) {
        job_result(job, "timed_out", json_boolean(!is_over));
        job_result(job, "succeeded", json_integer(succeeded));
        return;
    }
    AUTO_FREE char *label = mem_printf("Waiting for %d of %d attempts", all - settled, all);
    if (!text_equal(label, job_info(job)->step))
        job_label(job, "%s", label);
    struct task_waits *waits = feature_state(core, &task_feature);
    ARRAY_PUSH(waits->items, waits->count) = job_wait(job, on_wait_cancelled, core);
    job_repeat(job);
}

ROUTINE(wait_steps, struct task_wait, .steps = {{NULL, check_progress}},
        .owns = {STRUCT(args, task_request)});

/* The result has "timed_out", and "succeeded", a count. */
static void await_attempts(struct request *request)
{
    struct task_wait wait = {request->core, task_request_read(request->args)};
    wait.deadline = wait.args.seconds ? uv_now(wait.core->loop) + wait.args.seconds * 1000 : 0;
    tick(wait.core);
    struct job *job = job_new(wait.core->jobs, NULL, NULL, NULL);
    wait_steps(job, wait);
    request_follow(request, job);
}

/* A task is known by its name alone, which a newer one may have taken. */
static void on_restoring(struct branch *branch, const char *name)
{
    const struct attempt *attempt = attempt_of(branch);
    bool leaves = !text_equal(branch->name, name);
    for (size_t i = 0; attempt && i < branch->core->branch_count; i++) {
        const struct branch *other = branch->core->branches[i];
        leaves |=
            attempt_is_of(other, attempt->name) && other->created >= (int64_t)branch->trashed->time;
    }
    if (leaves)
        setting_clear(branch, &attempt_setting);
}

static void close_tasks(struct core *core)
{
    const struct task_waits *waits = feature_state(core, &task_feature);
    free(waits->items);
}

const struct feature task_feature = {
    REQUESTS({"task.plan", agent_handle_task_plan}, {"task.create", task_handle_create},
             {"task.list", list}, {"task.test", test},
             {"task.wait", await_attempts, REQUEST_FOR_CLIENT}),
    SETTINGS(&attempt_setting),
    .state_size = sizeof(struct task_waits),
    .tick = tick,
    .close = close_tasks,
    .branch_restoring = on_restoring,
    .branch_changed = attempt_refresh,
    .describe_branch = attempt_describe,
};
