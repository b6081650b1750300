#include "mcp/task.h"

#include "agent/watch.h"
#include "base/asset.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "link/run.h"
#include "mcp/transcript.h"

static const char folder[] = GUEST_HOME "/.local/state/coppice/tasks";

enum { MOST_KEPT = 100, TITLE_LIMIT = 120, LONGEST_NAP_MS = 1000 };

struct sleeper {
    struct mcp_tasks *tasks;
    struct job_wait *wait;
    uv_timer_t *timer;
};

static void wake(void *user)
{
    AUTO_FREE struct sleeper *sleeper = user;
    struct mcp_tasks *tasks = sleeper->tasks;
    ARRAY_REMOVE_VALUE(tasks->sleepers, tasks->sleeper_count, sleeper);
    loop_drop(sleeper->timer);
    job_wait_done(sleeper->wait, NULL);
}

static void on_alarm(uv_timer_t *timer)
{
    wake(timer->data);
}

void mcp_tasks_await(struct core *core, struct job *job, uint64_t ms)
{
    struct mcp_tasks *tasks = mcp_tasks_of(core);
    struct sleeper *sleeper = mem_alloc(sizeof *sleeper);
    *sleeper =
        (struct sleeper){tasks, job_wait(job, wake, sleeper), loop_timer(job_loop(job), sleeper)};
    uv_timer_start(sleeper->timer, on_alarm, CLAMP(ms, 1, LONGEST_NAP_MS), 0);
    ARRAY_PUSH(tasks->sleepers, tasks->sleeper_count) = sleeper;
}

struct mcp_task *mcp_task_find(const struct branch *branch, const char *id)
{
    if (!branch)
        return NULL;
    EACH_TASK (task, branch)
        if (text_equal(task->id, id))
            return task;
    return NULL;
}

static bool is_under_way(const struct mcp_task *task)
{
    return task->state == RUN_STARTING || task->state == RUN_RUNNING;
}

enum run_state mcp_task_state(const struct branch *branch, const struct mcp_task *task)
{
    if (is_under_way(task))
        return branch_is_stopped(branch) ? RUN_LOST : RUN_RUNNING;
    return task->state == RUN_FINISHED ? RUN_FINISHED : RUN_LOST;
}

bool mcp_task_is_running(const struct branch *branch, const struct mcp_task *task)
{
    return mcp_task_state(branch, task) == RUN_RUNNING;
}

const struct agent *mcp_task_agent(struct core *core, const struct mcp_task *task)
{
    return task->agent ? roster_named(agents_roster(core), task->agent) : NULL;
}

static void drop(struct mcp_instance *instance, size_t index)
{
    mcp_task_free(&instance->tasks[index]);
    ARRAY_REMOVE(instance->tasks, instance->task_count, index);
}

static void make_room(const struct branch *branch, bool only_foreground)
{
    struct mcp_instance *instance = instance_of(branch);
    for (size_t i = 0; instance->task_count >= MOST_KEPT && i < instance->task_count;) {
        if (mcp_task_is_running(branch, &instance->tasks[i]) ||
            (only_foreground && !instance->tasks[i].foreground))
            i++;
        else
            drop(instance, i);
    }
}

struct mcp_task *mcp_task_add(struct branch *branch, const char *kind, const char *title)
{
    struct mcp_instance *instance = instance_of(branch);
    make_room(branch, true);
    make_room(branch, false);
    AUTO_FREE char *random = record_new_id();
    struct buf line = {0};
    text_add_safe(&line, title, text_clip(title, MIN(strcspn(title, "\n"), TITLE_LIMIT)),
                  TEXT_ONE_LINE);
    ARRAY_PUSH(instance->tasks, instance->task_count) =
        (struct mcp_task){mem_printf("t-%s", random), mem_strdup(kind), buf_take(&line)};
    return &instance->tasks[instance->task_count - 1];
}

void mcp_task_remove(struct branch *branch, const char *id)
{
    const struct mcp_task *task = mcp_task_find(branch, id);
    if (task) {
        drop(instance_of(branch), task - instance_of(branch)->tasks);
        instance_save(branch, NULL);
    }
}

void mcp_task_command(const struct mcp_task *task, const char *const *verb_and_args,
                      struct strv *argv)
{
    STRV_ADD(argv, "sh", "-c", asset_text("src/mcp/task.sh"), "task", verb_and_args[0], folder,
             task->id);
    strv_extend(argv, verb_and_args + 1);
}

static void run_script(struct job *job, const struct branch *branch, const struct mcp_task *task,
                       const char *const *verb_and_args, struct run_input input, struct buf *out)
{
    bool starts = text_equal(verb_and_args[0], "start");
    bool in_place = starts || text_equal(verb_and_args[0], "diff");
    const char *cwd = in_place ? task->cwd : NULL;
    AUTO_STRV struct strv argv = {0};
    mcp_task_command(task, verb_and_args, &argv);
    link_run(job, branch ? branch->link : NULL,
             &(struct command){strv_list(&argv),
                               .user = text_equal(verb_and_args[0], "cancel") ? "root" : GUEST_USER,
                               .cwd = cwd,
                               .fallback_cwd = branch && in_place && !cwd ? branch->workdir : NULL,
                               .login = starts},
             input,
             (struct job_capture){starts ? "cannot start it" : "cannot reach the task", out});
}

void mcp_task_call(struct job *job, const struct branch *branch, const struct mcp_task *task,
                   const char *const *verb_and_args, struct buf *out)
{
    run_script(job, branch, task, verb_and_args, (struct run_input){0}, out);
}

/* The state of a job about one task. That, and its branch, may go between any two steps. */
struct task_job {
    struct core *core;
    char *branch_id, *id;
    struct strv start; /* the verb and its arguments */
    struct buf input, status, transcript;
};

static struct branch *branch_of(const struct task_job *own)
{
    return branch_by_id(own->core, own->branch_id);
}

/* Ends the routine if the task has gone. */
static struct mcp_task *task_of(struct job *job, const struct task_job *own)
{
    struct mcp_task *task = mcp_task_find(branch_of(own), own->id);
    if (!task)
        job_return(job);
    return task;
}

static void move_to(const struct task_job *own, struct mcp_task *task, enum run_state state)
{
    struct mcp_tasks *tasks = mcp_tasks_of(own->core);
    AUTO_ERROR struct error error = {0};
    task->state = state;
    if (!instance_save(branch_of(own), &error))
        log_line("%s", error.message);
    while (tasks->sleeper_count)
        wake(tasks->sleepers[0]);
}

static void start_run(struct job *job, struct task_job *own)
{
    const struct mcp_task *task = task_of(job, own);
    /* What login scripts print is of no use, and is not kept. */
    if (task && own->start.count)
        run_script(job, branch_of(own), task, strv_list(&own->start),
                   (struct run_input){own->input.data, own->input.length}, NULL);
}

static void await_run(struct job *job, struct task_job *own)
{
    struct mcp_task *task = task_of(job, own);
    buf_free(&own->input);
    if (!task)
        return;
    move_to(own, task, RUN_RUNNING);
    mcp_task_call(job, branch_of(own), task, LIST("await"), &own->status);
}

static void read_transcript(struct job *job, struct task_job *own)
{
    const struct mcp_task *task = task_of(job, own);
    if (task && task->agent)
        mcp_task_call(job, branch_of(own), task, LIST("transcript"), &own->transcript);
}

static void conclude_run(struct job *job, struct task_job *own)
{
    struct mcp_task *task = task_of(job, own);
    if (!task)
        return;
    AUTO_TRANSCRIPT struct transcript transcript;
    transcript_parse(&transcript, mcp_task_agent(own->core, task), &own->transcript);
    mem_replace(&task->session_id,
                record_text_or(transcript.facts, "session_id", task->session_id));
    long status = 128 + SIGTERM;
    buf_trim_end(&own->status);
    bool known = text_parse_int(buf_text(&own->status), 0, 255, &status) || task->cancelled;
    task->exit_code = (struct maybe_int){known, status};
    move_to(own, task, known ? RUN_FINISHED : RUN_LOST);
}

/* A run that did start may well go on, and mcp_tasks_reattach() takes it up again. */
static void note_failure(struct job *job, struct task_job *own)
{
    struct mcp_task *task = task_of(job, own);
    if (!task || task->state != RUN_STARTING)
        return;
    task->problem = record_pack_error(&job_info(job)->error);
    move_to(own, task, RUN_FAILED);
}

static void free_task_job(struct task_job *own)
{
    free(own->branch_id);
    free(own->id);
    strv_free(&own->start);
    buf_free(&own->input);
    buf_free(&own->status);
    buf_free(&own->transcript);
}

ROUTINE(
    follow_steps, struct task_job,
    .steps = {{NULL, start_run}, {NULL, await_run}, {NULL, read_transcript}, {NULL, conclude_run}},
    .undo = {{NULL, note_failure}}, .free_state = free_task_job);

static struct task_job *follow(const struct branch *branch, const struct mcp_task *task)
{
    return follow_steps(
        job_new(branch->core->jobs, task->id, NULL, NULL),
        (struct task_job){branch->core, mem_strdup(branch->id), mem_strdup(task->id)});
}

void mcp_task_launch(struct branch *branch, struct mcp_task *task, struct mcp_task_run run)
{
    json_decref(task->problem);
    task->problem = NULL;
    task->exit_code.known = task->cancelled = false;
    task->started = time(NULL);
    task->state = RUN_STARTING;
    bool marks = ++task->run == 1 && task->agent && !task->foreground;
    AUTO_BUF struct buf kept = {0};
    EACH_TASK (other, branch)
        buf_printf(&kept, "%s ", other->id);
    struct task_job *own = follow(branch, task);
    STRV_ADD(&own->start, "start", buf_text(&kept), marks ? "mark" : "", text_or(run.quoted, ""));
    strv_extend(&own->start, run.argv);
    buf_add(&own->input, run.input, run.input_length);
}

void mcp_tasks_reattach(struct branch *branch)
{
    EACH_TASK (task, branch)
        if (is_under_way(task) && branch_is(branch, BRANCH_USABLE) &&
            !jobs_unfinished(branch->core->jobs, task->id))
            follow(branch, task);
}

static void await_start(struct job *job, struct task_job *own)
{
    const struct mcp_task *task = task_of(job, own);
    if (task && task->state == RUN_STARTING) {
        mcp_tasks_await(own->core, job, LONGEST_NAP_MS);
        job_repeat(job);
    }
}

static void end_processes(struct job *job, struct task_job *own)
{
    const struct mcp_task *task = task_of(job, own);
    if (task && task->state == RUN_RUNNING)
        mcp_task_call(job, branch_of(own), task, LIST("cancel"), NULL);
}

ROUTINE(cancel_steps, struct task_job, .steps = {{NULL, await_start}, {NULL, end_processes}},
        .free_state = free_task_job);

void mcp_task_cancel(const struct branch *branch, struct mcp_task *task)
{
    task->cancelled = true;
    cancel_steps(job_new(branch->core->jobs, NULL, NULL, NULL),
                 (struct task_job){branch->core, mem_strdup(branch->id), mem_strdup(task->id)});
}
