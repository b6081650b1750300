#include "agent/start.h"

#include "agent/account.h"
#include "agent/choice.h"
#include "agent/topic.h"
#include "agent/watch.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "lifecycle/create.h"
#include "lifecycle/destroy.h"
#include "pane/panes.h"
#include "review/checkout.h"
#include "template/library.h"

struct start {
    struct core *core;
    char *branch_id;
    int creation; /* the job that makes the branch, or 0 */
    struct agent *agent;
    struct strv argv;
    int cols, rows;
    int status;       /* of the search for its program */
    char *no_account; /* the service for which it lacks one, or NULL */
    bool wants_checkout;
    char *prompt;
};

/* A name may have been given twice, and a prompt for one project must not be run in another. */
static bool check_project(const struct branch *branch, const struct start_request *args,
                          struct error *error)
{
    const char *folder = args->branch.folder;
    if (!args->prompt || !folder || !checkout_surrounds(folder))
        return true;
    const char *other = NULL;
    EACH (repo, branch->repos, branch->repo_count) {
        if (!repo->checkout)
            continue;
        other = repo->checkout;
        if (paths_within(folder, other))
            return true;
    }
    return !other || error_set(error, "Choose another name, or give the prompt from that checkout.",
                               "%s is a branch of another checkout, %s", branch->name, other);
}

/* An existing branch keeps its template, and the folder where that was looked up. */
static struct agent *choose(struct request *request, struct start_request *args,
                            struct branch **existing)
{
    const char *name = text_or(args->branch.name, "");
    if (!branch_check_name(name, &request->error))
        return NULL;
    *existing = branch_by_name(request->core, name, NULL);
    if (*existing && !check_project(*existing, args, &request->error))
        return NULL;
    if (*existing) {
        free((char *)args->branch.from);
        free((char *)args->branch.folder);
        args->branch.from = mem_strdup(name);
        args->branch.folder = library_folder_of(*existing);
    }
    struct agent *agent = agent_choose(request->core, args, &request->error);
    if (!agent && *existing && !args->agent)
        mem_replace(&request->error.remedy, "Give a new name, or say which agent with --agent.");
    return agent;
}

/* For a task: the first of its agents that lacks an account, or else the last. */
void agent_handle_task_plan(struct request *request)
{
    PARSED(start_request, args, request->args);
    AUTO_STRV struct strv names = {0};
    if (!branch_check_name(text_or(args.branch.name, ""), &request->error) ||
        !agent_choose_several(request->core, &args, &names, &request->error))
        return;
    EACH (name, names.items, names.count) {
        AUTO_AGENT struct agent *agent =
            agent_load(request->core->paths->config, *name, &request->error);
        json_t *service =
            agent ? agent_lacking_service(request->core, &args.branch, agent, &request->error)
                  : NULL;
        if (!agent || request->error.message)
            return;
        if (service || name == names.items + names.count - 1) {
            request_reply(request,
                          json_pack("{ss so*}", "label", agent->label, "service", service));
            return;
        }
    }
}

void agent_handle_plan(struct request *request)
{
    PARSED(start_request, args, request->args);
    struct branch *existing;
    AUTO_AGENT struct agent *agent = choose(request, &args, &existing);
    json_t *service =
        agent ? agent_lacking_service(request->core, &args.branch, agent, &request->error) : NULL;
    if (!request->error.message && agent)
        request_reply(request, json_pack("{ss so*}", "label", agent->label, "service", service));
}

void agent_handle_service(struct request *request)
{
    PARSED(start_request, args, request->args);
    const char *name = text_or(args.agent, "");
    AUTO_AGENT struct agent *agent =
        agent_load(request->core->paths->config, name, &request->error);
    json_t *service = agent ? agent_service(request->core, &args.branch, agent) : NULL;
    if (service)
        request_reply(request, json_pack("{ss so}", "label", agent->label, "service", service));
    else if (agent)
        error_set(&request->error, NULL, "Coppice keeps no credential for %s", agent->label);
}

static struct branch *branch_of(struct job *job, const struct start *start)
{
    return branch_find_again(job, start->core, start->branch_id);
}

static void await_creation(struct job *job, struct start *start)
{
    struct job *creation = jobs_find(start->core->jobs, start->creation);
    if (creation && job_info(creation)->status < JOB_DONE)
        job_await_with_notes(job, creation);
    else if (creation && job_info(creation)->error.message)
        error_copy(job_error(job), &job_info(creation)->error);
}

static void await_branch(struct job *job, struct start *start)
{
    struct branch *branch = branch_of(job, start);
    if (branch)
        job_await(job, power_when_usable(branch, true));
}

static const char *program_of(const struct start *start)
{
    return start->agent->commands[AGENT_START].items[0];
}

static void look_for_agent(struct job *job, struct start *start)
{
    const struct branch *branch = branch_of(job, start);
    if (branch)
        agent_look_for(job, branch, program_of(start), &start->status);
}

static void report_missing(struct job *job, struct start *start)
{
    const struct branch *branch = branch_of(job, start);
    if (!branch)
        return;
    if (start->status)
        error_set(job_error(job), "Give a new name, and no template, for a branch that has it.",
                  "%s is not installed in %s, a branch of %s", program_of(start), branch->name,
                  branch->parent);
    else if (branch->network == NETWORK_AIRGAP)
        job_note(job, "%s has no network, so %s cannot reach a model outside it", branch->name,
                 start->agent->label);
    else if (start->no_account)
        job_note(job, "%s is not logged in: run `coppice account add %s`, and start it again",
                 start->agent->label, start->no_account);
    if (!start->status && start->wants_checkout && !branch->repo_count)
        job_note(job, "%s has none of your code: it was not made from within a git checkout",
                 branch->name);
}

static void open_pane(struct job *job, struct start *start)
{
    const struct branch *branch = branch_of(job, start);
    if (!branch)
        return;
    struct pane wanted = {.branch_id = branch->id,
                          .argv = start->argv,
                          .cwd = branch->subfolder,
                          .cols = start->cols,
                          .rows = start->rows};
    struct pane *pane = pane_create(panes_of(start->core), &wanted, job_error(job));
    if (!pane)
        return;
    topic_set_prompt(&agent_of(pane)->topic, start->prompt);
    pane_await(pane, job, false);
}

static void undo_creation(struct job *job, struct start *start)
{
    struct job *creation = jobs_find(start->core->jobs, start->creation);
    if (creation && job_info(creation)->status < JOB_DONE) {
        job_cancel(creation, "the agent's start was cancelled");
        job_await(job, creation);
    } else if (start->creation && start->status) {
        struct branch *useless = branch_by_id(start->core, start->branch_id);
        if (useless)
            job_await(job, destroy_branch(useless, DESTROY_FORCE | DESTROY_PURGE));
    }
}

static void free_start(struct start *start)
{
    free(start->branch_id);
    free(start->no_account);
    free(start->prompt);
    agent_free(start->agent);
    strv_free(&start->argv);
}

static bool prepare(struct start *start, struct request *request, struct start_request *args)
{
    static const struct strv no_flags;
    struct core *core = request->core;
    struct branch *branch;
    if (!(start->agent = choose(request, args, &branch)))
        return false;

    const struct strv *flags = args->as_is ? &no_flags
                               : args->ask ? &start->agent->asking
                                           : &start->agent->unattended;
    json_auto_t *service =
        agent_lacking_service(core, &args->branch, start->agent, &request->error);
    start->no_account = mem_strdup(record_text(service, "name"));
    start->prompt = mem_strdup(args->prompt);
    start->wants_checkout = !branch && !args->branch.no_repo;
    if (request->error.message || !agent_command(start->agent, AGENT_START, args->prompt, flags,
                                                 &start->argv, &request->error))
        return false;
    if (!branch) {
        struct job *creation = create_branch(core, &args->branch, &request->error);
        if (!creation)
            return false;
        start->creation = job_info(creation)->id;
        branch = branch_by_name(core, args->branch.name, NULL);
    }
    start->branch_id = mem_strdup(branch->id);
    return true;
}

ROUTINE(start_steps, struct start,
        .steps = {{NULL, await_creation},
                  {NULL, await_branch},
                  {"Starting the agent", look_for_agent},
                  {NULL, report_missing},
                  {NULL, open_pane}},
        .undo = {{NULL, undo_creation}}, .free_state = free_start);

void agent_handle_start(struct request *request)
{
    PARSED(start_request, args, request->args);
    struct start start = {request->core, .cols = pane_size(args.cols, 100),
                          .rows = pane_size(args.rows, 30)};
    if (!prepare(&start, request, &args)) {
        free_start(&start);
        return;
    }
    AUTO_FREE char *title = mem_printf("start %s", start.agent->label);
    struct job *job = job_new(request->core->jobs, NULL, args.branch.name, title);
    start_steps(job, start);
    request_follow(request, job);
}
