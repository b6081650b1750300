#include "server/client.h"

#include "control/protocol.h"
#include "server/events.h"
#include "server/server.h"

void clients_job_changed(struct server *server, struct job *job)
{
    for (size_t i = 0; i < server->client_count; i++)
        for (size_t k = server->clients[i]->request_count; k-- > 0;)
            if (server->clients[i]->requests[k]->job == job)
                request_report(server->clients[i]->requests[k]);
}

void clients_job_logged(struct server *server, struct job *job, const char *line)
{
    for (size_t i = 0; i < server->client_count; i++) {
        const struct client *client = server->clients[i];
        for (size_t k = 0; k < client->request_count; k++)
            if (client->requests[k]->job == job)
                request_report_log(client->requests[k], line);
    }
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct client *client = user;
    if (client->stream)
        return client->stream->data(client->stream_user, bytes, length);
    const char *end = memchr(bytes, '\n', length);
    if (!end && length > CONTROL_MAX_REQUEST)
        client_free(client);
    if (!end)
        return 0;
    json_auto_t *message = json_loadb(bytes, end - bytes, JSON_ALLOW_NUL, NULL);
    request_dispatch(client, message);
    return end - bytes + 1;
}

static void on_end(void *user)
{
    client_free(user);
}

static void on_drained(void *user)
{
    struct client *client = user;
    if (client->stream)
        client->stream->drained(client->stream_user);
    if (client->behind)
        events_changed(&client->server->core);
}

void client_new(struct server *server, int fd)
{
    static const struct wire_events events = {on_data, on_end, on_drained};
    struct client *client = mem_alloc(sizeof *client);
    client->server = server;
    client->wire = wire_new(&server->loop, fd, &events, client);
    ARRAY_PUSH(server->clients, server->client_count) = client;
}

void client_subscribe(struct client *client, bool subscribed)
{
    struct server *server = client->server;
    client->subscribed = subscribed;
    server->core.attended = false;
    for (size_t i = 0; i < server->client_count; i++)
        server->core.attended |= server->clients[i]->subscribed;
}

void client_withdraw(struct client *client, const json_t *id)
{
    for (size_t i = client->request_count; i-- > 0;)
        if (client->requests[i]->job && json_equal(client->requests[i]->id, id))
            request_abandon(client->requests[i]);
}

void client_free(struct client *client)
{
    struct server *server = client->server;
    ARRAY_REMOVE_VALUE(server->clients, server->client_count, client);
    while (client->request_count)
        request_abandon(client->requests[0]);
    client_subscribe(client, false);
    if (client->stream)
        client->stream->end(client->stream_user);
    wire_finish(client->wire);
    free(client->requests);
    free(client->questions);
    free(client->folder);
    free(client);
}

void clients_drop_streams(struct server *server)
{
    for (size_t i = server->client_count; i-- > 0;)
        if (server->clients[i]->stream)
            client_free(server->clients[i]);
}
