/* Listing, forwarding and granting ports. */
#include "access/listeners.h"
#include "access/messages.h"
#include "access/ports.h"
#include "base/record.h"
#include "server/feature.h"
#include "template/recipe.h"

extern const struct feature port_feature;

/* Asks branches what they listen on, and then acts. It is outside their queues, so they may go. */
struct port_scan {
    struct core *core;
    json_t *listeners; /* arrays, by branch id */
    void (*act)(struct job *job, struct port_scan *scan, struct branch *branch,
                const json_t *found);
    int port, host_port;
};

static struct ports *ports_of(const struct core *core)
{
    return feature_state(core, &port_feature);
}

static void ask_branches(struct job *job, struct port_scan *scan)
{
    EACH_MEMBER (id, found, scan->listeners) {
        const struct branch *branch = branch_by_id(scan->core, id);
        if (branch)
            listeners_ask(job, branch, found);
    }
}

static void act_on_branches(struct job *job, struct port_scan *scan)
{
    EACH_MEMBER (id, found, scan->listeners) {
        struct branch *branch = branch_by_id(scan->core, id);
        if (branch)
            scan->act(job, scan, branch, found);
        else if (scan->port)
            error_set(job_error(job), NULL, "the branch no longer exists");
    }
}

ROUTINE(start_scan_steps, struct port_scan,
        .steps = {{NULL, ask_branches}, {NULL, act_on_branches}}, .owns = {FIELD(listeners)});

/* Of the branch that the request names, or else of all. */
static void start_scan(struct request *request, const struct port_request *args,
                       struct port_scan scan)
{
    const struct core *core = request->core;
    bool named = scan.port || args->branch;
    const struct branch *only = named ? request_branch(request) : NULL;
    if (named && !only)
        return;
    scan.core = request->core;
    scan.listeners = json_object();
    EACH (branch, core->branches, core->branch_count)
        if (named ? *branch == only : !(*branch)->internal)
            json_object_set_new(scan.listeners, (*branch)->id, json_array());
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    job_result(job, "ports", json_array());
    start_scan_steps(job, scan);
    request_follow(request, job);
}

static void add_rows(struct job *job, struct port_scan *scan, struct branch *branch,
                     const json_t *found)
{
    ports_list(ports_of(scan->core), branch, found,
               json_object_get(job_info(job)->result, "ports"));
}

static void forward(struct job *job, struct port_scan *scan, struct branch *branch,
                    const json_t *found)
{
    const struct port_mapping *mapping =
        ports_forward(ports_of(scan->core), branch, scan->port, scan->host_port, job_error(job));
    if (!mapping)
        return;
    job_result(job, "host_port", json_integer(mapping->host_port));
    if (!branch_is_running(branch))
        job_note(job, "%s is stopped; the port opens when it starts", branch->name);
    else if (!listeners_find(found, scan->port))
        job_note(job, "nothing in %s listens on port %d yet", branch->name, scan->port);
}

static void grant(struct job *job, struct port_scan *scan, struct branch *branch,
                  const json_t *found)
{
    struct port_mapping *mapping = ports_grant(ports_of(scan->core), branch, scan->port,
                                               scan->host_port, found, job_error(job));
    if (mapping)
        port_mapping_await(mapping, job);
}

/* A `number` of 0 means `fallback`; if that is negative, the port is required. */
static bool read_port(struct request *request, int number, int fallback, int *port)
{
    *port = number ? number : fallback;
    return (number ? number > 0 && number <= PORT_MAX : fallback >= 0) ||
           error_set(&request->error, NULL, "a port is a number from 1 to %d", PORT_MAX);
}

static void list_ports(struct request *request)
{
    PARSED(port_request, args, request->args);
    start_scan(request, &args, (struct port_scan){.act = add_rows});
}

static void forward_port(struct request *request)
{
    PARSED(port_request, args, request->args);
    struct port_scan scan = {.act = forward};
    if (read_port(request, args.port, -1, &scan.port) &&
        read_port(request, args.host_port, 0, &scan.host_port))
        start_scan(request, &args, scan);
}

static void grant_port(struct request *request)
{
    PARSED(port_request, args, request->args);
    struct port_scan scan = {.act = grant};
    if (read_port(request, args.host_port, -1, &scan.host_port) &&
        read_port(request, args.port, scan.host_port, &scan.port))
        start_scan(request, &args, scan);
}

static void remove_mapping(struct request *request, bool is_grant)
{
    struct branch *branch = request_branch(request);
    PARSED(port_request, args, request->args);
    int number;
    if (branch && read_port(request, is_grant ? args.host_port : args.port, -1, &number) &&
        ports_remove(ports_of(request->core), branch, is_grant, number, &request->error))
        request_reply(request, NULL);
}

static void close_port(struct request *request)
{
    remove_mapping(request, false);
}

static void revoke_port(struct request *request)
{
    remove_mapping(request, true);
}

static bool open_ports(struct core *core, struct error *error UNUSED)
{
    ports_open(ports_of(core), core);
    return true;
}

static void tick(struct core *core)
{
    ports_update(ports_of(core), NULL);
}

static void close_ports(struct core *core)
{
    ports_close(ports_of(core));
}

static bool configure_branch(struct branch *branch, const struct create_request *args UNUSED,
                             const struct recipe *recipe, struct error *error UNUSED)
{
    if (recipe)
        ports_want(branch, &recipe->ports);
    return true;
}

static void on_branch_changed(struct branch *branch)
{
    ports_adopt(ports_of(branch->core), branch);
    ports_forward_wanted(ports_of(branch->core), branch);
    ports_update(ports_of(branch->core), branch);
}

static void on_branch_removed(struct branch *branch)
{
    ports_forget(ports_of(branch->core), branch);
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    ports_describe(ports_of(branch->core), branch, listing);
}

const struct feature port_feature = {
    REQUESTS({"port.list", list_ports, REQUEST_FOR_CLIENT},
             {"port.forward", forward_port, REQUEST_FOR_CLIENT}, {"port.close", close_port},
             {"port.grant", grant_port, REQUEST_FOR_CLIENT}, {"port.revoke", revoke_port}),
    SETTINGS(&ports_setting, &ports_wanted_setting),
    .state_size = sizeof(struct ports),
    .open = open_ports,
    .tick = tick,
    .close = close_ports,
    .branch_configure = configure_branch,
    .branch_changed = on_branch_changed,
    .branch_removed = on_branch_removed,
    .describe_branch = describe_branch,
};
