#include "server/state.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/wire.h"
#include "branch/branch.h"
#include "control/protocol.h"
#include "server/client.h"
#include "server/feature.h"
#include "server/panes.h"
#include "template/library.h"

enum { PUBLISH_DELAY_MS = 15 };

json_t *state_describe_branches(struct server *server)
{
    json_t *branches = json_array();
    for (size_t i = 0; i < server->core.branch_count; i++)
        if (!server->core.branches[i]->internal)
            json_array_append_new(branches, branch_describe(server->core.branches[i]));
    return branches;
}

json_t *state_describe_host(struct server *server, struct engine *engine)
{
    int branches = 0;
    for (size_t i = 0; i < server->core.branch_count; i++)
        branches +=
            server->core.branches[i]->engine == engine && !server->core.branches[i]->internal;
    json_t *host = json_pack("{ss ss ss si}", "name", engine->host, "engine", "embedded", "health",
                             "online", "branches", branches);
    if (engine->ops->describe)
        engine->ops->describe(engine, NULL, host);
    return host;
}

json_t *state_describe_hosts(struct server *server)
{
    json_t *hosts = json_array();
    for (size_t i = 0; i < server->core.engine_count; i++)
        json_array_append_new(hosts, state_describe_host(server, server->core.engines[i]));
    return hosts;
}

static json_t *describe_job(struct job *job)
{
    static const char *const statuses[] = {"queued", "running", "done", "failed", "cancelled"};
    const struct job_info *info = job_info(job);
    uint64_t until = info->status >= JOB_DONE ? info->ended : uv_now(job_loop(job));
    return json_pack("{si ss ss? ss ss? si sI so?}", "id", info->id, "title", info->title,
                     "subject", info->subject, "status", statuses[info->status], "step", info->step,
                     "percent", info->progress < 0 ? -1 : (int)(info->progress * 100), "elapsed_ms",
                     (json_int_t)(info->started ? until - info->started : 0), "error",
                     info->error.message ? record_pack_error(&info->error) : NULL);
}

json_t *state_describe(struct server *server)
{
    json_t *jobs = json_array();
    struct job *job;
    for (size_t i = 0; (job = jobs_at(server->core.jobs, i)); i++)
        if (!job_info(job)->quiet)
            json_array_append_new(jobs, describe_job(job));
    json_t *networks = json_array();
    for (enum network_mode mode = 0; mode < NETWORK_MODES; mode++)
        json_array_append_new(networks, json_string(network_mode_name(mode)));
    json_t *state = json_pack("{so so so so sO?}", "networks", networks, "branches",
                              state_describe_branches(server), "jobs", jobs, "panes",
                              panes_describe(server->panes), "layout", server->layout);
    json_object_set_new(state, "hosts", state_describe_hosts(server));
    features_describe(server, state);
    return state;
}

void state_add_templates(struct server *server, json_t *state, const char *folder)
{
    const char *key = folder ? folder : "";
    if (!server->templates)
        server->templates = json_object();
    if (!json_object_get(server->templates, key))
        json_object_set_new_nocheck(server->templates, key,
                                    library_describe(site_usual(&server->core), folder));
    json_object_set(state, "templates", json_object_get(server->templates, key));
}

json_t *state_describe_usage(struct server *server, size_t samples)
{
    json_t *usage = json_object();
    for (size_t i = 0; i < server->core.branch_count; i++) {
        const struct branch *branch = server->core.branches[i];
        json_object_set_new(usage, branch->id, history_pack(&branch->history, samples));
    }
    return usage;
}

bool state_has_subscribers(const struct server *server)
{
    for (size_t i = 0; i < server->client_count; i++)
        if (server->clients[i]->subscribed)
            return true;
    return false;
}

/* A client that is not reading is passed over, and gets the state of the day when it resumes. */
static void broadcast(struct server *server, const char *event, json_t *value, bool is_state)
{
    json_auto_t *message = json_pack("{ss so}", "event", event, "data", value);
    for (size_t i = 0; i < server->client_count; i++) {
        struct client *client = server->clients[i];
        bool reading = wire_backlog(client->wire) < CONTROL_BACKLOG;
        if (client->subscribed && reading && is_state)
            state_add_templates(server, value, client->folder);
        if (client->subscribed && reading)
            control_write(client->wire, message);
        if (client->subscribed && is_state)
            client->behind = !reading;
    }
}

static void publish(uv_timer_t *timer)
{
    broadcast(timer->data, "state", state_describe(timer->data), true);
}

void state_changed(struct server *server)
{
    if (state_has_subscribers(server) && !server->stopping)
        loop_soon(server->publish_timer, publish, PUBLISH_DELAY_MS);
    else
        uv_timer_stop(server->publish_timer);
}

void state_forget_templates(struct server *server)
{
    json_decref(server->templates);
    server->templates = NULL;
}

void state_publish_usage(struct server *server)
{
    if (state_has_subscribers(server))
        broadcast(server, "usage", state_describe_usage(server, 1), false);
}
