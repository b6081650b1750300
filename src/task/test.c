/* Running a task's test command in an attempt. It is a job of its own, whose log is the output. */
#include "branch/power.h"
#include "link/run.h"
#include "server/emit.h"
#include "task/attempt.h"

enum { OUTPUT_TAIL = 3000 };

struct test_run {
    struct core *core;
    char *branch_id;
    int status;
    uint64_t began;
};

static char *queue_of(const struct branch *branch)
{
    return mem_printf("test-%s", branch->id);
}

enum test_state task_test_state(const struct branch *branch)
{
    const struct attempt *attempt = attempt_of(branch);
    if (!attempt || !attempt->test)
        return TEST_NONE;
    AUTO_FREE char *queue = queue_of(branch);
    if (!attempt->tested)
        return jobs_unfinished(branch->core->jobs, queue) ? TEST_RUNNING : TEST_PENDING;
    struct maybe_int status = attempt->tested->exit_code;
    return !status.known ? TEST_ERROR : status.value ? TEST_FAILED : TEST_PASSED;
}

static void drop_result(struct attempt *attempt)
{
    if (attempt->tested)
        test_result_free(attempt->tested);
    free(attempt->tested);
    attempt->tested = NULL;
}

#define SUPERSEDED "its result would be out of date"

void task_test_reset(struct branch *branch)
{
    AUTO_FREE char *queue = queue_of(branch);
    jobs_cancel(branch->core->jobs, queue, NULL, SUPERSEDED);
    drop_result(attempt_of(branch));
}

static struct branch *branch_of(struct job *job, const struct test_run *run)
{
    struct branch *branch = branch_by_id(run->core, run->branch_id);
    if (!branch)
        error_set(job_error(job), NULL, "the branch no longer exists");
    return branch;
}

static void await_branch(struct job *job, struct test_run *run)
{
    struct branch *branch = branch_of(job, run);
    if (branch)
        job_await(job, power_when_usable(branch, !branch_is_paused(branch)));
}

static void run_command(struct job *job, struct test_run *run)
{
    const struct branch *branch = branch_of(job, run);
    const char *command = attempt_of(branch) ? attempt_of(branch)->test : NULL;
    run->began = uv_now(job_loop(job));
    if (command)
        link_run(job, branch->link,
                 &(struct command){LIST("bash", "-c", "--", command), .user = GUEST_USER,
                                   .fallback_cwd = branch->workdir, .login = true},
                 (struct run_input){0},
                 (struct job_capture){"cannot run the test", .status = &run->status, .log = true});
}

static void emit_result(const struct branch *branch, const struct test_result *tested)
{
    json_t *event = json_pack("{ss ss so?}", "task", attempt_of(branch)->name, "state",
                              test_state_names[task_test_state(branch)], "command",
                              codec_text(attempt_of(branch)->test));
    json_object_update_new(event, test_result_write_all(tested));
    emit_event(branch, "test", event);
}

static void keep(struct job *job, const struct test_run *run, struct test_result tested)
{
    struct branch *branch = branch_by_id(run->core, run->branch_id);
    const struct buf *log = &job_info(job)->log;
    const char *tail = buf_text(log) + log->length - MIN(log->length, OUTPUT_TAIL);
    const char *next_line = strchr(tail, '\n');
    if (tail != buf_text(log))
        tail = next_line ? next_line + 1 : "";
    if (!attempt_of(branch))
        return;
    tested.output = mem_strdup(tail);
    drop_result(attempt_of(branch));
    attempt_of(branch)->tested = memcpy(mem_alloc(sizeof tested), &tested, sizeof tested);
    attempt_save(branch);
    emit_result(branch, &tested);
    attempt_refresh(branch);
}

static void keep_status(struct job *job, struct test_run *run)
{
    job_log(job, "\n", 1);
    keep(job, run,
         (struct test_result){KNOWN(run->status),
                              KNOWN((int64_t)(uv_now(job_loop(job)) - run->began))});
}

/* Stores nothing during a shutdown, so that the next server runs the test again. */
static void keep_failure(struct job *job, struct test_run *run)
{
    if (!run->core->stopping && strcmp(job_info(job)->error.message, SUPERSEDED) != 0)
        keep(job, run, (struct test_result){0});
}

ROUTINE(task_test_start_steps, struct test_run,
        .steps = {{NULL, await_branch}, {NULL, run_command}, {NULL, keep_status}},
        .undo = {{NULL, keep_failure}}, .owns = {FIELD(branch_id)});

void task_test_start(struct branch *branch)
{
    struct core *core = branch->core;
    AUTO_FREE char *queue = queue_of(branch);
    AUTO_FREE char *title = mem_printf("test %s", branch->name);
    task_test_reset(branch);
    struct job *job = job_new(core->jobs, queue, NULL, title);
    task_test_start_steps(job, (struct test_run){core, mem_strdup(branch->id)});
}
