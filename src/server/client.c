#include "server/client.h"

#include "base/record.h"
#include "base/wire.h"
#include "branch/branch.h"
#include "control/protocol.h"
#include "server/operations.h"
#include "server/relay.h"
#include "server/state.h"

static void request_free(struct request *request)
{
    struct client *client = request->client;
    for (size_t i = client->request_count; i-- > 0;)
        if (client->requests[i] == request)
            ARRAY_REMOVE(client->requests, client->request_count, i);
    json_decref(request->id);
    json_decref(request->args);
    json_decref(request->progress);
    error_clear(&request->error);
    free(request->doomed);
    free(request);
}

static void tell(struct request *request, const char *key, json_t *value)
{
    json_auto_t *message = json_pack("{sO? so}", "id", request->id, key, value);
    control_write(request->client->wire, message);
}

void request_reply(struct request *request, json_t *result)
{
    tell(request, "result", result ? result : json_object());
    request_free(request);
}

static void request_fail(struct request *request, const struct error *error)
{
    tell(request, "error", record_pack_error(error));
    request_free(request);
}

static void report_job(struct request *request)
{
    const struct job_info *info = job_info(request->job);
    bool moot = info->status == JOB_CANCELLED && request->doomed &&
                !branch_by_id(&request->server->core, request->doomed);
    if (info->status == JOB_DONE || moot) {
        struct client *client = request->client;
        request_reply(request, json_incref(info->result));
        relay_begin(client);
        return;
    }
    if (info->status > JOB_DONE) {
        request_fail(request, &info->error);
        return;
    }
    json_t *progress = json_pack("{si ss? si}", "job", info->id, "step", info->step, "percent",
                                 info->progress < 0 ? -1 : (int)(info->progress * 100));
    if (!json_equal(progress, request->progress))
        tell(request, "progress", json_incref(progress));
    json_decref(request->progress);
    request->progress = progress;
}

void request_follow(struct request *request, struct job *job)
{
    request->job = job;
    if (job)
        report_job(request);
}

struct branch *request_branch(struct request *request)
{
    return branch_by_name(&request->server->core, record_text(request->args, "branch"),
                          &request->error);
}

void clients_job_changed(struct server *server, struct job *job)
{
    for (size_t i = 0; i < server->client_count; i++)
        for (size_t k = server->clients[i]->request_count; k-- > 0;)
            if (server->clients[i]->requests[k]->job == job)
                report_job(server->clients[i]->requests[k]);
}

void clients_job_logged(struct server *server, struct job *job, const char *line)
{
    for (size_t i = 0; i < server->client_count; i++) {
        const struct client *client = server->clients[i];
        for (size_t k = 0; k < client->request_count; k++)
            if (client->requests[k]->job == job && record_bool(client->requests[k]->args, "log") &&
                wire_backlog(client->wire) < CONTROL_BACKLOG)
                tell(client->requests[k], "progress",
                     json_pack("{si ss}", "job", job_info(job)->id, "log", line));
    }
}

static bool is_pending(const struct client *client, const struct request *request)
{
    for (size_t i = 0; i < client->request_count; i++)
        if (client->requests[i] == request)
            return true;
    return false;
}

static void dispatch(struct client *client, const json_t *message)
{
    struct request *request = mem_alloc(sizeof *request);
    *request = (struct request){client->server, client, json_incref(json_object_get(message, "id")),
                                json_incref(json_object_get(message, "args"))};
    ARRAY_PUSH(client->requests, client->request_count) = request;
    const char *name = record_text(message, "op");
    operation_fn *operation = operation_find(name);
    if (!name)
        error_set(&request->error, NULL, "a request is one line of JSON, with an \"op\"");
    else if (!operation || record_int(message, "v") > CONTROL_VERSION)
        error_set(&request->error,
                  "Run `coppice server stop`, and try again. Branches and panes keep running.",
                  "the running server is an older Coppice, and cannot do \"%s\"", name);
    else if (client->server->stopping)
        error_set(&request->error, "Try again.", "the server is stopping");
    else
        operation(request);
    if (is_pending(client, request) && request->error.message)
        request_fail(request, &request->error);
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct client *client = user;
    if (client->relay)
        return relay_receive(client->relay, bytes, length);
    const char *end = memchr(bytes, '\n', length);
    if (!end && length > CONTROL_MAX_REQUEST)
        client_free(client);
    if (!end)
        return 0;
    json_auto_t *message = json_loadb(bytes, end - bytes, JSON_ALLOW_NUL, NULL);
    dispatch(client, message);
    return end - bytes + 1;
}

static void on_end(void *user)
{
    client_free(user);
}

static void on_drained(void *user)
{
    struct client *client = user;
    if (client->relay)
        relay_drained(client->relay);
    if (client->behind)
        state_changed(client->server);
}

void client_new(struct server *server, int fd)
{
    static const struct wire_events events = {on_data, on_end, on_drained};
    struct client *client = mem_alloc(sizeof *client);
    client->server = server;
    client->wire = wire_new(&server->loop, fd, &events, client);
    ARRAY_PUSH(server->clients, server->client_count) = client;
}

static void abandon(struct request *request)
{
    if (request->job && request->cancels_job)
        job_cancel(request->job, "nobody is waiting for it");
    request_free(request);
}

void client_withdraw(struct client *client, const json_t *id)
{
    for (size_t i = client->request_count; i-- > 0;)
        if (client->requests[i]->job && json_equal(client->requests[i]->id, id))
            abandon(client->requests[i]);
}

void client_free(struct client *client)
{
    struct server *server = client->server;
    for (size_t i = server->client_count; i-- > 0;)
        if (server->clients[i] == client)
            ARRAY_REMOVE(server->clients, server->client_count, i);
    while (client->request_count)
        abandon(client->requests[0]);
    relay_free(client->relay);
    wire_finish(client->wire);
    free(client->requests);
    free(client->folder);
    free(client);
}

void clients_drop_relays(struct server *server)
{
    for (size_t i = server->client_count; i-- > 0;)
        if (server->clients[i]->relay)
            client_free(server->clients[i]);
}
