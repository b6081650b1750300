/* The tools for templates and instances. */
#include "server/mcp/tools.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "broker/egress.h"
#include "mcp/delegate.h"
#include "mcp/instance.h"
#include "review/adopt.h"
#include "review/sync.h"
#include "server/create.h"
#include "server/destroy.h"
#include "server/offshoot.h"
#include "template/library.h"

#include <ctype.h>

enum { CANCEL_SECONDS = 10, NAME_STEM = 30 };

static json_t *describe_tools(const struct recipe *recipe)
{
    AUTO_STRV struct strv tools = {0};
    for (size_t i = 0; i < recipe->installs.count; i++)
        if (!strv_contains(&tools, recipe->installs.items[i].definition->name))
            strv_add(&tools, recipe->installs.items[i].definition->name);
    json_t *agents = json_array();
    for (size_t i = 0; delegate_at(i); i++)
        if (strv_contains(&tools, delegate_at(i)->tool))
            json_array_append_new(agents, json_pack("{ss}", "agent", delegate_at(i)->name));
    const char *usual = record_text(json_array_get(agents, 0), "agent");
    return json_pack("{so sb ss* so}", "tools", record_pack_list(strv_list(&tools)),
                     "supports_delegate", usual != NULL, "default_delegate_agent", usual,
                     "delegate_agents", agents);
}

/* Where the session began, if the user shares that checkout; else NULL. */
static char *shared_folder(const struct use *use)
{
    return use->policy.checkout ? record_unpack_bytes(json_object_get(use->request, "folder"))
                                : NULL;
}

static bool is_approved(const struct use *use, const char *template, struct error *error)
{
    return strv_contains(&use->policy.templates, template) ||
           error_set(error, "list_templates shows those that are. " MCP_HOW_TO_APPROVE,
                     "the template \"%.80s\" is not approved for agents", template);
}

void instances_check_approval(struct job *job, void *state)
{
    const struct branch *branch = use_branch(job, state);
    if (branch)
        is_approved(state, branch->parent, job_error(job));
}

/* The calling agent can write to its project, so a definition from there is never approved. */
static json_t *describe_template(const struct use *use, const char *name, json_t **abilities,
                                 struct error *error)
{
    AUTO_FREE char *folder = shared_folder(use);
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    struct core *core = &use->server->core;
    library_read(core->paths, folder, &catalog);
    if (recipe_find(&recipe, &catalog, name, NULL, error) && recipe.from_project)
        error_set(error, "Agents get only the user's own templates.",
                  "%s is defined or changed by the project", name);
    *abilities = describe_tools(&recipe);
    json_auto_t *kind = json_pack("{sb}", "vm", recipe.type == TEMPLATE_VM);
    struct site site = error->message ? (struct site){0} : site_choose(core, kind, error);
    return site.engine ? library_describe_one(site, &catalog, recipe.definition) : NULL;
}

json_t *instances_abilities(const struct use *use, const char *template, bool to_use,
                            struct error *error)
{
    AUTO_ERROR struct error ignored = {0};
    if (to_use && !is_approved(use, template, error))
        return NULL;
    json_auto_t *abilities = NULL;
    json_auto_t *about = describe_template(use, template, &abilities, to_use ? error : &ignored);
    AUTO_FREE char *remedy = mem_printf("Ask the user to run `coppice build %s`.", template);
    if (to_use && about && !record_bool(about, "built"))
        error_set(error, remedy, "%s is not built", template);
    return to_use && error->message ? NULL : json_incref(abilities);
}

static void list_templates(struct job *job UNUSED, void *state)
{
    struct use *use = state;
    json_t *list = json_array();
    AUTO_BUF struct buf note = {0};
    for (const char *const *name = strv_list(&use->policy.templates); *name; name++) {
        AUTO_ERROR struct error error = {0};
        json_auto_t *entry = NULL;
        json_auto_t *about = describe_template(use, *name, &entry, &error);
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
    if (!use->policy.templates.count)
        buf_add_text(&note, "No template is approved. " MCP_HOW_TO_APPROVE);
    buf_trim_end(&note);
    use_add(use, json_pack("{so si si ss*}", "templates", list, "max_instances",
                           (int)use->policy.max_instances, "max_concurrent_tasks",
                           (int)use->policy.max_tasks, "note", note.data));
}

static json_t *describe_instance(const struct branch *branch)
{
    const json_t *record = instance_record(branch);
    AUTO_FREE char *workdir =
        text_safe(branch->workdir ? branch->workdir : GUEST_HOME, TEXT_ONE_LINE);
    return json_pack("{ss ss ss* ss* ss}", "instance", branch->name, "template", branch->parent,
                     "purpose", record_text(record, "purpose"), "forked_from",
                     record_text(record, "forked_from"), "workdir", workdir);
}

static json_t *errand_ids(const struct branch *branch, bool only_running)
{
    json_t *ids = json_array();
    size_t i;
    const json_t *errand;
    json_array_foreach (errand_list(branch), i, errand)
        if (only_running ? errand_is_running(branch, errand) : !record_bool(errand, "foreground"))
            json_array_append(ids, json_object_get(errand, "id"));
    return ids;
}

static bool has_room(const struct use *use, struct error *error)
{
    const struct core *core = &use->server->core;
    long count = 0;
    for (size_t i = 0; i < core->branch_count; i++)
        count += instance_record(core->branches[i]) && !instance_is_released(core->branches[i]);
    return count < use->policy.max_instances ||
           error_set(error, "Destroy one that is no longer needed; list_instances shows them all.",
                     "the limit of %ld instances is reached", use->policy.max_instances);
}

static char *make_name(const struct use *use, const char *template)
{
    const char *hint = record_text(use->args, "name_hint");
    AUTO_FREE char *stem =
        mem_printf("%.*s", NAME_STEM, template + (text_starts(template, "tpl-") ? 4 : 0));
    for (char *c = stem; *c; c++)
        *c = isascii(*c) && isalnum((unsigned char)*c) ? *c : '-';
    for (;;) {
        AUTO_FREE char *random = record_new_id();
        char *name = mem_printf("mcp-%s%s%s-%.4s", stem, hint ? "-" : "", hint ? hint : "", random);
        if (!branch_by_name(&use->server->core, name, NULL))
            return name;
        free(name);
    }
}

static bool take_over(struct use *use, struct branch *branch, bool force, struct error *error)
{
    json_t *record = instance_record(branch);
    instance_refresh(branch);
    if (instance_is_held_by(branch, use->session))
        return true;
    if (record_bool(record, "kept"))
        return error_set(error, NULL, "%s was handed to the user for good", branch->name);
    if (record_text(record, "session") && !force)
        return error_set(error, "If that one is stuck, use adopt_instance with force.",
                         "%s is held by a session that is still running", branch->name);
    json_object_update_new(record, json_pack("{ss ss?}", "session", use->session, "client",
                                             record_text(use->request, "client")));
    return instance_save(branch, error);
}

struct branch *instances_find_by_key(const struct use *use)
{
    const struct core *core = &use->server->core;
    const char *key = record_text(use->args, "idempotency_key");
    for (size_t i = 0; key && i < core->branch_count; i++)
        if (text_equal(record_text(instance_record(core->branches[i]), "key"), key))
            return core->branches[i];
    return NULL;
}

static void replay(struct job *job, struct use *use, struct branch *made)
{
    const char *source = record_text(use->args, "from_instance");
    if (!text_equal(record_text(instance_record(made), "forked_from"), source) ||
        (!source && !text_equal(made->parent, record_text(use->args, "template"))))
        error_set(job_error(job), "Use a new key.",
                  "that idempotency_key made %s from another source", made->name);
    else if (take_over(use, made, false, job_error(job)))
        mem_replace(&use->instance, made->name);
    if (made->activity == ACTIVITY_CREATING && !job_error(job)->message)
        branch_await(made, job, BRANCH_USABLE);
}

static struct branch *find_source(struct job *job, struct use *use)
{
    mem_replace(&use->instance, record_text(use->args, "from_instance"));
    struct branch *source = use_branch(job, use);
    if (source && !branch_is_stopped(source))
        error_set(job_error(job), "Stop it with stop_instance first.", "%s is %s, not stopped",
                  source->name, branch_status(source));
    return job_error(job)->message ? NULL : source;
}

void instances_create(struct job *job, struct use *use)
{
    struct core *core = &use->server->core;
    struct error *error = job_error(job);
    if (instances_find_by_key(use)) {
        replay(job, use, instances_find_by_key(use));
        return;
    }
    const char *template = record_text(use->args, "template");
    struct branch *source = template ? NULL : find_source(job, use);
    json_auto_t *abilities = template ? instances_abilities(use, template, true, error) : NULL;
    if (!(abilities || (source && is_approved(use, source->parent, error))) ||
        !has_room(use, error))
        return;
    free(use->instance);
    use->instance = make_name(use, source ? source->parent : template);
    AUTO_FREE char *folder = shared_folder(use);
    json_auto_t *args = json_pack("{ss sb ss? so}", "name", use->instance, "gui", false, "from",
                                  template, "folder", record_pack_bytes(folder));
    struct job *creation =
        source ? offshoot_create(source, args, error) : create_branch(core, args, error);
    if (!creation)
        return;
    struct branch *branch = branch_by_name(core, use->instance, NULL);
    if (source)
        egress_forget_grants(branch);
    else
        adopt_clones(creation, branch, args);
    const char *given = record_text(use->args, "purpose");
    AUTO_FREE char *purpose = given ? text_safe(given, TEXT_ONE_LINE) : NULL;
    instance_claim(branch, json_pack("{ss ss? ss* ss* ss*}", "session", use->session, "client",
                                     record_text(use->request, "client"), "purpose", purpose, "key",
                                     record_text(use->args, "idempotency_key"), "forked_from",
                                     source ? source->name : NULL));
    use->creation = job_info(creation)->id;
    job_await(job, creation);
}

static void abandon(struct job *job UNUSED, void *state)
{
    const struct use *use = state;
    struct job *creation = jobs_find(use->server->core.jobs, use->creation);
    if (creation)
        job_cancel(creation, "the agent that asked for it has cancelled");
}

const struct step instances_undo[] = {{NULL, abandon}, {0}};

/* Until a new server has heard from a host, a status is only what was last known of it. */
static void learn_status(struct job *job, void *state)
{
    const struct use *use = state;
    const char *name = record_text_or(use->args, "from_instance", use->instance);
    const struct branch *branch = branch_by_name(&use->server->core, name, NULL);
    if (instance_is_held_by(branch, use->session))
        power_reach(job, branch->engine);
}

static void create(struct job *job, void *state)
{
    if (use_is_one_of(job, state, "template", "from_instance"))
        instances_create(job, state);
}

static void report_instance(struct job *job, void *state)
{
    struct use *use = state;
    const struct branch *branch = use_branch(job, use);
    if (branch) {
        use_add(use, describe_instance(branch));
        use_add(use, instances_abilities(use, branch->parent, false, NULL));
    }
}

static void report_creation(struct job *job, void *state)
{
    struct use *use = state;
    const struct branch *branch = use_branch(job, use);
    json_auto_t *listed = branch ? branch_describe(branch) : NULL;
    use_add(use, json_pack("{ss* so*}", "ip", record_text(listed, "ipv4"), "replayed",
                           use->creation ? NULL : json_true()));
}

static void list_instances(struct job *job UNUSED, void *state)
{
    struct use *use = state;
    json_t *list = json_array();
    for (size_t i = 0; i < use->server->core.branch_count; i++) {
        struct branch *branch = use->server->core.branches[i];
        const json_t *record = instance_record(branch);
        bool own = instance_is_held_by(branch, use->session);
        instance_refresh(branch);
        if (!record || (record_bool(record, "kept") && !own))
            continue;
        json_t *tasks = json_array(), *entry = describe_instance(branch);
        size_t k;
        const json_t *errand;
        json_array_foreach (errand_list(branch), k, errand)
            if (!record_bool(errand, "foreground"))
                json_array_append_new(tasks, use_describe_errand(use, branch, errand));
        bool held = !own && record_text(record, "session");
        const char *standing = held                                    ? "held"
                               : !own                                  ? "orphaned"
                               : branch->activity == ACTIVITY_CREATING ? "creating"
                                                                       : "ready";
        json_object_update_new(
            entry, json_pack("{ss ss so sb ss* so}", "state", standing, "status",
                             branch_status(branch), "created", use_time(branch->created), "kept",
                             record_bool(record, "kept"), "held_by_client",
                             held ? record_text(record, "client") : NULL, "tasks", tasks));
        json_array_append_new(list, entry);
    }
    use_add(use, json_pack("{so}", "instances", list));
}

static void start(struct job *job, void *state)
{
    struct use *use = state;
    struct branch *branch = use_branch(job, use);
    if (!branch || !is_approved(use, branch->parent, job_error(job)))
        return;
    use_add(use, json_pack("{ss sb so}", "instance", branch->name, "already",
                           text_equal(branch_status(branch), "running"), "tasks",
                           errand_ids(branch, false)));
    if (branch_is_paused(branch))
        use_await_usable(job, use); /* which says why not */
    else
        job_await(job, operation_when_usable(branch, true));
}

static void cancel_errands(struct job *job, void *state)
{
    struct use *use = state;
    struct branch *branch = use_branch(job, use);
    if (!branch)
        return;
    if (branch_is_paused(branch)) { /* or a stop and a start would undo that */
        use_await_usable(job, use);
        return;
    }
    use->watched = errand_ids(branch, true);
    use_add(use, json_pack("{ss sb sO}", "instance", branch->name, "already",
                           branch_is_stopped(branch), "cancelled_tasks", use->watched));
    if (json_array_size(use->watched) && !record_bool(use->args, "force")) {
        error_set(job_error(job), "Wait for it, cancel it, or set force.", "the task %s is running",
                  json_string_value(json_array_get(use->watched, 0)));
        return;
    }
    for (size_t i = 0; i < json_array_size(use->watched); i++)
        errand_cancel(use->errands, branch,
                      errand_find(branch, json_string_value(json_array_get(use->watched, i))));
    use_set_deadline(job, use, CANCEL_SECONDS);
}

static void stop_branch(struct job *job, void *state)
{
    struct branch *branch = *(struct branch **)state;
    if (branch_is_paused(branch))
        error_set(job_error(job), "Only the user can resume it.", "%s is paused", branch->name);
    else
        power_stop(job, branch, false);
}

static void stop(struct job *job, void *state)
{
    static const struct step steps[] = {{NULL, stop_branch}, {0}};
    static const struct routine routine = {sizeof(struct branch *), steps};
    struct branch *branch = use_branch(job, state);
    json_auto_t *running = errand_ids(branch, true);
    if (!branch || (json_array_size(running) && use_wait_more(job, state)))
        return;
    sync_interrupt(branch, SYNC_BACKGROUND, "the branch is being stopped");
    struct job *own = branch_job(branch, "stop");
    *(struct branch **)job_call(own, &routine) = branch;
    job_await(job, own);
}

static void keep(struct job *job, void *state)
{
    struct use *use = state;
    struct branch *branch = use_branch(job, use);
    json_object_set_new(instance_record(branch), "kept", json_true());
    if (branch && instance_save(branch, job_error(job)))
        use_add(use, json_pack("{ss}", "instance", branch->name));
}

static void adopt(struct job *job, void *state)
{
    struct use *use = state;
    mem_replace(&use->instance, record_text(use->args, "instance"));
    struct branch *branch = branch_by_name(&use->server->core, use->instance, NULL);
    if (!instance_record(branch))
        use_branch(job, use); /* which says why not */
    else if (take_over(use, branch, record_bool(use->args, "force"), job_error(job)))
        use_add(use, json_pack("{so}", "tasks", errand_ids(branch, false)));
}

/* Never forced: its work and files are kept for the user, as when they destroy it. */
static void destroy(struct job *job, void *state)
{
    struct use *use = state;
    mem_replace(&use->instance, record_text(use->args, "instance"));
    bool gone = text_starts(use->instance, "mcp-") &&
                !branch_by_name(&use->server->core, use->instance, NULL);
    struct branch *branch = gone ? NULL : use_branch(job, use);
    use_add(use, json_pack("{ss sb}", "instance", use->instance, "already", gone));
    if (record_bool(instance_record(branch), "kept"))
        error_set(job_error(job), NULL, "%s was handed to the user for good", use->instance);
    else if (branch)
        job_await(job, destroy_branch(branch, 0));
}

const struct tool instance_tools[] = {
    TOOL("list_templates", NULL, {NULL, list_templates}),
    TOOL("create_instance", instances_undo, {NULL, learn_status}, {"Making the instance", create},
         {NULL, report_instance}, {NULL, report_creation}),
    TOOL("list_instances", NULL, {NULL, list_instances}),
    TOOL("start_instance", NULL, {NULL, use_named_instance}, {NULL, learn_status},
         {"Starting", start}),
    TOOL("stop_instance", NULL, {NULL, use_named_instance}, {NULL, learn_status},
         {NULL, cancel_errands}, {"Stopping", stop}),
    TOOL("keep_instance", NULL, {NULL, use_named_instance}, {NULL, keep}),
    TOOL("adopt_instance", NULL, {NULL, adopt}, {NULL, report_instance}),
    TOOL("destroy_instance", NULL, {"Destroying", destroy}),
    {0},
};
