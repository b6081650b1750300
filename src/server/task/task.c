/* Following attempts: what state each is in, and who is waiting for that. */
#include "server/task/task.h"

#include "base/log.h"
#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "server/agents.h"

#include <time.h>

/* An agent shows an empty prompt for a moment before it takes up the one that it was given. */
enum { FIRST_TURN_SECONDS = 30, TITLE_LIMIT = 300, TEST_LIMIT = 100000 };

struct tasks {
    struct server *server;
    struct job_wait **waits; /* of jobs that look again after any change, and every second */
    size_t wait_count;
};

json_t *task_record(const struct branch *branch)
{
    json_t *record = branch ? json_object_get(branch->settings, "task") : NULL;
    return record_int(record, "version") == TASK_FORMAT ? record : NULL;
}

static bool is_of(const struct branch *branch, const char *name)
{
    return task_record(branch) &&
           (!name || text_equal(record_text(task_record(branch), "name"), name));
}

bool task_exists(const struct core *core, const char *name)
{
    for (size_t i = 0; i < core->branch_count; i++)
        if (is_of(core->branches[i], name))
            return true;
    return false;
}

void task_save(struct branch *branch)
{
    AUTO_ERROR struct error error = {0};
    if (!branch_save_if_recorded(branch, &error))
        log_line("%s", error.message);
}

static const char *judge(const struct server *server, const struct branch *branch)
{
    const json_t *record = task_record(branch);
    const struct pane *speaker = agents_of_branch(server, branch);
    const struct pane *own = panes_find(server->panes, (int)record_int(record, "pane"), NULL);
    const char *before = record_text(record, "state");
    enum agent_state state = speaker ? speaker->agent.state : AGENT_NONE;
    bool was_done = text_equal(before, "done");
    if (!record_int(record, "pane"))
        return record_int(record, "maker") == server->started ? "starting" : "stopped";
    if (before && branch_obstacle(branch).passing)
        return before;
    if (!text_equal(branch_status(branch), "running"))
        return was_done ? before : branch_is_paused(branch) ? "paused" : "stopped";
    if (state == AGENT_WORKING || state == AGENT_NEEDS_YOU)
        return agent_state_name(state);
    if (was_done)
        return before;
    bool runs = speaker && speaker->agent.running;
    if (!runs && own && own->exited)
        return own->status ? "failed" : "done";
    if (!runs && (!own || own->interrupted))
        return text_equal(before, "failed") ? before : "stopped";
    if (!runs && text_starts(own->programs ? own->programs : "", "-")) /* a resumed agent's shell */
        return state == AGENT_DONE ? "done" : "stopped";
    /* Between an agent's end and its pane's, the exit status is not yet known. */
    if (!runs)
        return text_equal(before, "starting") ? before : "working";
    if (speaker->agent.turns)
        return "done";
    return time(NULL) - speaker->agent.since < FIRST_TURN_SECONDS ? "starting" : "idle";
}

static bool is_settled(const struct branch *branch)
{
    const char *state = record_text(task_record(branch), "state"), *test = task_test_state(branch);
    bool test_is_due = text_equal(state, "done") && text_equal(test, "pending") &&
                       text_equal(branch_status(branch), "running");
    return !text_equal(state, "starting") && !text_equal(state, "working") &&
           !text_equal(test, "running") && !test_is_due;
}

static bool has_succeeded(const struct branch *branch)
{
    return text_equal(record_text(task_record(branch), "state"), "done") &&
           (!task_test_state(branch) || text_equal(task_test_state(branch), "passed"));
}

static json_t *safe_text(const json_t *packed, size_t limit)
{
    AUTO_FREE char *text = record_unpack_bytes(packed);
    if (!text)
        return json_null();
    size_t length = text_clip(text, limit);
    for (char *tab = text; (tab = strchr(tab, '\t'));)
        *tab = ' ';
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, text, length, TEXT_KEEP_NEWLINES);
    buf_add_text(&safe, text[length] ? "..." : "");
    return json_string(buf_text(&safe));
}

static json_t *describe(const struct branch *branch)
{
    const json_t *record = task_record(branch), *tested = json_object_get(record, "tested");
    json_int_t tokens = record_int(branch->details, "tokens") - record_int(record, "tokens_before");
    return json_pack(
        "{ss sO ss so sO? ss sI so ss? sO? sO? sO?}", "name", record_text(record, "name"), "number",
        json_object_get(record, "number"), "agent", record_text(record, "agent"), "prompt",
        safe_text(json_object_get(record, "prompt"), TITLE_LIMIT), "pane",
        json_object_get(record, "pane"), "state", record_text(record, "state"), "tokens",
        MAX(tokens, 0), "test_command", safe_text(json_object_get(record, "test"), TEST_LIMIT),
        "test", task_test_state(branch), "test_exit_code", json_object_get(tested, "exit_code"),
        "test_ms", json_object_get(tested, "ms"), "test_output", json_object_get(tested, "output"));
}

static void wake(void *state)
{
    struct tasks *tasks = state;
    while (tasks && tasks->wait_count)
        job_wait_done(tasks->waits[--tasks->wait_count], NULL);
}

void task_refresh(struct server *server, struct branch *branch)
{
    json_t *record = task_record(branch);
    if (!record || server->stopping || branch->activity == ACTIVITY_DESTROYING)
        return;
    const char *state = judge(server, branch);
    bool is_done = text_equal(state, "done");
    if (!text_equal(state, record_text(record, "state"))) {
        /* A result is of files that the agent is about to change, or was changing. */
        if (is_done || text_equal(state, "working"))
            task_test_forget(branch);
        json_object_set_new(record, "state", json_string(state));
        task_save(branch);
    }
    if (is_done && text_equal(task_test_state(branch), "pending") &&
        branch_is(branch, BRANCH_USABLE))
        task_test_start(server, branch);
    json_auto_t *shown = describe(branch);
    if (!json_equal(shown, json_object_get(branch->details, "task"))) {
        json_object_set(branch->details, "task", shown);
        core_changed(&server->core);
        wake(feature_state(server, &task_feature));
    }
}

static void on_branch_changed(void *state, struct branch *branch)
{
    task_refresh(((struct tasks *)state)->server, branch);
}

static void tick(void *state)
{
    const struct core *core = &((struct tasks *)state)->server->core;
    for (size_t i = 0; i < core->branch_count; i++)
        on_branch_changed(state, core->branches[i]);
    wake(state);
}

static void *open_tasks(struct server *server)
{
    struct tasks *tasks = mem_alloc(sizeof *tasks);
    tasks->server = server;
    for (size_t i = 0; i < server->core.branch_count; i++)
        if (task_record(server->core.branches[i]))
            json_object_set_new(server->core.branches[i]->details, "task",
                                describe(server->core.branches[i]));
    return tasks;
}

static void close_tasks(void *state)
{
    AUTO_FREE struct tasks *tasks = state;
    free(tasks->waits);
}

const struct feature task_feature = {open_tasks, close_tasks, tick, on_branch_changed};

/* Without a name, every task is meant. */
static bool check_name(const struct core *core, const char *name, struct error *error)
{
    if (!name || task_exists(core, name))
        return true;
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < core->branch_count; i++)
        STRV_ADD(&names, record_text(task_record(core->branches[i]), "name"));
    AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
    return error_set(error, "`coppice task list` shows the tasks.",
                     "there is no task named \"%s\"%s", name, hint);
}

static json_t *list_attempts(const struct core *core, const char *name)
{
    json_t *list = json_array();
    for (size_t i = 0; i < core->branch_count; i++)
        if (is_of(core->branches[i], name))
            json_array_append_new(list, branch_describe(core->branches[i]));
    return list;
}

/* The attempts of "task", or of the task of "branch", or else all. */
void task_op_list(struct request *request)
{
    const struct core *core = &request->server->core;
    const struct branch *branch =
        record_text(request->args, "branch") ? request_branch(request) : NULL;
    const char *name =
        record_text_or(task_record(branch), "name", record_text(request->args, "task"));
    if (branch && !task_record(branch))
        error_set(&request->error, "`coppice task list` shows the attempts.",
                  "%s is not an attempt at a task", branch->name);
    if (request->error.message)
        return;
    tick(feature_state(request->server, &task_feature));
    if (check_name(core, name, &request->error))
        request_reply(request, json_pack("{so}", "branches", list_attempts(core, name)));
}

/* With "command", that becomes the task's test; an empty one removes it. */
void task_op_test(struct request *request)
{
    const struct core *core = &request->server->core;
    const char *name = record_text_or(request->args, "task", "");
    AUTO_FREE char *command = record_unpack_bytes(json_object_get(request->args, "command"));
    if (!check_name(core, name, &request->error))
        return;
    for (size_t i = 0; i < core->branch_count; i++) {
        struct branch *branch = core->branches[i];
        if (!is_of(branch, name))
            continue;
        if (!command && !task_test_state(branch)) {
            error_set(&request->error, "Give one.", "the task %s has no test command", name);
            return;
        }
        if (command)
            json_object_set_new(task_record(branch), "test",
                                record_pack_bytes(*command ? command : NULL));
        task_test_forget(branch);
        if (task_test_state(branch))
            task_test_start(request->server, branch);
        task_save(branch);
        task_refresh(request->server, branch);
    }
    request_reply(request, NULL);
}

struct vigil {
    struct tasks *tasks;
    char *name;
    bool any, tests_only;
    uint64_t deadline; /* 0 for none */
};

static void keep_vigil(struct job *job, void *state)
{
    struct vigil *vigil = state;
    const struct core *core = &vigil->tasks->server->core;
    int all = 0, settled = 0, succeeded = 0;
    for (size_t i = 0; i < core->branch_count; i++) {
        const struct branch *branch = core->branches[i];
        if (!is_of(branch, vigil->name))
            continue;
        all++;
        settled += vigil->tests_only ? !text_equal(task_test_state(branch), "running")
                                     : is_settled(branch);
        succeeded += vigil->tests_only ? text_equal(task_test_state(branch), "passed")
                                       : has_succeeded(branch);
    }
    bool is_over = settled == all || (vigil->any && succeeded);
    if (!check_name(core, vigil->name, job_error(job)))
        return;
    if (is_over || (vigil->deadline && uv_now(core->loop) >= vigil->deadline)) {
        job_result(job, "timed_out", json_boolean(!is_over));
        job_result(job, "succeeded", json_integer(succeeded));
        return;
    }
    AUTO_FREE char *label = mem_printf("Waiting for %d of %d attempts", all - settled, all);
    if (!text_equal(label, job_info(job)->step))
        job_label(job, "%s", label);
    ARRAY_PUSH(vigil->tasks->waits, vigil->tasks->wait_count) = job_wait(job, wake, vigil->tasks);
    job_repeat(job);
}

static void free_vigil(void *state)
{
    free(((struct vigil *)state)->name);
}

/* Arguments: task, any, tests_only and seconds. The result has timed_out and succeeded, a count. */
void task_op_wait(struct request *request)
{
    static const struct step steps[] = {{NULL, keep_vigil}, {0}};
    static const struct routine routine = {sizeof(struct vigil), steps, .free_state = free_vigil};
    const json_t *args = request->args;
    struct tasks *tasks = feature_state(request->server, &task_feature);
    int64_t seconds = record_int(args, "seconds");
    tick(tasks);
    struct job *job = job_new(request->server->core.jobs, NULL, NULL, NULL);
    *(struct vigil *)job_call(job, &routine) = (struct vigil){
        tasks, mem_strdup(record_text(args, "task")), record_bool(args, "any"),
        record_bool(args, "tests_only"), seconds ? uv_now(job_loop(job)) + seconds * 1000 : 0};
    request->cancels_job = true;
    request_follow(request, job);
}
