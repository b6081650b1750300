/* Operations on hosts. */
#include "server/operations.h"

#include "base/config.h"
#include "base/job_sleep.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/power.h"
#include "engine/hosts.h"
#include "server/purge.h"
#include "server/state.h"
#include "template/image.h"

enum { LOOK_MS = 20, MOST_LOOKS = 100 };

struct change {
    struct server *server;
    char *name;
    json_t *args;
    struct engine *engine;
    int looks;
};

static void free_change(void *state)
{
    struct change *change = state;
    free(change->name);
    json_decref(change->args);
}

static void start(struct request *request, const char *verb, const struct routine *routine)
{
    const char *name = record_text(request->args, "name");
    AUTO_FREE char *queue = name ? core_host_queue(name) : NULL;
    AUTO_FREE char *title = verb ? mem_printf("%s host %s", verb, name) : NULL;
    struct job *job = job_new(request->server->core.jobs, queue, NULL, title);
    *(struct change *)job_call(job, routine) =
        (struct change){request->server, mem_strdup(name), json_incref(request->args)};
    request_follow(request, job);
}

static void try_hosts(struct job *job UNUSED, void *state)
{
    const struct change *change = state;
    const struct core *core = &change->server->core;
    for (size_t i = 1; i < core->engine_count; i++) {
        hosts_use_agent(core->engines[i], json_object_get(change->args, "agent"));
        power_reach(NULL, core->engines[i]);
    }
}

/* Gives attempts that are under way a moment, but does not wait for a dead host. */
static void list_hosts(struct job *job, void *state)
{
    struct change *change = state;
    const struct core *core = &change->server->core;
    for (size_t i = 1; i < core->engine_count; i++) {
        if (core->engines[i]->ops->obstacle(core->engines[i], NULL).passing &&
            change->looks++ < MOST_LOOKS) {
            job_sleep(job, LOOK_MS);
            job_repeat(job);
            return;
        }
    }
    job_result(job, "hosts", state_describe_hosts(change->server));
}

static void op_list(struct request *request)
{
    static const struct step steps[] = {{NULL, try_hosts}, {NULL, list_hosts}, {0}};
    static const struct routine routine = {sizeof(struct change), steps, .free_state = free_change};
    start(request, NULL, &routine);
}

static void enrol(struct job *job, void *state)
{
    struct change *change = state;
    struct core *core = &change->server->core;
    AUTO_STRV struct strv names = {0};
    hosts_names(core->paths, &names);
    if (strv_contains(&names, change->name) && !record_bool(change->args, "replace"))
        error_set(job_error(job), "--replace changes how it is reached, and keeps its branches.",
                  "a host named %s already exists", change->name);
    else
        hosts_enrol(job, core->paths, change->name, change->args);
}

static void open_host(struct job *job, void *state)
{
    struct change *change = state;
    struct core *core = &change->server->core;
    change->engine = core_engine(core, change->name, NULL);
    if (change->engine
            ? hosts_reload(change->engine, job_error(job))
            : (change->engine = core_add_host(core, change->name, job_error(job))) != NULL)
        power_reach(job, change->engine);
}

static void describe_host(struct job *job, void *state)
{
    const struct change *change = state;
    job_result(job, "host", state_describe_host(change->server, change->engine));
}

static void op_add(struct request *request)
{
    static const struct step steps[] = {
        {NULL, enrol}, {NULL, open_host}, {NULL, describe_host}, {0}};
    static const struct routine routine = {sizeof(struct change), steps, .free_state = free_change};
    const char *name = record_text_or(request->args, "name", "");
    if (!branch_check_name(name, NULL))
        error_set(&request->error, "Use letters, digits and hyphens, such as big-box.",
                  "\"%.80s\" is not a valid host name", name);
    else if (text_equal(name, request->server->core.local->host))
        error_set(&request->error, "Choose another name.", "%s is this machine", name);
    else
        start(request, "add", &routine);
}

static bool check_unused(struct change *change, struct error *error)
{
    struct core *core = &change->server->core;
    if (!(change->engine = core_engine(core, change->name, error)))
        return false;
    if (change->engine == core->local)
        return error_set(error, NULL, "%s is this machine, and cannot be removed", change->name);
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < core->branch_count; i++)
        if (core->branches[i]->engine == change->engine)
            strv_add(&names, core->branches[i]->name);
    AUTO_FREE char *list = strv_join(&names, ", ");
    if (names.count)
        return error_set(error, "Destroy them first.", "%s still has branches: %s", change->name,
                         list);
    return !core->unreadable_ids.count || record_bool(change->args, "force") ||
           error_set(error, "`coppice doctor` names them. --force removes the host all the same.",
                     "branches whose records cannot be read may be on %s", change->name);
}

static void reach_unless_forced(struct job *job, void *state)
{
    struct change *change = state;
    struct core *core = &change->server->core;
    bool force = record_bool(change->args, "force");
    if (!check_unused(change, job_error(job)))
        return;
    if (!force && (image_any_saved(site_on(core, change->engine, false)) ||
                   image_any_saved(site_on(core, change->engine, true))))
        error_set(job_error(job), "--force removes them with it.",
                  "%s has saved branches as templates, which no build could bring back",
                  change->name);
    else if (!force)
        power_reach(job, change->engine);
}

static bool empty_trash(struct job *job, struct core *core, const struct engine *engine)
{
    for (size_t i = core->trash_count; i-- > 0;) {
        if (core->trash[i]->engine != engine)
            continue;
        job_note(job, "%s was in the trash there, and can no longer be restored",
                 core->trash[i]->name);
        if (!purge_branch(core->trash[i], job_error(job)))
            return false;
    }
    return true;
}

static void clear_host(struct job *job, void *state)
{
    struct change *change = state;
    struct engine *engine = change->engine;
    const struct strv nothing = {0};
    struct obstacle obstacle = engine->ops->obstacle(engine, NULL);
    if (!check_unused(change, job_error(job)) || !empty_trash(job, &change->server->core, engine))
        return;
    if (obstacle.reason || obstacle.passing) {
        job_note(job, "%s is out of reach, so its templates stay there", change->name);
        return;
    }
    engine->ops->collect(engine, job, &nothing, &nothing);
    engine->ops->leave(engine, job);
}

static void forget_host(struct job *job, void *state)
{
    struct change *change = state;
    struct core *core = &change->server->core;
    AUTO_FREE char *queue = core_host_queue(change->name);
    job_commit(job);
    if (!check_unused(change, job_error(job)) || !empty_trash(job, core, change->engine))
        return;
    jobs_cancel(core->jobs, queue, job, "the host was removed");
    core_drop_host(core, change->engine);
    hosts_forget(core->paths, change->name, job_error(job));
    AUTO_YAML struct yaml_tree *config = config_load_or_log(core->paths);
    const struct yaml_node *usual = config_get(config, "default-host");
    if (usual && text_equal(usual->text, change->name))
        job_note(job, "config.yaml still names %s as default-host", change->name);
}

static void op_remove(struct request *request)
{
    static const struct step steps[] = {{NULL, reach_unless_forced},
                                        {"Removing its templates", clear_host},
                                        {NULL, forget_host},
                                        {0}};
    static const struct routine routine = {sizeof(struct change), steps, .free_state = free_change};
    if (core_engine(&request->server->core, record_text_or(request->args, "name", ""),
                    &request->error))
        start(request, "remove", &routine);
}

const struct operation host_operations[] = {
    {"host.list", op_list}, {"host.add", op_add}, {"host.remove", op_remove}, {0}};
