#include "server/relay.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "branch/branch.h"
#include "server/operations.h"

enum { REJOIN_MS = 100, INTERRUPT = 3 };

struct relay {
    struct client *client;
    char *branch_id;
    json_t *args;
    struct stream *stream;
    size_t owed;  /* written to the client and not yet acknowledged */
    size_t taken; /* from the client, likewise */
    /* A terminal on another host is a session, which is joined again after a lost connection. */
    char *session;
    struct session_mark mark;
    uv_timer_t *rejoin; /* while it waits for that */
    bool told;
};

static void send_frame(struct relay *relay, uint8_t type, const int32_t *numbers, size_t count,
                       const char *bytes, size_t length)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, 0, type, numbers, count, bytes, length);
    wire_write(relay->client->wire, out.data, out.length);
}

void relay_drained(struct relay *relay)
{
    if (relay->stream)
        stream_consumed(relay->stream, relay->owed);
    relay->owed = 0;
}

static void on_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct relay *relay = user;
    if (length)
        send_frame(relay, is_stderr ? LINK_STDERR : LINK_DATA, NULL, 0, bytes, length);
    relay->owed += length;
    if (!wire_backlog(relay->client->wire))
        relay_drained(relay);
}

static void on_drained(void *user)
{
    struct relay *relay = user;
    if (relay->taken)
        send_frame(relay, LINK_CREDIT, FRAME_NUMBERS((int32_t)relay->taken), NULL, 0);
    relay->taken = 0;
}

static void on_closed(void *user, int status, const char *reason);

static void on_rejoin_due(uv_timer_t *timer)
{
    static const char notice[] = "\r\n[waiting for the connection; Ctrl+C gives up]\r\n";
    struct relay *relay = timer->data;
    const struct branch *branch = branch_by_id(&relay->client->server->core, relay->branch_id);
    bool may_return = branch && branch_is_running(branch) && !branch->bare;
    if (may_return && !link_greeted(branch->link)) {
        if (!relay->told && branch_obstacle(branch).reason && !branch_obstacle(branch).passing) {
            send_frame(relay, LINK_DATA, NULL, 0, notice, strlen(notice));
            relay->told = true;
        }
        return;
    }
    loop_drop(relay->rejoin);
    relay->rejoin = NULL;
    relay->told = false;
    if (may_return)
        relay_begin(relay->client);
    else
        on_closed(relay, STREAM_FAILED, "the branch has stopped");
}

static void on_closed(void *user, int status, const char *reason)
{
    struct relay *relay = user;
    bool was_open = relay->stream;
    relay->stream = NULL;
    relay->owed = 0;
    loop_drop(relay->rejoin);
    relay->rejoin = NULL;
    if (status == STREAM_LOST && was_open && relay->mark.known) {
        on_drained(relay);
        relay->rejoin = loop_timer(&relay->client->server->loop, relay);
        uv_timer_start(relay->rejoin, on_rejoin_due, REJOIN_MS, REJOIN_MS);
        return;
    }
    if (reason)
        send_frame(relay, LINK_ERROR, NULL, 0, reason, strlen(reason));
    else
        send_frame(relay, LINK_EXIT, FRAME_NUMBERS(status), NULL, 0);
}

size_t relay_receive(struct relay *relay, const char *bytes, size_t length)
{
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size > 0 && frame.type == LINK_RESIZE) {
        json_object_set_new(relay->args, "cols", json_integer(frame_number(&frame, 0)));
        json_object_set_new(relay->args, "rows", json_integer(frame_number(&frame, 1)));
    }
    if (size > 0 && relay->rejoin && frame.type == LINK_DATA) {
        relay->taken += frame.length;
        on_drained(relay);
        if (memchr(frame.payload, INTERRUPT, frame.length))
            on_closed(relay, STREAM_FAILED, "the connection to the branch ended");
    }
    if (size <= 0 || !relay->stream)
        return MAX(size, 0);
    if (frame.type == LINK_DATA)
        stream_write(relay->stream, frame.payload, frame.length);
    else if (frame.type == LINK_EOF)
        stream_end(relay->stream);
    else if (frame.type == LINK_RESIZE)
        stream_resize(relay->stream, frame_number(&frame, 0), frame_number(&frame, 1));
    else if (frame.type == LINK_SIGNAL)
        stream_signal(relay->stream, frame_number(&frame, 0));
    relay->taken += frame.type == LINK_DATA ? frame.length : 0;
    if (!stream_backlog(relay->stream) && relay->taken >= LINK_WINDOW / 4)
        on_drained(relay);
    return size;
}

void relay_begin(struct client *client)
{
    static const struct stream_events events = {
        .data = on_data, .drained = on_drained, .closed = on_closed};
    struct relay *relay = client->relay;
    if (!relay)
        return;
    const struct branch *branch = branch_by_id(&client->server->core, relay->branch_id);
    if (!branch || !branch->link) {
        on_closed(relay, STREAM_LOST, "the branch has stopped");
        return;
    }
    AUTO_STRV struct strv argv = {0};
    AUTO_STRV struct strv env = {0};
    record_unpack_list(json_object_get(relay->args, "argv"), &argv);
    record_unpack_list(json_object_get(relay->args, "env"), &env);
    AUTO_FREE char *cwd = record_unpack_bytes(json_object_get(relay->args, "workdir"));
    struct command command = {.argv = strv_list(&argv),
                              .env = strv_list(&env),
                              .user = record_bool(relay->args, "root") ? "root" : GUEST_USER,
                              .cwd = cwd,
                              .fallback_cwd = cwd ? NULL : branch->workdir,
                              .login = record_bool(relay->args, "login"),
                              .cols = (int)record_int(relay->args, "cols"),
                              .rows = (int)record_int(relay->args, "rows")};
    if (command.cols && branch->engine != branch->core->local) {
        relay->session = relay->session ? relay->session : record_new_id();
        command.session = relay->session;
        command.mark = &relay->mark;
        command.join = relay->mark.known;
    }
    relay->stream = stream_open(branch->link, &command, &events, relay);
}

void relay_request(struct request *request)
{
    struct branch *branch = request_branch(request);
    struct client *client = request->client;
    if (!branch)
        return;
    if (client->request_count > 1) {
        error_set(&request->error, NULL, "\"exec\" needs a connection of its own");
        return;
    }
    client->subscribed = false;
    client->relay = mem_alloc(sizeof *client->relay);
    *client->relay = (struct relay){client, mem_strdup(branch->id), json_incref(request->args)};
    request->cancels_job = true;
    request_follow(request, operation_when_usable(branch, record_bool(request->args, "start")));
}

void relay_remark(struct relay *relay, const char *branch_id, const char *text)
{
    if (!relay || !relay->stream || !text_equal(relay->branch_id, branch_id))
        return;
    const char *end = record_int(relay->args, "cols") ? "\r\n" : "\n";
    AUTO_FREE char *line = mem_printf("%scoppice: %s%s", end, text, end);
    send_frame(relay, LINK_STDERR, NULL, 0, line, strlen(line));
}

void relay_free(struct relay *relay)
{
    if (!relay)
        return;
    stream_close(relay->stream);
    loop_drop(relay->rejoin);
    free(relay->session);
    json_decref(relay->args);
    free(relay->branch_id);
    free(relay);
}
