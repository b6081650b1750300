#include "term/pane_client.h"

#include "base/sock.h"
#include "base/text.h"
#include "base/wire.h"

enum { BACKLOG_LIMIT = 32 << 20, ALERT_LIMIT = 300 };

struct open_question {
    uint32_t id;
    pane_answer_fn *answered;
    void *user;
};

struct pane_client {
    struct wire *wire;
    const struct pane_client_events *events;
    void *user;
    struct picture picture;
    bool update_pending;
    struct open_question *questions;
    size_t question_count;
    uint32_t last_question;
};

char *pane_socket_path(const struct paths *paths, int id)
{
    return mem_printf("%s/panes/%d", paths->run, id);
}

static void send_frame(struct pane_client *client, uint32_t stream, uint8_t type,
                       const int32_t *numbers, size_t count, const char *bytes, size_t length)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, stream, type, numbers, count, bytes, length);
    if (wire_backlog(client->wire) < BACKLOG_LIMIT)
        wire_write(client->wire, out.data, out.length);
}

static void answer(struct pane_client *client, size_t index, const char *text)
{
    struct open_question question = client->questions[index];
    ARRAY_REMOVE(client->questions, client->question_count, index);
    question.answered(question.user, text);
}

static void on_answer(struct pane_client *client, const struct frame *frame)
{
    for (size_t i = 0; i < client->question_count; i++) {
        if (client->questions[i].id == frame->stream) {
            AUTO_BUF struct buf safe = {0};
            text_add_safe(&safe, frame->payload, frame->length,
                          TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
            answer(client, i, buf_text(&safe));
            return;
        }
    }
}

static bool on_frame(struct pane_client *client, const struct frame *frame)
{
    const struct pane_client_events *events = client->events;
    if (frame->type == PANE_UPDATE) {
        if (!client->update_pending ||
            !picture_apply(&client->picture, frame->payload, frame->length))
            return false;
        client->update_pending = false;
        if (events->updated)
            events->updated(client->user);
    } else if (frame->type == PANE_ANSWER) {
        on_answer(client, frame);
    } else if (frame->type == PANE_ALERT && events->alert) {
        AUTO_BUF struct buf safe = {0};
        text_add_safe(&safe, frame->payload, MIN(frame->length, ALERT_LIMIT), TEXT_ONE_LINE);
        events->alert(client->user, buf_text(&safe));
    } else if (frame->type == PANE_CLIPBOARD && events->clipboard) {
        events->clipboard(client->user, frame->payload, frame->length);
    } else if (frame->type == PANE_RESIZED && events->resized) {
        events->resized(client->user, CLAMP(frame_number(frame, 0), 1, TERM_MAX_SIZE),
                        CLAMP(frame_number(frame, 1), 1, TERM_MAX_SIZE));
    }
    return true;
}

static void on_end(void *user)
{
    struct pane_client *client = user;
    client->events->lost(client->user);
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size > 0 && !on_frame(user, &frame))
        on_end(user);
    return MAX(size, 0);
}

struct pane_client *pane_client_open(uv_loop_t *loop, const struct paths *paths, int id,
                                     const struct pane_client_events *events, void *user)
{
    static const struct wire_events wire_events = {on_data, on_end};
    AUTO_FREE char *path = pane_socket_path(paths, id);
    int fd = sock_connect(path, NULL);
    if (fd < 0)
        return NULL;
    struct pane_client *client = mem_alloc(sizeof *client);
    *client = (struct pane_client){wire_new(loop, fd, &wire_events, client), events, user};
    return client;
}

void pane_client_free(struct pane_client *client)
{
    if (!client)
        return;
    while (client->question_count)
        answer(client, 0, NULL);
    wire_finish(client->wire);
    picture_free(&client->picture);
    free(client->questions);
    free(client);
}

struct picture *pane_client_picture(struct pane_client *client)
{
    return &client->picture;
}

void pane_client_next(struct pane_client *client)
{
    if (!client->update_pending)
        send_frame(client, 0, PANE_NEXT, NULL, 0, NULL, 0);
    client->update_pending = true;
}

void pane_client_input(struct pane_client *client, const struct input_event *event)
{
    const struct mouse *mouse = &event->mouse;
    if (event->kind == INPUT_KEY)
        send_frame(
            client, 0, PANE_KEY,
            FRAME_NUMBERS(event->key.code, event->key.mods, event->key.base, event->key.keypad),
            NULL, 0);
    else if (event->kind == INPUT_MOUSE)
        send_frame(client, 0, PANE_MOUSE,
                   FRAME_NUMBERS(mouse->action, mouse->button, mouse->mods, mouse->col, mouse->row),
                   NULL, 0);
    else if (event->kind == INPUT_FOCUS)
        send_frame(client, 0, PANE_FOCUS, FRAME_NUMBERS(event->focused), NULL, 0);
    else if (event->kind == INPUT_PASTE)
        send_frame(client, 0, PANE_PASTE, NULL, 0, event->paste, event->paste_length);
}

void pane_client_type(struct pane_client *client, const char *bytes, size_t length)
{
    send_frame(client, 0, PANE_TYPE, NULL, 0, bytes, length);
}

void pane_client_resize(struct pane_client *client, int cols, int rows)
{
    pane_client_resize_cells(client, cols, rows, (struct cell_size){0});
}

void pane_client_resize_cells(struct pane_client *client, int cols, int rows, struct cell_size cell)
{
    send_frame(client, 0, PANE_RESIZE, FRAME_NUMBERS(cols, rows, cell.width, cell.height), NULL, 0);
}

void pane_client_outer_colours(struct pane_client *client, const struct outer_colours *colours)
{
    const uint32_t *known = colours->palette.colours;
    int32_t numbers[4 + PALETTE_BASIC] = {
        (known[PALETTE_FG] ? known[PALETTE_FG] : palette_default(PALETTE_FG)) & COLOUR_VALUE,
        known[PALETTE_BG] & COLOUR_VALUE, colours->scheme, known[PALETTE_CURSOR]};
    memcpy(numbers + 4, known, PALETTE_BASIC * sizeof *known);
    send_frame(client, 0, PANE_COLOURS, numbers, COUNT(numbers), NULL, 0);
}

void pane_client_viewport(struct pane_client *client, enum viewport_command command, int col,
                          int row, const char *text)
{
    send_frame(client, 0, PANE_VIEWPORT, FRAME_NUMBERS(command, col, row), text,
               text ? strlen(text) : 0);
}

void pane_client_ask(struct pane_client *client, enum pane_question question,
                     pane_answer_fn *answered, void *user)
{
    ARRAY_PUSH(client->questions, client->question_count) =
        (struct open_question){++client->last_question, answered, user};
    send_frame(client, client->last_question, PANE_ASK, FRAME_NUMBERS(question), NULL, 0);
}

void pane_client_attach(struct pane_client *client, int pty, bool new_program)
{
    AUTO_BUF struct buf out = {0};
    frame_add_numbers(&out, 0, PANE_ATTACH, FRAME_NUMBERS(new_program), NULL, 0);
    wire_write_fd(client->wire, out.data, out.length, pty);
}

void pane_client_detach(struct pane_client *client)
{
    send_frame(client, 0, PANE_DETACH, NULL, 0, NULL, 0);
}

void pane_client_quit(struct pane_client *client)
{
    send_frame(client, 0, PANE_QUIT, NULL, 0, NULL, 0);
}
