#include "server/events.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "branch/branch.h"
#include "control/messages.h"
#include "control/protocol.h"
#include "server/client.h"
#include "server/server.h"

enum { PUBLISH_DELAY_MS = 15 };

json_t *events_describe_branches(struct core *core)
{
    json_t *branches = json_array();
    for (size_t i = 0; i < core->branch_count; i++)
        if (!core->branches[i]->internal)
            json_array_append_new(branches, branch_describe(core->branches[i]));
    return branches;
}

static json_t *describe_job(struct job *job)
{
    const struct job_info *info = job_info(job);
    uint64_t until = info->status >= JOB_DONE ? info->ended : uv_now(job_loop(job));
    json_auto_t *safe = info->error.message ? record_pack_error(&info->error) : NULL;
    PARSED(listed_error, error, safe);
    return job_listing_write_all(&(struct job_listing){
        info->id, info->title, info->subject, info->status, info->step,
        info->progress < 0 ? -1 : (int)(info->progress * 100),
        (int64_t)(info->started ? until - info->started : 0), safe ? &error : NULL});
}

json_t *events_describe(struct core *core)
{
    json_t *jobs = json_array();
    struct job *job;
    for (size_t i = 0; (job = jobs_at(core->jobs, i)); i++)
        if (!job_info(job)->quiet)
            json_array_append_new(jobs, describe_job(job));
    json_t *state = json_pack("{so so}", "branches", events_describe_branches(core), "jobs", jobs);
    CALL_FEATURES(core->server, describe, core, state);
    return state;
}

void events_add_project(struct core *core, json_t *state, const char *folder)
{
    struct server *server = core->server;
    const char *key = text_or(folder, "");
    if (!server->projects)
        server->projects = json_object();
    json_t *project = json_object_get(server->projects, key);
    if (!project) {
        json_object_set_new_nocheck(server->projects, key, project = json_object());
        CALL_FEATURES(server, describe_project, core, folder, project);
    }
    json_object_update(state, project);
}

json_t *events_describe_usage(struct core *core, size_t samples)
{
    json_t *usage = json_object();
    for (size_t i = 0; i < core->branch_count; i++) {
        const struct branch *branch = core->branches[i];
        json_object_set_new(usage, branch->id, history_pack(&branch->history, samples));
    }
    return usage;
}

/* A client that is not reading is skipped, and gets the current state when it reads again. */
static void broadcast(struct server *server, const char *event, json_t *value, bool is_state)
{
    json_auto_t *message = json_pack("{ss so}", "event", event, "data", value);
    for (size_t i = 0; i < server->client_count; i++) {
        struct client *client = server->clients[i];
        bool reading = wire_backlog(client->wire) < CONTROL_BACKLOG;
        if (client->subscribed && reading && is_state)
            events_add_project(&server->core, value, client->folder);
        if (client->subscribed && reading)
            control_write(client->wire, message);
        if (client->subscribed && is_state)
            client->behind = !reading;
    }
}

/* An answer that waits for the disk goes first: a dashboard may ask for a pane, and must hear which
 * is its own before it sees a new one. Sending that answer publishes again. */
static void publish(uv_timer_t *timer)
{
    struct server *server = timer->data;
    for (size_t i = 0; i < server->client_count; i++)
        for (size_t k = 0; k < server->clients[i]->request_count; k++)
            if (server->clients[i]->requests[k]->held)
                return;
    broadcast(server, "state", events_describe(&server->core), true);
}

void events_changed(struct core *core)
{
    if (core->attended && !core->stopping)
        loop_soon(core->server->publish_timer, publish, PUBLISH_DELAY_MS);
    else
        uv_timer_stop(core->server->publish_timer);
}

void events_forget_projects(struct core *core)
{
    json_decref(core->server->projects);
    core->server->projects = NULL;
}

void events_publish_usage(struct core *core)
{
    if (core->attended)
        broadcast(core->server, "usage", events_describe_usage(core, 1), false);
}

void events_publish_notice(struct core *core, const char *place, const char *text)
{
    broadcast(core->server, "notice", PACK(user_notice, place, text), false);
}
