#include "access/exec.h"

#include "access/messages.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "branch/branch.h"
#include "branch/power.h"
#include "server/client.h"
#include "server/server.h"

enum { REJOIN_MS = 100, INTERRUPT = 3 };

struct exec_relay {
    struct client *client;
    char *branch_id;
    struct exec_request args;
    struct stream *stream;
    size_t unacked_out; /* written to the client and not yet acknowledged */
    size_t unacked_in;  /* from the client, likewise */
    /* A terminal on another host is a session, which is joined again after a lost connection. */
    char *session;
    struct session_mark mark;
    uv_timer_t *rejoin; /* while it waits to rejoin */
    bool notified;
};

static void send_frame(struct exec_relay *relay, uint8_t type, const int32_t *numbers, size_t count,
                       const char *bytes, size_t length)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, 0, type, numbers, count, bytes, length);
    wire_write(relay->client->wire, out.data, out.length);
}

static void on_client_drained(void *user)
{
    struct exec_relay *relay = user;
    if (relay->stream)
        stream_consumed(relay->stream, relay->unacked_out);
    relay->unacked_out = 0;
}

static void on_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct exec_relay *relay = user;
    if (length)
        send_frame(relay, is_stderr ? LINK_STDERR : LINK_DATA, NULL, 0, bytes, length);
    relay->unacked_out += length;
    if (!wire_backlog(relay->client->wire))
        on_client_drained(relay);
}

static void on_drained(void *user)
{
    struct exec_relay *relay = user;
    if (relay->unacked_in)
        send_frame(relay, LINK_CREDIT, FRAME_NUMBERS((int32_t)relay->unacked_in), NULL, 0);
    relay->unacked_in = 0;
}

static void on_closed(void *user, int status, const char *reason);
static void begin(void *user);

static void on_rejoin_due(uv_timer_t *timer)
{
    static const char notice[] = "\r\n[waiting for the connection; Ctrl+C gives up]\r\n";
    struct exec_relay *relay = timer->data;
    const struct branch *branch = branch_by_id(&relay->client->server->core, relay->branch_id);
    bool may_return = branch && branch_is_running(branch) && !branch->bare;
    if (may_return && !link_greeted(branch->link)) {
        if (!relay->notified && branch_obstacle(branch).reason &&
            !branch_obstacle(branch).passing) {
            send_frame(relay, LINK_DATA, NULL, 0, notice, strlen(notice));
            relay->notified = true;
        }
        return;
    }
    loop_drop(relay->rejoin);
    relay->rejoin = NULL;
    relay->notified = false;
    if (may_return)
        begin(relay);
    else
        on_closed(relay, STREAM_FAILED, "the branch has stopped");
}

static void on_closed(void *user, int status, const char *reason)
{
    struct exec_relay *relay = user;
    bool was_open = relay->stream;
    relay->stream = NULL;
    relay->unacked_out = 0;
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

static size_t on_client_data(void *user, const char *bytes, size_t length)
{
    struct exec_relay *relay = user;
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size > 0 && frame.type == LINK_RESIZE) {
        relay->args.cols = frame_number(&frame, 0);
        relay->args.rows = frame_number(&frame, 1);
    }
    if (size > 0 && relay->rejoin && frame.type == LINK_DATA) {
        relay->unacked_in += frame.length;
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
        stream_resize(relay->stream, relay->args.cols, relay->args.rows);
    else if (frame.type == LINK_SIGNAL)
        stream_signal(relay->stream, frame_number(&frame, 0));
    relay->unacked_in += frame.type == LINK_DATA ? frame.length : 0;
    if (!stream_backlog(relay->stream) && relay->unacked_in >= LINK_WINDOW / 4)
        on_drained(relay);
    return size;
}

static void begin(void *user)
{
    static const struct stream_events events = {
        .data = on_data, .drained = on_drained, .closed = on_closed};
    struct exec_relay *relay = user;
    const struct exec_request *args = &relay->args;
    const struct branch *branch = branch_by_id(&relay->client->server->core, relay->branch_id);
    if (!branch || !branch->link) {
        on_closed(relay, STREAM_LOST, "the branch has stopped");
        return;
    }
    struct command command = {
        .argv = strv_list(&args->argv),
        .env = strv_list(&args->env),
        .user = args->root ? "root" : GUEST_USER,
        .cwd = text_or(args->workdir, args->argv.count ? NULL : branch->subfolder),
        .fallback_cwd = args->workdir ? NULL : branch->workdir,
        .login = args->login,
        .cols = args->cols,
        .rows = args->rows};
    if (command.cols && branch->engine->can.remote) {
        relay->session = relay->session ? relay->session : record_new_id();
        command.session = relay->session;
        command.mark = &relay->mark;
        command.join = relay->mark.known;
    }
    relay->stream = stream_open(branch->link, &command, &events, relay);
}

/* Hangs up on the command. */
static void on_client_end(void *user)
{
    AUTO_FREE struct exec_relay *relay = user;
    stream_close(relay->stream);
    loop_drop(relay->rejoin);
    free(relay->session);
    exec_request_free(&relay->args);
    free(relay->branch_id);
}

static const struct client_stream exec_stream = {begin, on_client_data, on_client_drained,
                                                 on_client_end};

void exec_handle(struct request *request)
{
    struct branch *branch = request_branch(request);
    struct client *client = request->client;
    if (!branch)
        return;
    if (client->request_count > 1) {
        error_set(&request->error, NULL, "\"exec\" needs a connection of its own");
        return;
    }
    struct exec_relay *relay = mem_alloc(sizeof *relay);
    *relay = (struct exec_relay){client, mem_strdup(branch->id), exec_request_read(request->args)};
    client_subscribe(client, false);
    client->stream = &exec_stream;
    client->stream_user = relay;
    request->saves = UINT64_MAX; /* it saves nothing, so it waits for no one else's sync */
    request_follow(request, power_when_usable(branch, relay->args.start));
}

void exec_notify(const struct branch *branch, const char *text)
{
    const struct server *server = branch->core->server;
    for (size_t i = 0; i < server->client_count; i++) {
        struct exec_relay *relay = server->clients[i]->stream_user;
        if (server->clients[i]->stream != &exec_stream || !relay->stream ||
            !text_equal(relay->branch_id, branch->id))
            continue;
        const char *end = relay->args.cols ? "\r\n" : "\n";
        AUTO_FREE char *line = mem_printf("%scoppice: %s%s", end, text, end);
        send_frame(relay, LINK_STDERR, NULL, 0, line, strlen(line));
    }
}
