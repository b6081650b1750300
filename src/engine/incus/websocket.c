#include "engine/incus/websocket.h"

#include "base/sock.h"
#include "base/wire.h"
#include "engine/incus/upgrade.h"

#include <sys/random.h>
#include <wslay/wslay.h>

enum { MESSAGE_LIMIT = 16 << 20 };

struct websocket {
    const struct websocket_events *events;
    void *user;
    struct wire *wire;
    wslay_event_context_ptr context;
    const char *input; /* what wslay has yet to take, while `receiving` */
    size_t input_length;
    struct buf output;
    bool open, receiving, freed;
};

static ssize_t give_input(wslay_event_context_ptr context, uint8_t *bytes, size_t length,
                          int flags UNUSED, void *user)
{
    struct websocket *websocket = user;
    length = websocket->freed ? 0 : MIN(length, websocket->input_length);
    if (!length) {
        wslay_event_set_error(context, WSLAY_ERR_WOULDBLOCK);
        return -1;
    }
    memcpy(bytes, websocket->input, length);
    websocket->input += length;
    websocket->input_length -= length;
    return (ssize_t)length;
}

static ssize_t take_output(wslay_event_context_ptr context UNUSED, const uint8_t *bytes,
                           size_t length, int flags UNUSED, void *user)
{
    buf_add(&((struct websocket *)user)->output, bytes, length);
    return (ssize_t)length;
}

static int make_mask(wslay_event_context_ptr context UNUSED, uint8_t *mask, size_t length,
                     void *user UNUSED)
{
    return getrandom(mask, length, 0) == (ssize_t)length ? 0 : -1;
}

static void on_message(wslay_event_context_ptr context UNUSED,
                       const struct wslay_event_on_msg_recv_arg *message, void *user)
{
    const struct websocket *websocket = user;
    const struct websocket_events *events = websocket->events;
    if (websocket->freed)
        return;
    if (message->opcode == WSLAY_PONG && events->pong)
        events->pong(websocket->user);
    else if (!wslay_is_ctrl_frame(message->opcode) && events->message)
        events->message(websocket->user, message->opcode == WSLAY_TEXT_FRAME,
                        (const char *)message->msg, message->msg_length);
}

static void flush(struct websocket *websocket)
{
    wslay_event_send(websocket->context);
    if (websocket->open) {
        wire_write(websocket->wire, websocket->output.data, websocket->output.length);
        buf_free(&websocket->output);
    }
}

static void on_end(void *user)
{
    const struct websocket *websocket = user;
    websocket->events->closed(websocket->user, &(struct error){"the connection ended"});
}

static size_t read_answer(struct websocket *websocket, const char *bytes, size_t length)
{
    AUTO_ERROR struct error error = {0};
    long head = upgrade_parse(bytes, length, &error);
    if (head < 0) {
        websocket->events->closed(websocket->user, &error);
        return length;
    }
    websocket->open = head;
    flush(websocket);
    if (head && websocket->events->opened)
        websocket->events->opened(websocket->user);
    return head;
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct websocket *websocket = user;
    if (!websocket->open)
        return read_answer(websocket, bytes, length);
    websocket->input = bytes;
    websocket->input_length = length;
    websocket->receiving = true;
    int status = wslay_event_recv(websocket->context);
    websocket->receiving = false;
    if (websocket->freed)
        websocket_free(websocket);
    else if (status || !wslay_event_want_read(websocket->context))
        on_end(websocket);
    else
        flush(websocket);
    return length;
}

static void on_drained(void *user)
{
    const struct websocket *websocket = user;
    if (websocket->events->drained)
        websocket->events->drained(websocket->user);
}

struct websocket *websocket_open(uv_loop_t *loop, const char *socket, const char *target,
                                 const struct websocket_events *events, void *user,
                                 struct error *error)
{
    static const struct wire_events wire_events = {on_data, on_end, on_drained};
    static const struct wslay_event_callbacks callbacks = {give_input, take_output, make_mask,
                                                           .on_msg_recv_callback = on_message};
    int fd = sock_connect(socket, error);
    if (fd < 0)
        return NULL;
    struct websocket *websocket = mem_alloc(sizeof *websocket);
    *websocket = (struct websocket){events, user, wire_new(loop, fd, &wire_events, websocket)};
    if (wslay_event_context_client_init(&websocket->context, &callbacks, websocket))
        abort(); /* out of memory */
    wslay_event_config_set_max_recv_msg_length(websocket->context, MESSAGE_LIMIT);
    AUTO_BUF struct buf request = {0};
    upgrade_request(target, "websocket", &request);
    wire_write(websocket->wire, request.data, request.length);
    return websocket;
}

void websocket_free(struct websocket *websocket)
{
    if (!websocket)
        return;
    websocket->freed = true;
    if (websocket->receiving)
        return;
    wire_free(websocket->wire);
    wslay_event_context_free(websocket->context);
    buf_free(&websocket->output);
    free(websocket);
}

static void send_message(struct websocket *websocket, uint8_t opcode, const char *bytes,
                         size_t length)
{
    struct wslay_event_msg message = {opcode, (const uint8_t *)bytes, length};
    wslay_event_queue_msg(websocket->context, &message);
    flush(websocket);
}

void websocket_send(struct websocket *websocket, const char *bytes, size_t length)
{
    send_message(websocket, WSLAY_BINARY_FRAME, bytes, length);
}

void websocket_ping(struct websocket *websocket)
{
    send_message(websocket, WSLAY_PING, "", 0);
}

size_t websocket_backlog(const struct websocket *websocket)
{
    return wire_backlog(websocket->wire);
}

void websocket_pause(struct websocket *websocket, bool paused)
{
    wire_pause(websocket->wire, paused);
}
