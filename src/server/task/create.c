/*
 * Starting a task. No agent starts until every branch is there, so a failure costs no tokens, and
 * the branches that were made can be taken back with nothing lost.
 */
#include "server/task/task.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/egress.h"
#include "server/agent_choice.h"
#include "server/destroy.h"
#include "server/panes.h"

enum { MOST_ATTEMPTS = 100, PROMPT_LIMIT = 120000 /* Linux takes no argument above 128 KiB */ };

struct fan {
    struct server *server;
    json_t *args; /* those of "branch.create" too */
    char *agent, *program;
    struct strv argv, names;
    size_t begun; /* branches */
    int creation; /* the job that makes the latest */
    int status;
};

static void free_fan(void *state)
{
    struct fan *fan = state;
    json_decref(fan->args);
    free(fan->agent);
    free(fan->program);
    strv_free(&fan->argv);
    strv_free(&fan->names);
}

/* NULL once the user has destroyed or renamed it. */
static struct branch *attempt_at(const struct fan *fan, size_t index)
{
    struct branch *branch = branch_by_name(&fan->server->core, fan->names.items[index], NULL);
    return text_equal(record_text(task_record(branch), "name"), fan->names.items[0]) ? branch
                                                                                     : NULL;
}

static void make_branch(struct job *job, void *state)
{
    struct fan *fan = *(struct fan **)state;
    const char *name = fan->names.items[fan->begun];
    json_auto_t *args = json_deep_copy(fan->args);
    json_object_set_new(args, "name", json_string(name));
    struct job *creation = operation_create(&fan->server->core, args, job_error(job));
    if (!creation)
        return;
    struct branch *branch = branch_by_name(&fan->server->core, name, NULL);
    json_object_set_new(branch->settings, "task",
                        json_pack("{si ss si ss sO sO? ss sI}", "version", TASK_FORMAT, "name",
                                  fan->names.items[0], "number", (int)++fan->begun, "agent",
                                  fan->agent, "prompt", json_object_get(args, "prompt"), "test",
                                  json_object_get(args, "test"), "state", "starting", "maker",
                                  (json_int_t)fan->server->started));
    task_refresh(fan->server, branch);
    fan->creation = job_info(creation)->id;
    if (fan->begun == 1) /* the others would say the same */
        job_result(job, "first", json_incref(job_info(creation)->result));
    job_await(job, creation);
}

static void look_for_agent(struct job *job, void *state)
{
    struct fan *fan = *(struct fan **)state;
    const struct branch *branch = attempt_at(fan, 0);
    json_t *result = job_info(job)->result;
    if (fan->begun > 1 || !branch)
        return;
    json_array_extend(json_object_get(result, "notes"),
                      json_object_get(json_object_get(result, "first"), "notes"));
    json_object_del(result, "first");
    agent_look_for(job, branch, fan->program, &fan->status);
}

static void make_next(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, make_branch}, {NULL, look_for_agent}, {0}};
    static const struct routine routine = {sizeof(struct fan *), steps};
    struct fan *fan = state;
    if (fan->status) {
        error_set(job_error(job), "Choose a template that installs it with --from.",
                  "%s is not installed in %s", fan->program, record_text(fan->args, "from"));
    } else if (fan->begun < fan->names.count) {
        job_label(job, "Making %s", fan->names.items[fan->begun]);
        *(struct fan **)job_call(job, &routine) = fan;
        job_repeat(job);
    }
}

static void start_agents(struct job *job, void *state)
{
    struct fan *fan = state;
    json_t *made = json_array();
    job_commit(job);
    job_result(job, "branches", made);
    for (size_t i = 0; i < fan->names.count; i++) {
        struct branch *branch = attempt_at(fan, i);
        struct pane wanted = {
            .branch_id = branch ? branch->id : NULL, .argv = fan->argv, .cols = 100, .rows = 30};
        const struct pane *pane =
            branch ? pane_create(fan->server->panes, &wanted, job_error(job)) : NULL;
        if (!pane)
            continue;
        json_object_update_new(
            task_record(branch),
            json_pack("{si sI}", "pane", pane->id, "tokens_before",
                      (json_int_t)record_int(egress_settings(branch), "tokens")));
        task_save(branch);
        task_refresh(fan->server, branch);
        json_array_append_new(made, branch_describe(branch));
    }
    job_result(job, "panes", panes_describe(fan->server->panes));
}

static void stop_making(struct job *job, void *state)
{
    const struct fan *fan = state;
    struct job *creation = jobs_find(fan->server->core.jobs, fan->creation);
    if (creation && job_info(creation)->status < JOB_DONE) {
        job_cancel(creation, "the task was cancelled");
        job_await(job, creation);
    }
}

static void take_back(struct job *job, void *state)
{
    struct fan *fan = state;
    struct branch *branch = fan->begun ? attempt_at(fan, --fan->begun) : NULL;
    if (branch)
        job_await(job, destroy_branch(branch, DESTROY_FORCE | DESTROY_PURGE));
    if (fan->begun)
        job_repeat(job);
}

static bool choose_agent(struct fan *fan, const char *prompt, struct error *error)
{
    AUTO_AGENT struct agent *agent = agent_choose(fan->server, fan->args, error);
    static const struct strv no_flags;
    if (!agent || !agent_command(agent, AGENT_START, prompt,
                                 record_bool(fan->args, "ask") ? &no_flags : &agent->unattended,
                                 &fan->argv, error))
        return false;
    fan->agent = mem_strdup(agent->name);
    fan->program = mem_strdup(agent->commands[AGENT_START].items[0]);
    return true;
}

static bool choose_names(struct fan *fan, struct error *error)
{
    const struct core *core = &fan->server->core;
    const char *first = record_text_or(fan->args, "name", "");
    int64_t count = record_int(fan->args, "count");
    if (count < 1 || count > MOST_ATTEMPTS)
        return error_set(error, NULL, "a task has 1 to %d attempts", MOST_ATTEMPTS);
    if (task_exists(core, first))
        return error_set(error, "Choose another name, or destroy that task first.",
                         "a task named %s already exists", first);
    for (int i = 1; i <= count; i++) {
        if (i == 1)
            strv_add(&fan->names, first);
        else
            strv_printf(&fan->names, "%s-%d", first, i);
        const char *name = fan->names.items[i - 1];
        if (!branch_check_name(name, error))
            return false;
        if (branch_by_name(core, name, NULL))
            return error_set(error, "Choose another name.", "a branch named %s already exists",
                             name);
    }
    return true;
}

static bool plan(struct fan *fan, struct error *error)
{
    AUTO_FREE char *prompt = record_unpack_bytes(json_object_get(fan->args, "prompt"));
    if (!prompt || !prompt[strspn(prompt, " \t\r\n")])
        return error_set(error, "Say what the agent should do.", "the prompt is empty");
    if (strlen(prompt) > PROMPT_LIMIT)
        return error_set(error, "Put it in a file in the repository, and name that in the prompt.",
                         "the prompt is longer than %d bytes", PROMPT_LIMIT);
    json_object_del(fan->args, "no_start");
    return choose_names(fan, error) && choose_agent(fan, prompt, error);
}

/* The arguments of "branch.create", with count, prompt, agent, test, and ask for permission. */
void task_op_create(struct request *request)
{
    static const struct step steps[] = {{NULL, make_next}, {NULL, start_agents}, {0}};
    static const struct step undo[] = {{NULL, stop_making}, {NULL, take_back}, {0}};
    static const struct routine routine = {sizeof(struct fan), steps, undo, NULL, free_fan};
    struct fan fan = {request->server, json_deep_copy(request->args)};
    if (!plan(&fan, &request->error)) {
        free_fan(&fan);
        return;
    }
    AUTO_FREE char *title = mem_printf("task %s", record_text(fan.args, "name"));
    struct job *job = job_new(request->server->core.jobs, NULL, NULL, title);
    *(struct fan *)job_call(job, &routine) = fan;
    request_follow(request, job);
}
