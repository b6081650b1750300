/* Adding, listing and removing hosts. The engines do the rest. */
#include "base/config.h"
#include "base/job_sleep.h"
#include "base/text.h"
#include "branch/power.h"
#include "engine/hosts.h"
#include "engine/messages.h"
#include "lifecycle/purge.h"
#include "template/image.h"

enum { POLL_MS = 20, MOST_POLLS = 100 };

struct host_change {
    struct core *core;
    struct host_request args;
    struct engine *engine;
    int polls;
};

static void start(struct request *request, const char *verb,
                  struct host_change *(*steps)(struct job *, struct host_change))
{
    struct host_change change = {request->core, host_request_read(request->args)};
    AUTO_FREE char *queue = change.args.name ? core_host_queue(change.args.name) : NULL;
    AUTO_FREE char *title = verb ? mem_printf("%s host %s", verb, change.args.name) : NULL;
    struct job *job = job_new(request->core->jobs, queue, NULL, title);
    steps(job, change);
    request_follow(request, job);
}

static json_t *describe_one(const struct core *core, struct engine *engine)
{
    struct host_summary summary = {engine->host, "embedded", HOST_ONLINE};
    for (size_t i = 0; i < core->branch_count; i++)
        summary.branches += core->branches[i]->engine == engine && !core->branches[i]->internal;
    json_t *host = host_summary_write_all(&summary);
    if (engine->can.remote)
        engine->ops->describe(engine, NULL, host);
    return host;
}

static json_t *describe_all(const struct core *core)
{
    json_t *hosts = json_array();
    for (size_t i = 0; i < core->engine_count; i++)
        json_array_append_new(hosts, describe_one(core, core->engines[i]));
    return hosts;
}

static void try_hosts(struct job *job UNUSED, struct host_change *change)
{
    const struct core *core = change->core;
    for (size_t i = 1; i < core->engine_count; i++) {
        hosts_use_agent(core->engines[i], change->args.agent);
        power_reach(NULL, core->engines[i]);
    }
}

/* Waits briefly for hosts that are connecting, but not for a dead one. */
static void list_hosts(struct job *job, struct host_change *change)
{
    const struct core *core = change->core;
    for (size_t i = 1; i < core->engine_count; i++) {
        if (core->engines[i]->ops->obstacle(core->engines[i], NULL).passing &&
            change->polls++ < MOST_POLLS) {
            job_sleep(job, POLL_MS);
            job_repeat(job);
            return;
        }
    }
    job_result(job, "hosts", describe_all(change->core));
}

ROUTINE(list_steps, struct host_change, .steps = {{NULL, try_hosts}, {NULL, list_hosts}},
        .owns = {STRUCT(args, host_request)});

static void list(struct request *request)
{
    start(request, NULL, list_steps);
}

static void enrol(struct job *job, struct host_change *change)
{
    struct core *core = change->core;
    AUTO_STRV struct strv names = {0};
    hosts_names(core->paths, &names);
    if (strv_contains(&names, change->args.name) && !change->args.replace)
        error_set(job_error(job), "--replace changes how it is reached, and keeps its branches.",
                  "a host named %s already exists", change->args.name);
    else
        hosts_enrol(job, core->paths, change->args.name, change->args.whole);
}

static void open_host(struct job *job, struct host_change *change)
{
    struct core *core = change->core;
    change->engine = core_engine(core, change->args.name, NULL);
    if (change->engine
            ? hosts_reload(change->engine, job_error(job))
            : (change->engine = core_add_host(core, change->args.name, job_error(job))) != NULL)
        power_reach(job, change->engine);
}

static void describe_host(struct job *job, struct host_change *change)
{
    job_result(job, "host", describe_one(change->core, change->engine));
}

ROUTINE(add_steps, struct host_change,
        .steps = {{NULL, enrol}, {NULL, open_host}, {NULL, describe_host}},
        .owns = {STRUCT(args, host_request)});

static void add(struct request *request)
{
    PARSED(host_request, args, request->args);
    const char *name = text_or(args.name, "");
    if (!branch_check_name(name, NULL))
        error_set(&request->error, "Use letters, digits and hyphens, such as big-box.",
                  "\"%.80s\" is not a valid host name", name);
    else if (text_equal(name, request->core->local->host))
        error_set(&request->error, "Choose another name.", "%s is this machine", name);
    else
        start(request, "add", add_steps);
}

static bool check_unused(struct host_change *change, struct error *error)
{
    struct core *core = change->core;
    if (!(change->engine = core_engine(core, change->args.name, error)))
        return false;
    if (!change->engine->can.remote)
        return error_set(error, NULL, "%s is this machine, and cannot be removed",
                         change->args.name);
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < core->branch_count; i++)
        if (core->branches[i]->engine == change->engine)
            strv_add(&names, core->branches[i]->name);
    AUTO_FREE char *joined = strv_join(&names, ", ");
    if (names.count)
        return error_set(error, "Destroy them first.", "%s still has branches: %s",
                         change->args.name, joined);
    return !core->unreadable_ids.count || change->args.force ||
           error_set(error, "`coppice doctor` names them. --force removes the host all the same.",
                     "branches whose records cannot be read may be on %s", change->args.name);
}

static void reach_unless_forced(struct job *job, struct host_change *change)
{
    struct core *core = change->core;
    bool force = change->args.force;
    if (!check_unused(change, job_error(job)))
        return;
    if (!force && (image_any_saved(platform_on(core, change->engine, false)) ||
                   image_any_saved(platform_on(core, change->engine, true))))
        error_set(job_error(job), "--force removes them with it.",
                  "%s has saved branches as templates, which no build could bring back",
                  change->args.name);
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

static void clear_host(struct job *job, struct host_change *change)
{
    struct engine *engine = change->engine;
    const struct strv nothing = {0};
    struct obstacle obstacle = engine->ops->obstacle(engine, NULL);
    if (!check_unused(change, job_error(job)) || !empty_trash(job, change->core, engine))
        return;
    if (obstacle.reason || obstacle.passing) {
        job_note(job, "%s is out of reach, so its templates stay there", change->args.name);
        return;
    }
    engine->ops->collect(engine, job, &nothing, &nothing);
    engine->ops->leave(engine, job);
}

static void forget_host(struct job *job, struct host_change *change)
{
    struct core *core = change->core;
    AUTO_FREE char *queue = core_host_queue(change->args.name);
    job_commit(job);
    if (!check_unused(change, job_error(job)) || !empty_trash(job, core, change->engine))
        return;
    jobs_cancel(core->jobs, queue, job, "the host was removed");
    core_drop_host(core, change->engine);
    hosts_forget(core->paths, change->args.name, job_error(job));
    const struct yaml_node *usual = config_read_or_log(core->paths, "default-host");
    if (usual && text_equal(usual->text, change->args.name))
        job_note(job, "config.yaml still names %s as default-host", change->args.name);
}

ROUTINE(remove_host_steps, struct host_change,
        .steps = {{NULL, reach_unless_forced},
                  {"Removing its templates", clear_host},
                  {NULL, forget_host}},
        .owns = {STRUCT(args, host_request)});

static void remove_host(struct request *request)
{
    PARSED(host_request, args, request->args);
    if (core_engine(request->core, text_or(args.name, ""), &request->error))
        start(request, "remove", remove_host_steps);
}

/* A copy does not inherit --target: it goes wherever its source's files are. */
static bool choose_member(struct branch *branch, const struct create_request *args,
                          const struct recipe *recipe UNUSED, struct error *error)
{
    mem_replace(power_member(branch), args->target);
    return !args->target || branch->engine->can.clusters ||
           error_set(error, "Name one with --host.", "--target is for a host that is a cluster");
}

static void describe(struct core *core, json_t *state)
{
    json_object_set_new(state, "hosts", describe_all(core));
}

const struct feature host_feature = {
    REQUESTS({"host.list", list}, {"host.add", add}, {"host.remove", remove_host}),
    CONFIG_KEYS({"default-host"}, {"vm"}),
    SETTINGS(&member_setting),
    .branch_configure = choose_member,
    .describe = describe,
};
