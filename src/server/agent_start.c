#include "server/agent_start.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/account.h"
#include "broker/service.h"
#include "server/agent_choice.h"
#include "server/operations.h"
#include "server/panes.h"
#include "template/library.h"

struct start {
    struct server *server;
    char *branch_id;
    int creation; /* the job that makes the branch, or 0 */
    struct agent *agent;
    struct strv argv;
    int cols, rows;
    int status; /* of the search for its program */
};

/* An existing branch keeps its template, and the folder where that was looked up. */
static struct agent *choose(struct request *request, struct branch **existing)
{
    json_t *args = request->args;
    const char *name = record_text_or(args, "name", "");
    if (!branch_check_name(name, &request->error))
        return NULL;
    *existing = branch_by_name(&request->server->core, name, NULL);
    if (*existing) {
        AUTO_FREE char *folder = library_folder_of(*existing);
        json_object_set_new(args, "from", json_string(name));
        json_object_set_new(args, "folder", record_pack_bytes(folder));
    }
    struct agent *agent = agent_choose(request->server, args, &request->error);
    if (!agent && *existing && !record_text(args, "agent"))
        mem_replace(&request->error.remedy, "Give a new name, or say which agent with --agent.");
    return agent;
}

/* NULL if the agent has no service, or that has an account. */
static json_t *lacking_service(struct request *request, const struct agent *agent)
{
    const struct paths *paths = &request->server->paths;
    AUTO_FREE char *folder = record_unpack_bytes(json_object_get(request->args, "folder"));
    AUTO_CATALOG struct catalog catalog = {0};
    library_read(paths, folder, &catalog);
    json_auto_t *services = services_known(&catalog);
    json_t *service = agent->tool ? services_find(services, agent->tool, NULL) : NULL;
    json_auto_t *index = service ? accounts_load(paths, &request->error) : NULL;
    const char *name = record_text(service, "name");
    return index && !accounts_find(index, name, NULL, &(const char *){0}, NULL)
               ? json_incref(service)
               : NULL;
}

void agent_op_plan(struct request *request)
{
    struct branch *existing;
    AUTO_AGENT struct agent *agent = choose(request, &existing);
    json_t *service = agent ? lacking_service(request, agent) : NULL;
    if (!request->error.message && agent)
        request_reply(request, json_pack("{ss so*}", "label", agent->label, "service", service));
}

static struct branch *branch_of(struct job *job, const struct start *start)
{
    return operation_find_again(job, &start->server->core, start->branch_id);
}

static void await_creation(struct job *job, void *state)
{
    const struct start *start = state;
    struct job *creation = jobs_find(start->server->core.jobs, start->creation);
    if (creation && job_info(creation)->status < JOB_DONE)
        job_await_with_notes(job, creation);
    else if (creation && job_info(creation)->error.message)
        error_copy(job_error(job), &job_info(creation)->error);
}

static void await_branch(struct job *job, void *state)
{
    struct branch *branch = branch_of(job, state);
    if (branch)
        job_await(job, operation_when_usable(branch, true));
}

static const char *program_of(const struct start *start)
{
    return start->agent->commands[AGENT_START].items[0];
}

static void look_for_agent(struct job *job, void *state)
{
    struct start *start = state;
    const struct branch *branch = branch_of(job, start);
    if (branch)
        agent_look_for(job, branch, program_of(start), &start->status);
}

static void open_pane(struct job *job, void *state)
{
    const struct start *start = state;
    const struct branch *branch = branch_of(job, start);
    if (!branch)
        return;
    if (start->status) {
        error_set(job_error(job), "Give a new name, and no template, for a branch that has it.",
                  "%s is not installed in %s, a branch of %s", program_of(start), branch->name,
                  branch->parent);
        return;
    }
    struct pane wanted = {
        .branch_id = branch->id, .argv = start->argv, .cols = start->cols, .rows = start->rows};
    struct pane *pane = pane_create(start->server->panes, &wanted, job_error(job));
    if (pane)
        pane_await(pane, job, false);
}

static void stop_creation(struct job *job, void *state)
{
    const struct start *start = state;
    struct job *creation = jobs_find(start->server->core.jobs, start->creation);
    if (creation && job_info(creation)->status < JOB_DONE) {
        job_cancel(creation, "the agent's start was cancelled");
        job_await(job, creation);
    }
}

static void free_start(void *state)
{
    struct start *start = state;
    free(start->branch_id);
    agent_free(start->agent);
    strv_free(&start->argv);
}

static bool prepare(struct start *start, struct request *request)
{
    static const struct strv no_flags;
    struct core *core = &request->server->core;
    struct branch *branch;
    if (!(start->agent = choose(request, &branch)))
        return false;
    AUTO_FREE char *prompt = record_unpack_bytes(json_object_get(request->args, "prompt"));
    const struct strv *flags =
        record_bool(request->args, "ask") ? &no_flags : &start->agent->unattended;
    if (!agent_command(start->agent, AGENT_START, prompt, flags, &start->argv, &request->error))
        return false;
    if (!branch) {
        struct job *creation = operation_create(core, request->args, &request->error);
        if (!creation)
            return false;
        start->creation = job_info(creation)->id;
        branch = branch_by_name(core, record_text(request->args, "name"), NULL);
    }
    start->branch_id = mem_strdup(branch->id);
    return true;
}

void agent_op_start(struct request *request)
{
    static const struct step steps[] = {{NULL, await_creation},
                                        {NULL, await_branch},
                                        {"Starting the agent", look_for_agent},
                                        {NULL, open_pane},
                                        {0}};
    static const struct step undo[] = {{NULL, stop_creation}, {0}};
    static const struct routine routine = {sizeof(struct start), steps, undo, NULL, free_start};
    struct start start = {request->server, .cols = pane_size(request->args, "cols", 100),
                          .rows = pane_size(request->args, "rows", 30)};
    if (!prepare(&start, request)) {
        free_start(&start);
        return;
    }
    const char *name = record_text(request->args, "name");
    AUTO_FREE char *title = mem_printf("start %s", start.agent->label);
    struct job *job = job_new(request->server->core.jobs, NULL, name, title);
    *(struct start *)job_call(job, &routine) = start;
    request_follow(request, job);
}
