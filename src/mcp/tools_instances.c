/* The tools for templates and instances. */
#include "agent/watch.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "broker/egress.h"
#include "lifecycle/copy.h"
#include "lifecycle/create.h"
#include "lifecycle/destroy.h"
#include "mcp/instance.h"
#include "mcp/tool_call.h"
#include "template/library.h"

#include <ctype.h>

enum { CANCEL_SECONDS = 10, NAME_STEM = 30 };

static json_t *describe_tools(const struct roster *roster, const struct recipe *recipe)
{
    AUTO_STRV struct strv tools = {0};
    EACH (install, recipe->installs.items, recipe->installs.count)
        if (!strv_contains(&tools, install->definition->name))
            strv_add(&tools, install->definition->name);
    json_t *agents = json_array();
    for (size_t i = 0; i < roster->count; i++) {
        const struct agent *agent = roster->agents[(i + roster->own_count) % roster->count];
        if (agent->delegate.command.count && recipe_installs(recipe, agent->tool))
            json_array_append_new(agents, json_pack("{ss}", "agent", agent->name));
    }
    const char *usual = record_text(json_array_get(agents, 0), "agent");
    return json_pack("{so sb ss* so}", "tools", record_pack_list(strv_list(&tools)),
                     "supports_delegate", usual != NULL, "default_delegate_agent", usual,
                     "delegate_agents", agents);
}

/* Where the session began, if the user shares that checkout; else NULL. */
static char *shared_folder(const struct tool_call *call)
{
    return call->policy.checkout ? mem_strdup(call->request.folder) : NULL;
}

static bool is_approved(const struct tool_call *call, const char *template, struct error *error)
{
    return strv_contains(&call->policy.templates, template) ||
           error_set(error, "list_templates shows those that are. " MCP_HOW_TO_APPROVE,
                     "the template \"%.80s\" is not approved for agents", template);
}

void instances_check_approval(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    if (branch)
        is_approved(call, branch->parent, job_error(job));
}

/* The calling agent can write to its project, so a definition from there is never approved. */
static json_t *describe_template(const struct tool_call *call, const char *name, json_t **abilities,
                                 struct error *error)
{
    AUTO_FREE char *folder = shared_folder(call);
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    struct core *core = call->core;
    catalog = library_read(core->paths, folder);
    if (recipe_find(&recipe, &catalog, name, NULL, error) && recipe.from_project)
        error_set(error, "Agents get only the user's own templates.",
                  "%s is defined or changed by the project", name);
    *abilities = describe_tools(agents_roster(core), &recipe);
    struct platform platform = error->message
                                   ? (struct platform){0}
                                   : platform_choose(core, NULL, recipe.type == TEMPLATE_VM, error);
    return platform.engine ? library_describe_one(platform, &catalog, recipe.definition) : NULL;
}

json_t *instances_abilities(const struct tool_call *call, const char *template, bool to_use,
                            struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    if (to_use && !is_approved(call, template, error))
        return NULL;
    json_auto_t *abilities = NULL;
    json_auto_t *about = describe_template(call, template, &abilities, to_use ? error : &ignored);
    AUTO_FREE char *remedy = mem_printf("Ask the user to run `coppice build %s`.", template);
    if (to_use && about && !record_bool(about, "built"))
        error_set(error, remedy, "%s is not built", template);
    return to_use && error->message ? NULL : json_incref(abilities);
}

static void list_templates(struct job *job UNUSED, struct tool_call *call)
{
    json_t *list = json_array();
    AUTO_BUF struct buf note = {0};
    for (const char *const *name = strv_list(&call->policy.templates); *name; name++) {
        AUTO_ERROR struct error error = {0};
        json_auto_t *entry = NULL;
        json_auto_t *about = describe_template(call, *name, &entry, &error);
        if (!about) {
            buf_printf(&note, "%s. ", error.message);
            continue;
        }
        json_object_update_new(entry, json_pack("{ss ss sb sb}", "template", *name, "description",
                                                record_text_or(about, "description", ""), "built",
                                                record_bool(about, "built"), "stale",
                                                record_bool(about, "outdated")));
        json_array_append(list, entry);
    }
    if (!call->policy.templates.count)
        buf_add_text(&note, "No template is approved. " MCP_HOW_TO_APPROVE);
    buf_trim_end(&note);
    tool_add(call, json_pack("{so si si ss*}", "templates", list, "max_instances",
                             (int)call->policy.max_instances, "max_concurrent_tasks",
                             (int)call->policy.max_tasks, "note", note.data));
}

static json_t *describe_instance(const struct branch *branch)
{
    const struct mcp_instance *record = instance_of(branch);
    AUTO_FREE char *workdir = text_safe(text_or(branch->workdir, GUEST_HOME), TEXT_ONE_LINE);
    return json_pack("{ss ss ss* ss* ss}", "instance", branch->name, "template", branch->parent,
                     "purpose", record->purpose, "forked_from", record->forked_from, "workdir",
                     workdir);
}

static json_t *task_ids(const struct branch *branch, bool only_running)
{
    json_t *ids = json_array();
    EACH_TASK (task, branch)
        if (only_running ? mcp_task_is_running(branch, task) : !task->foreground)
            json_array_append_new(ids, json_string(task->id));
    return ids;
}

static bool has_room(const struct tool_call *call, struct error *error)
{
    const struct core *core = call->core;
    long count = 0;
    for (size_t i = 0; i < core->branch_count; i++)
        count += instance_is_one(core->branches[i]) && !instance_is_released(core->branches[i]);
    return count < call->policy.max_instances ||
           error_set(error, "Destroy one that is no longer needed; list_instances shows them all.",
                     "the limit of %ld instances is reached", call->policy.max_instances);
}

static char *make_name(const struct tool_call *call, const char *template)
{
    const char *hint = call->args.name_hint;
    AUTO_FREE char *stem =
        mem_printf("%.*s", NAME_STEM, template + (text_starts(template, "tpl-") ? 4 : 0));
    for (char *c = stem; *c; c++)
        *c = isascii(*c) && isalnum((unsigned char)*c) ? *c : '-';
    for (;;) {
        AUTO_FREE char *random = record_new_id();
        char *name =
            mem_printf("mcp-%s%s%s-%.4s", stem, hint ? "-" : "", text_or(hint, ""), random);
        if (!branch_by_name(call->core, name, NULL))
            return name;
        free(name);
    }
}

static bool take_over(struct tool_call *call, struct branch *branch, bool force,
                      struct error *error)
{
    struct mcp_instance *record = instance_of(branch);
    instance_refresh(branch);
    if (instance_is_held_by(branch, call->request.session))
        return true;
    if (record->kept)
        return error_set(error, NULL, "%s was handed to the user for good", branch->name);
    if (record->session && !force)
        return error_set(error, "If that one is stuck, use adopt_instance with force.",
                         "%s is held by a session that is still running", branch->name);
    mem_replace(&record->session, call->request.session);
    mem_replace(&record->client, call->request.client);
    return instance_save(branch, error);
}

struct branch *instances_find_by_key(const struct tool_call *call)
{
    const struct core *core = call->core;
    const char *key = call->args.idempotency_key;
    for (size_t i = 0; key && i < core->branch_count; i++)
        if (text_equal(instance_of(core->branches[i])->key, key))
            return core->branches[i];
    return NULL;
}

static void replay(struct job *job, struct tool_call *call, struct branch *made)
{
    const char *source = call->args.from_instance;
    if (!text_equal(instance_of(made)->forked_from, source) ||
        (!source && !text_equal(made->parent, call->args.template)))
        error_set(job_error(job), "Use a new key.",
                  "that idempotency_key made %s from another source", made->name);
    else if (take_over(call, made, false, job_error(job)))
        mem_replace(&call->instance, made->name);
    if (made->activity == STATUS_CREATING && !job_error(job)->message)
        branch_await(made, job, BRANCH_USABLE);
}

static struct branch *find_source(struct job *job, struct tool_call *call)
{
    mem_replace(&call->instance, call->args.from_instance);
    struct branch *source = tool_branch(job, call);
    if (source && !branch_is_stopped(source))
        error_set(job_error(job), "Stop it with stop_instance first.", "%s is %s, not stopped",
                  source->name, branch_status_name(source));
    return job_error(job)->message ? NULL : source;
}

void instances_create(struct job *job, struct tool_call *call)
{
    struct core *core = call->core;
    struct error *error = job_error(job);
    if (instances_find_by_key(call)) {
        replay(job, call, instances_find_by_key(call));
        return;
    }
    const char *template = call->args.template;
    struct branch *source = template ? NULL : find_source(job, call);
    json_auto_t *abilities = template ? instances_abilities(call, template, true, error) : NULL;
    if (!(abilities || (source && is_approved(call, source->parent, error))) ||
        !has_room(call, error))
        return;
    free(call->instance);
    call->instance = make_name(call, source ? source->parent : template);
    AUTO_FREE char *folder = shared_folder(call);
    struct create_request args = {call->instance, template, folder, .gui = KNOWN(false),
                                  .user_env = call->request.user_env};
    struct job *creation =
        source ? copy_branch(source, NULL, &args, error) : create_from_template(core, &args, error);
    if (!creation)
        return;
    struct branch *branch = branch_by_name(core, call->instance, NULL);
    if (source)
        egress_drop_grants(branch);
    branch->asked_by_agent = true;
    const char *given = call->args.purpose;
    *instance_of(branch) = (struct mcp_instance){INSTANCE_FORMAT,
                                                 mem_strdup(call->request.session),
                                                 mem_strdup(call->request.client),
                                                 given ? text_safe(given, TEXT_ONE_LINE) : NULL,
                                                 mem_strdup(call->args.idempotency_key),
                                                 source ? mem_strdup(source->name) : NULL};
    call->creation = job_info(creation)->id;
    job_await(job, creation);
}

void instances_abandon(struct job *job UNUSED, struct tool_call *call)
{
    struct job *creation = jobs_find(call->core->jobs, call->creation);
    if (creation)
        job_cancel(creation, "the agent that asked for it has cancelled");
}

/* Until a new server has heard from a host, a status is only what was last known of it. */
static void reach_host(struct job *job, struct tool_call *call)
{
    const char *name = text_or(call->args.from_instance, call->instance);
    const struct branch *branch = branch_by_name(call->core, name, NULL);
    if (instance_is_held_by(branch, call->request.session))
        power_reach(job, branch->engine);
}

static void create(struct job *job, struct tool_call *call)
{
    if (TOOL_ONE_OF(job, call, template, from_instance))
        instances_create(job, call);
}

static void report_instance(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    if (branch) {
        tool_add(call, describe_instance(branch));
        tool_add(call, instances_abilities(call, branch->parent, false, NULL));
    }
}

static void report_creation(struct job *job, struct tool_call *call)
{
    const struct branch *branch = tool_branch(job, call);
    json_auto_t *listed = branch ? branch_describe(branch) : NULL;
    PARSED(branch_summary, summary, listed);
    tool_add(call, json_pack("{ss* so*}", "ip", summary.ipv4, "replayed",
                             call->creation ? NULL : json_true()));
}

static void list_instances(struct job *job UNUSED, struct tool_call *call)
{
    json_t *list = json_array();
    for (size_t i = 0; i < call->core->branch_count; i++) {
        struct branch *branch = call->core->branches[i];
        const struct mcp_instance *record = instance_of(branch);
        bool own = instance_is_held_by(branch, call->request.session);
        instance_refresh(branch);
        if (!record->version || (record->kept && !own))
            continue;
        json_t *tasks = json_array(), *entry = describe_instance(branch);
        EACH_TASK (task, branch)
            if (!task->foreground)
                json_array_append_new(tasks, tool_describe_task(branch, task));
        bool held = !own && record->session;
        const char *standing = held                                  ? "held"
                               : !own                                ? "orphaned"
                               : branch->activity == STATUS_CREATING ? "creating"
                                                                     : "ready";
        json_object_update_new(entry, json_pack("{ss ss so sb ss* so}", "state", standing, "status",
                                                branch_status_name(branch), "created",
                                                tool_time(branch->created), "kept", record->kept,
                                                "held_by_client", held ? record->client : NULL,
                                                "tasks", tasks));
        json_array_append_new(list, entry);
    }
    tool_add(call, json_pack("{so}", "instances", list));
}

static void start(struct job *job, struct tool_call *call)
{
    struct branch *branch = tool_branch(job, call);
    if (!branch || !is_approved(call, branch->parent, job_error(job)))
        return;
    tool_add(call,
             json_pack("{ss sb so}", "instance", branch->name, "already",
                       branch_status(branch) == STATUS_RUNNING, "tasks", task_ids(branch, false)));
    if (branch_is_paused(branch))
        tool_await_usable(job, call); /* which says why not */
    else
        job_await(job, power_when_usable(branch, true));
}

static void cancel_tasks(struct job *job, struct tool_call *call)
{
    struct branch *branch = tool_branch(job, call);
    if (!branch)
        return;
    if (branch_is_paused(branch)) { /* or a stop and a start would undo that */
        tool_await_usable(job, call);
        return;
    }
    json_t *running = task_ids(branch, true);
    tool_add(call, json_pack("{ss sb so}", "instance", branch->name, "already",
                             branch_is_stopped(branch), "cancelled_tasks", running));
    if (json_array_size(running) && !call->args.force) {
        error_set(job_error(job), "Wait for it, cancel it, or set force.", "the task %s is running",
                  json_string_value(json_array_get(running, 0)));
        return;
    }
    EACH_TASK (task, branch)
        if (mcp_task_is_running(branch, task))
            mcp_task_cancel(branch, task);
    tool_set_deadline(job, call, CANCEL_SECONDS);
}

static void stop_branch(struct job *job, struct branch *branch)
{
    if (branch_is_paused(branch))
        error_set(job_error(job), "Only the user can resume it.", "%s is paused", branch->name);
    else
        power_stop(job, branch, false);
}

SUBROUTINE(stop_steps, struct branch, .steps = {{NULL, stop_branch}});

static void stop(struct job *job, struct tool_call *call)
{
    struct branch *branch = tool_branch(job, call);
    json_auto_t *running = branch ? task_ids(branch, true) : NULL;
    if (!branch || (json_array_size(running) && tool_wait_more(job, call)))
        return;
    branch_preempt(branch, JOB_BACKGROUND, "the branch is being stopped");
    struct job *own = branch_job(branch, "stop");
    stop_steps(own, branch);
    job_await(job, own);
}

static void keep(struct job *job, struct tool_call *call)
{
    struct branch *branch = tool_branch(job, call);
    if (branch)
        instance_of(branch)->kept = true;
    if (branch && instance_save(branch, job_error(job)))
        tool_add(call, json_pack("{ss}", "instance", branch->name));
}

static void adopt(struct job *job, struct tool_call *call)
{
    mem_replace(&call->instance, call->args.instance);
    struct branch *branch = branch_by_name(call->core, call->instance, NULL);
    if (!instance_is_one(branch))
        tool_branch(job, call); /* which says why not */
    else if (take_over(call, branch, call->args.force, job_error(job)))
        tool_add(call, json_pack("{so}", "tasks", task_ids(branch, false)));
}

/* Never forced: its work and files are kept for the user, as when they destroy it. */
static void destroy(struct job *job, struct tool_call *call)
{
    mem_replace(&call->instance, call->args.instance);
    bool gone =
        text_starts(call->instance, "mcp-") && !branch_by_name(call->core, call->instance, NULL);
    struct branch *branch = gone ? NULL : tool_branch(job, call);
    tool_add(call, json_pack("{ss sb}", "instance", call->instance, "already", gone));
    if (branch && instance_of(branch)->kept)
        error_set(job_error(job), NULL, "%s was handed to the user for good", call->instance);
    else if (branch)
        job_await(job, destroy_branch(branch, 0));
}

ROUTINE(run_list_templates, struct tool_call, .steps = {{NULL, list_templates}},
        .free_state = tool_free);
ROUTINE(run_create_instance, struct tool_call,
        .steps = {{NULL, reach_host},
                  {"Making the instance", create},
                  {NULL, report_instance},
                  {NULL, report_creation}},
        .undo = {{NULL, instances_abandon}}, .free_state = tool_free);
ROUTINE(run_list_instances, struct tool_call, .steps = {{NULL, list_instances}},
        .free_state = tool_free);
ROUTINE(run_start_instance, struct tool_call,
        .steps = {{NULL, tool_named_instance}, {NULL, reach_host}, {"Starting", start}},
        .free_state = tool_free);
ROUTINE(run_stop_instance, struct tool_call,
        .steps = {{NULL, tool_named_instance},
                  {NULL, reach_host},
                  {NULL, cancel_tasks},
                  {"Stopping", stop}},
        .free_state = tool_free);
ROUTINE(run_keep_instance, struct tool_call, .steps = {{NULL, tool_named_instance}, {NULL, keep}},
        .free_state = tool_free);
ROUTINE(run_adopt_instance, struct tool_call, .steps = {{NULL, adopt}, {NULL, report_instance}},
        .free_state = tool_free);
ROUTINE(run_destroy_instance, struct tool_call, .steps = {{"Destroying", destroy}},
        .free_state = tool_free);

const struct tool instance_tools[] = {{"list_templates", run_list_templates},
                                      {"create_instance", run_create_instance},
                                      {"list_instances", run_list_instances},
                                      {"start_instance", run_start_instance},
                                      {"stop_instance", run_stop_instance},
                                      {"keep_instance", run_keep_instance},
                                      {"adopt_instance", run_adopt_instance},
                                      {"destroy_instance", run_destroy_instance},
                                      {0}};
