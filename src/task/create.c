/*
 * Starting a task. No agent starts until every branch is there, so a failure costs no tokens, and
 * the branches that were made can be taken back with nothing lost.
 */
#include "lifecycle/create.h"
#include "agent/account.h"
#include "agent/choice.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/egress.h"
#include "lifecycle/destroy.h"
#include "pane/panes.h"
#include "setup/startup.h"
#include "task/attempt.h"

enum { MOST_ATTEMPTS = 100, PROMPT_LIMIT = 120000 /* Linux takes no argument above 128 KiB */ };

struct entrant {
    char *agent, *program;
    char *no_account; /* the service for which it lacks one, or NULL */
    struct strv argv;
    int status; /* of the search for its program */
};

struct task_start {
    struct core *core;
    struct new_task_request args;
    struct entrant *entrants; /* which take the attempts in turn */
    size_t entrant_count;
    struct strv names;
    size_t begun; /* branches */
    int creation; /* the job that makes the latest */
};

static void free_start(struct task_start *task)
{
    new_task_request_free(&task->args);
    EACH (entrant, task->entrants, task->entrant_count) {
        free(entrant->agent);
        free(entrant->program);
        free(entrant->no_account);
        strv_free(&entrant->argv);
    }
    free(task->entrants);
    strv_free(&task->names);
}

/* NULL once the user has destroyed or renamed it. */
static struct branch *attempt_at(const struct task_start *task, size_t index)
{
    struct branch *branch = branch_by_name(task->core, task->names.items[index], NULL);
    return attempt_is_of(branch, task->names.items[0]) ? branch : NULL;
}

static const struct entrant *entrant_at(const struct task_start *task, size_t index)
{
    return &task->entrants[index % task->entrant_count];
}

static void make_branch(struct job *job, struct task_start *task)
{
    const char *name = task->names.items[task->begun];
    const char *agent = entrant_at(task, task->begun)->agent;
    struct create_request args = task->args.start.branch;
    args.name = name;
    args.typed_name = task->begun ? NULL : args.typed_name;
    struct job *creation = create_branch(task->core, &args, job_error(job));
    if (!creation)
        return;
    struct branch *branch = branch_by_name(task->core, name, NULL);
    const char *test = text_or(task->args.test, text_or(startup_test(branch), ""));
    *(struct attempt *)setting_get(branch, &attempt_setting) =
        (struct attempt){TASK_FORMAT,
                         mem_strdup(task->names.items[0]),
                         (int)++task->begun,
                         mem_strdup(agent),
                         mem_strdup(task->args.start.prompt),
                         mem_strdup(*test ? test : NULL),
                         task->core->started,
                         .state = ATTEMPT_STARTING};
    attempt_refresh(branch);
    task->creation = job_info(creation)->id;
    /* The notes of the others would say the same. */
    (task->begun == 1 ? job_await_with_notes : job_await)(job, creation);
}

static void look_for_agent(struct job *job, struct task_start *task)
{
    const struct branch *branch = attempt_at(task, 0);
    EACH (entrant, task->entrants, task->begun == 1 && branch ? task->entrant_count : 0)
        agent_look_for(job, branch, entrant->program, &entrant->status);
}

SUBROUTINE(make_next_steps, struct task_start,
           .steps = {{NULL, make_branch}, {NULL, look_for_agent}});

static void make_next(struct job *job, struct task_start *task)
{
    AUTO_STRV struct strv missing = {0};
    EACH (entrant, task->entrants, task->entrant_count)
        if (entrant->status && !strv_contains(&missing, entrant->program))
            strv_add(&missing, entrant->program);
    if (missing.count) {
        AUTO_FREE char *programs = strv_name_some(&missing);
        error_set(job_error(job),
                  "Leave --from out to get a template with the agents, or name one that has them.",
                  "%s %s not installed in %s", programs, missing.count > 1 ? "are" : "is",
                  task->args.start.branch.from);
    } else if (task->begun < task->names.count) {
        job_label(job, "Making %s", task->names.items[task->begun]);
        make_next_steps(job, task);
        job_repeat(job);
    }
}

static void start_agents(struct job *job, struct task_start *task)
{
    json_t *made = json_array();
    job_commit(job);
    job_result(job, "branches", made);
    for (size_t i = 0; i < task->names.count; i++) {
        struct branch *branch = attempt_at(task, i);
        struct pane wanted = {.branch_id = branch ? branch->id : NULL,
                              .argv = entrant_at(task, i)->argv,
                              .cwd = branch ? branch->subfolder : NULL,
                              .cols = 100,
                              .rows = 30};
        const struct pane *pane =
            branch ? pane_create(panes_of(task->core), &wanted, job_error(job)) : NULL;
        if (!pane)
            continue;
        attempt_of(branch)->pane = pane->id;
        attempt_of(branch)->tokens_before = egress_settings(branch)->tokens;
        attempt_save(branch);
        attempt_refresh(branch);
        json_array_append_new(made, branch_describe(branch));
    }
    EACH (entrant, task->entrants, task->entrant_count)
        if (entrant->no_account)
            job_note(job, "%s is not logged in: run `coppice account add %s`", entrant->agent,
                     entrant->no_account);
    job_result(job, "panes", panes_describe(panes_of(task->core)));
}

static void stop_making(struct job *job, struct task_start *task)
{
    struct job *creation = jobs_find(task->core->jobs, task->creation);
    if (creation && job_info(creation)->status < JOB_DONE) {
        job_cancel(creation, "the task was cancelled");
        job_await(job, creation);
    }
}

static void destroy_made(struct job *job, struct task_start *task)
{
    struct branch *branch = task->begun ? attempt_at(task, --task->begun) : NULL;
    if (branch)
        job_await(job, destroy_branch(branch, DESTROY_FORCE | DESTROY_PURGE));
    if (task->begun)
        job_repeat(job);
}

static bool choose_agents(struct task_start *task, const char *prompt, struct error *error)
{
    AUTO_STRV struct strv names = {0};
    if (!agent_choose_several(task->core, &task->args.start, &names, error))
        return false;
    if (names.count > task->names.count)
        return error_set(error, "Each agent needs an attempt of its own.",
                         "%zu agents cannot share %zu attempt%s", names.count, task->names.count,
                         text_plural((int64_t)task->names.count));
    EACH (name, names.items, names.count) {
        AUTO_AGENT struct agent *agent = agent_load(task->core->paths->config, *name, error);
        struct entrant *entrant = &ARRAY_PUSH(task->entrants, task->entrant_count);
        if (!agent || !agent_command(agent, AGENT_START, prompt,
                                     task->args.start.ask ? &agent->asking : &agent->unattended,
                                     &entrant->argv, error))
            return false;
        json_auto_t *service =
            agent_lacking_service(task->core, &task->args.start.branch, agent, NULL);
        entrant->no_account = mem_strdup(record_text(service, "name"));
        entrant->agent = mem_strdup(agent->name);
        entrant->program = mem_strdup(agent->commands[AGENT_START].items[0]);
    }
    return true;
}

static bool choose_names(struct task_start *task, struct error *error)
{
    const struct core *core = task->core;
    const char *first = text_or(task->args.start.branch.name, "");
    int count = task->args.count;
    if (count < 1 || count > MOST_ATTEMPTS)
        return error_set(error, NULL, "a task has 1 to %d attempts", MOST_ATTEMPTS);
    if (task_exists(core, first))
        return error_set(error, "Choose another name, or destroy that task first.",
                         "a task named %s already exists", first);
    for (int i = 1; i <= count; i++) {
        if (i == 1)
            strv_add(&task->names, first);
        else
            strv_printf(&task->names, "%s-%d", first, i);
        const char *name = task->names.items[i - 1];
        if (!branch_check_name(name, error))
            return false;
        if (branch_by_name(core, name, NULL))
            return error_set(error, "Choose another name.", "a branch named %s already exists",
                             name);
    }
    return true;
}

static bool plan(struct task_start *task, struct error *error)
{
    const char *prompt = task->args.start.prompt;
    if (!prompt || !prompt[strspn(prompt, " \t\r\n")])
        return error_set(error, "Say what the agent should do.", "the prompt is empty");
    if (strlen(prompt) > PROMPT_LIMIT)
        return error_set(error, "Put it in a file in the repository, and name that in the prompt.",
                         "the prompt is longer than %d bytes", PROMPT_LIMIT);
    task->args.start.branch.no_start = false;
    return choose_names(task, error) && choose_agents(task, prompt, error);
}

ROUTINE(create_steps, struct task_start, .steps = {{NULL, make_next}, {NULL, start_agents}},
        .undo = {{NULL, stop_making}, {NULL, destroy_made}}, .free_state = free_start);

void task_handle_create(struct request *request)
{
    struct task_start task = {request->core, new_task_request_read(request->args)};
    if (!plan(&task, &request->error)) {
        free_start(&task);
        return;
    }
    AUTO_FREE char *title = mem_printf("task %s", task.args.start.branch.name);
    struct job *job = job_new(request->core->jobs, NULL, NULL, title);
    create_steps(job, task);
    request_follow(request, job);
}
