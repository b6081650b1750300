/* Running a task's test command in an attempt. It is a job of its own, whose log is the output. */
#include "server/task/task.h"

#include "base/record.h"
#include "link/run.h"

enum { OUTPUT_TAIL = 3000 };

struct trial {
    struct server *server;
    char *branch_id;
    int status;
    uint64_t began;
};

static char *queue_of(const struct branch *branch)
{
    return mem_printf("test-%s", branch->id);
}

const char *task_test_state(const struct branch *branch)
{
    const json_t *record = task_record(branch), *tested = json_object_get(record, "tested");
    AUTO_FREE char *command = record_unpack_bytes(json_object_get(record, "test"));
    AUTO_FREE char *queue = queue_of(branch);
    if (!command)
        return NULL;
    if (!tested)
        return jobs_unfinished(branch->core->jobs, queue) ? "running" : "pending";
    return !json_object_get(tested, "exit_code") ? "error"
           : record_int(tested, "exit_code")     ? "failed"
                                                 : "passed";
}

#define SUPERSEDED "its result would be out of date"

void task_test_forget(struct branch *branch)
{
    AUTO_FREE char *queue = queue_of(branch);
    jobs_cancel(branch->core->jobs, queue, NULL, SUPERSEDED);
    json_object_del(task_record(branch), "tested");
}

static struct branch *branch_of(struct job *job, const struct trial *trial)
{
    struct branch *branch = branch_by_id(&trial->server->core, trial->branch_id);
    if (!branch)
        error_set(job_error(job), NULL, "the branch no longer exists");
    return branch;
}

static void await_branch(struct job *job, void *state)
{
    struct branch *branch = branch_of(job, state);
    if (branch)
        job_await(job, operation_when_usable(branch, !branch_is_paused(branch)));
}

static void run_command(struct job *job, void *state)
{
    struct trial *trial = state;
    const struct branch *branch = branch_of(job, trial);
    AUTO_FREE char *command = record_unpack_bytes(json_object_get(task_record(branch), "test"));
    trial->began = uv_now(job_loop(job));
    if (command)
        link_run(
            job, branch->link,
            &(struct command){LIST("bash", "-c", "--", command), .user = GUEST_USER,
                              .fallback_cwd = branch->workdir, .login = true},
            (struct run_input){0},
            (struct job_capture){"cannot run the test", .status = &trial->status, .log = true});
}

static void keep(struct job *job, const struct trial *trial, json_t *tested)
{
    struct branch *branch = branch_by_id(&trial->server->core, trial->branch_id);
    const struct buf *log = &job_info(job)->log;
    const char *tail = buf_text(log) + log->length - MIN(log->length, OUTPUT_TAIL);
    const char *next_line = strchr(tail, '\n');
    if (tail != buf_text(log))
        tail = next_line ? next_line + 1 : "";
    json_object_set_new(tested, "output", json_string(tail));
    json_object_set_new(task_record(branch), "tested", tested);
    if (branch) {
        task_save(branch);
        task_refresh(trial->server, branch);
    }
}

static void keep_status(struct job *job, void *state)
{
    const struct trial *trial = state;
    job_log(job, "\n", 1);
    keep(job, trial,
         json_pack("{si sI}", "exit_code", trial->status, "ms",
                   (json_int_t)(uv_now(job_loop(job)) - trial->began)));
}

/* The next server runs again what this one cuts off. */
static void keep_failure(struct job *job, void *state)
{
    const struct trial *trial = state;
    if (!trial->server->stopping && strcmp(job_info(job)->error.message, SUPERSEDED) != 0)
        keep(job, trial, json_object());
}

static void free_trial(void *state)
{
    free(((struct trial *)state)->branch_id);
}

void task_test_start(struct server *server, struct branch *branch)
{
    static const struct step steps[] = {
        {NULL, await_branch}, {NULL, run_command}, {NULL, keep_status}, {0}};
    static const struct step undo[] = {{NULL, keep_failure}, {0}};
    static const struct routine routine = {sizeof(struct trial), steps, undo, NULL, free_trial};
    AUTO_FREE char *queue = queue_of(branch);
    AUTO_FREE char *title = mem_printf("test %s", branch->name);
    task_test_forget(branch);
    struct job *job = job_new(server->core.jobs, queue, NULL, title);
    *(struct trial *)job_call(job, &routine) = (struct trial){server, mem_strdup(branch->id)};
}
