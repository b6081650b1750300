/* Listing, forwarding and granting ports. */
#include "server/operations.h"

#include "access/listeners.h"
#include "access/ports.h"
#include "base/record.h"
#include "server/feature.h"

static void *open_ports(struct server *server)
{
    return ports_open(&server->core);
}

static void close_ports(void *ports)
{
    ports_close(ports);
}

static void on_tick(void *ports)
{
    ports_update(ports, NULL);
}

static void on_branch_changed(void *ports, struct branch *branch)
{
    ports_adopt(ports, branch);
    ports_update(ports, branch);
}

static void on_branch_removed(void *ports, struct branch *branch)
{
    ports_forget(ports, branch);
}

const struct feature port_feature = {.open = open_ports,
                                     .close = close_ports,
                                     .tick = on_tick,
                                     .branch_changed = on_branch_changed,
                                     .branch_removed = on_branch_removed};

/* Asks branches what they listen on, and then acts. It is outside their queues, so they may go. */
struct survey {
    struct server *server;
    json_t *listeners; /* arrays, by branch id */
    void (*act)(struct job *job, struct survey *survey, struct branch *branch, const json_t *found);
    int port, host_port;
};

static struct ports *ports_of(const struct server *server)
{
    return feature_state(server, &port_feature);
}

static void ask_branches(struct job *job, void *state)
{
    const struct survey *survey = state;
    const char *id;
    json_t *found;
    json_object_foreach (survey->listeners, id, found) {
        const struct branch *branch = branch_by_id(&survey->server->core, id);
        if (branch)
            listeners_ask(job, branch, found);
    }
}

static void act_on_branches(struct job *job, void *state)
{
    struct survey *survey = state;
    const char *id;
    json_t *found;
    json_object_foreach (survey->listeners, id, found) {
        struct branch *branch = branch_by_id(&survey->server->core, id);
        if (branch)
            survey->act(job, survey, branch, found);
        else if (survey->port)
            error_set(job_error(job), NULL, "the branch no longer exists");
    }
}

static void free_survey(void *state)
{
    json_decref(((struct survey *)state)->listeners);
}

/* Of the branch that the request names, or else of all. */
static void start_survey(struct request *request, struct survey survey)
{
    static const struct step steps[] = {{NULL, ask_branches}, {NULL, act_on_branches}, {0}};
    static const struct routine routine = {sizeof survey, steps, .free_state = free_survey};
    const struct core *core = &request->server->core;
    bool named = survey.port || record_text(request->args, "branch");
    const struct branch *only = named ? request_branch(request) : NULL;
    if (named && !only)
        return;
    survey.server = request->server;
    survey.listeners = json_object();
    for (size_t i = 0; i < core->branch_count; i++)
        if (named ? core->branches[i] == only : !core->branches[i]->internal)
            json_object_set_new(survey.listeners, core->branches[i]->id, json_array());
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    job_result(job, "ports", json_array());
    *(struct survey *)job_call(job, &routine) = survey;
    request->cancels_job = true;
    request_follow(request, job);
}

static void add_rows(struct job *job, struct survey *survey, struct branch *branch,
                     const json_t *found)
{
    ports_list(ports_of(survey->server), branch, found,
               json_object_get(job_info(job)->result, "ports"));
}

static void forward(struct job *job, struct survey *survey, struct branch *branch,
                    const json_t *found)
{
    const struct passage *passage = ports_forward(ports_of(survey->server), branch, survey->port,
                                                  survey->host_port, job_error(job));
    if (!passage)
        return;
    job_result(job, "host_port", json_integer(passage->host_port));
    if (!branch_is_running(branch))
        job_note(job, "%s is stopped; the port opens when it starts", branch->name);
    else if (!listeners_find(found, survey->port))
        job_note(job, "nothing in %s listens on port %d yet", branch->name, survey->port);
}

static void grant(struct job *job, struct survey *survey, struct branch *branch,
                  const json_t *found)
{
    struct passage *passage = ports_grant(ports_of(survey->server), branch, survey->port,
                                          survey->host_port, found, job_error(job));
    if (passage)
        passage_await(passage, job);
}

/* With a `fallback` that is not negative, it may be left out. */
static bool read_port(struct request *request, const char *key, int fallback, int *port)
{
    int64_t number = record_int(request->args, key);
    *port = number ? (int)number : fallback;
    return (number ? number > 0 && number <= PORT_MAX : fallback >= 0) ||
           error_set(&request->error, NULL, "a port is a number from 1 to %d", PORT_MAX);
}

static void list_ports(struct request *request)
{
    start_survey(request, (struct survey){.act = add_rows});
}

static void forward_port(struct request *request)
{
    struct survey survey = {.act = forward};
    if (read_port(request, "port", -1, &survey.port) &&
        read_port(request, "host_port", 0, &survey.host_port))
        start_survey(request, survey);
}

static void grant_port(struct request *request)
{
    struct survey survey = {.act = grant};
    if (read_port(request, "host_port", -1, &survey.host_port) &&
        read_port(request, "port", survey.host_port, &survey.port))
        start_survey(request, survey);
}

static void remove_passage(struct request *request, bool is_grant)
{
    struct branch *branch = request_branch(request);
    int number;
    if (branch && read_port(request, is_grant ? "host_port" : "port", -1, &number) &&
        ports_remove(ports_of(request->server), branch, is_grant, number, &request->error))
        request_reply(request, NULL);
}

static void close_port(struct request *request)
{
    remove_passage(request, false);
}

static void revoke_port(struct request *request)
{
    remove_passage(request, true);
}

const struct operation port_operations[] = {
    {"port.list", list_ports},  {"port.forward", forward_port}, {"port.close", close_port},
    {"port.grant", grant_port}, {"port.revoke", revoke_port},   {0},
};
