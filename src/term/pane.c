#include "term/pane.h"

#include "base/loop.h"
#include "base/text.h"
#include "base/wire.h"
#include "term/emulator.h"
#include "term/history_file.h"
#include "term/pace.h"
#include "term/pane_confine.h"
#include "term/pane_protocol.h"
#include "term/pane_pty.h"
#include "term/viewer.h"
#include "term/viewport.h"

#include <stdio.h>
#include <unistd.h>

enum {
    FRAME_MS = 16,      /* between updates, unless the viewer has just typed */
    HOLD_MS = 1000,     /* how long a synchronized frame may stay open */
    ALERT_GAP_MS = 500, /* a burst of bells is one */
    REDRAW_MS = 100,    /* for a program to notice a change of size */
    VIEWER_BACKLOG = 4 << 20,
    SAVE_MS = 1000, /* from output to its saving */
    SAVE_BYTES_PER_MS =
        512, /* after a large save the next comes later, so that a flood costs little */
    MAX_CELL_SIZE = 1000,
};

struct viewer {
    struct pane_process *pane;
    struct wire *wire;
    struct viewport *viewport; /* once it has asked for a picture */
    bool waiting, typed, focused;
    uint64_t updated;
};

struct pane_size {
    int cols, rows;
    struct cell_size cell;
};

struct pane_process {
    uv_loop_t loop;
    struct term *term;
    struct pty *pty;
    struct viewer **viewers;
    size_t viewer_count;
    uv_timer_t *frame_timer, *hold_timer, *redraw_timer, *resize_timer, *save_timer;
    struct pane_size size, wanted_size; /* they differ while `resize_timer` runs */
    uint64_t resized;
    struct history_file *history; /* NULL if it is not kept */
    size_t last_saved;
    bool focused;
    uint64_t last_bell, last_notice;
};

static void send_frame(struct viewer *viewer, uint32_t stream, uint8_t type, const char *bytes,
                       size_t length)
{
    AUTO_BUF struct buf out = {0};
    frame_add(&out, stream, type, bytes, length);
    wire_write(viewer->wire, out.data, out.length);
}

static void on_frame_due(uv_timer_t *timer);

static void update_viewers(struct pane_process *pane)
{
    uv_update_time(&pane->loop);
    uint64_t now = uv_now(&pane->loop);
    for (size_t i = 0; i < pane->viewer_count && !term_holding(pane->term); i++) {
        struct viewer *viewer = pane->viewers[i];
        AUTO_BUF struct buf update = {0};
        if (viewer->waiting && !viewer->typed && now - viewer->updated < FRAME_MS) {
            loop_soon(pane->frame_timer, on_frame_due, FRAME_MS - (now - viewer->updated));
        } else if (viewer->waiting && viewport_update(viewer->viewport, &update)) {
            send_frame(viewer, 0, PANE_UPDATE, update.data, update.length);
            viewer->waiting = viewer->typed = false;
            viewer->updated = now;
        }
    }
}

static void on_frame_due(uv_timer_t *timer)
{
    update_viewers(timer->data);
}

static void on_hold_expired(uv_timer_t *timer)
{
    struct pane_process *pane = timer->data;
    term_release(pane->term);
    update_viewers(pane);
}

static void save_history(uv_timer_t *timer)
{
    struct pane_process *pane = timer->data;
    uv_timer_stop(timer);
    if (pane->history)
        pane->last_saved = history_file_save(pane->history);
}

static void save_soon(struct pane_process *pane)
{
    if (pane->history)
        loop_soon(pane->save_timer, save_history, SAVE_MS + pane->last_saved / SAVE_BYTES_PER_MS);
}

/* As when the host shuts down. */
static void on_terminated(uv_signal_t *signal, int number)
{
    save_history(((struct pane_process *)signal->data)->save_timer);
    _exit(128 + number);
}

static void on_output(void *user, const char *bytes, size_t length)
{
    term_feed(((struct pane_process *)user)->term, bytes, length);
}

static void on_output_paused(void *user)
{
    struct pane_process *pane = user;
    if (term_holding(pane->term))
        loop_soon(pane->hold_timer, on_hold_expired, HOLD_MS);
    else
        uv_timer_stop(pane->hold_timer);
    update_viewers(pane);
    save_soon(pane);
}

static void on_before_hold(void *user)
{
    uv_timer_stop(((struct pane_process *)user)->hold_timer);
    update_viewers(user);
}

static void on_reply(void *user, const char *bytes, size_t length)
{
    pty_reply(((struct pane_process *)user)->pty, bytes, length);
}

static void broadcast(struct pane_process *pane, uint8_t type, const char *bytes, size_t length)
{
    for (size_t i = 0; i < pane->viewer_count; i++) {
        struct viewer *viewer = pane->viewers[i];
        if (wire_backlog(viewer->wire) < VIEWER_BACKLOG &&
            (type != PANE_CLIPBOARD || viewer->focused))
            send_frame(viewer, 0, type, bytes, length);
    }
}

static void alert(struct pane_process *pane, uint64_t *last, const char *text)
{
    if (*last && uv_now(&pane->loop) - *last < ALERT_GAP_MS)
        return;
    *last = uv_now(&pane->loop);
    broadcast(pane, PANE_ALERT, text, strlen(text));
}

static void on_bell(void *user)
{
    alert(user, &((struct pane_process *)user)->last_bell, "");
}

static void on_notify(void *user, const char *text)
{
    alert(user, &((struct pane_process *)user)->last_notice, text);
}

static void on_clipboard(void *user, const char *bytes, size_t length)
{
    broadcast(user, PANE_CLIPBOARD, bytes, length);
}

static void send_event(struct pane_process *pane, struct input_event event)
{
    AUTO_BUF struct buf bytes = {0};
    encode_event(term_input_modes(pane->term), &event, &bytes);
    pty_write(pane->pty, bytes.data, bytes.length);
}

/* The program has the focus while any viewer does. */
static void update_focus(struct pane_process *pane)
{
    bool focused = false;
    for (size_t i = 0; i < pane->viewer_count; i++)
        focused |= pane->viewers[i]->focused;
    if (focused != pane->focused)
        send_event(pane, (struct input_event){INPUT_FOCUS, .focused = focused});
    pane->focused = focused;
}

static void resize(uv_timer_t *timer)
{
    struct pane_process *pane = timer->data;
    struct pane_size size = pane->wanted_size;
    uv_timer_stop(timer);
    if (memcmp(&size, &pane->size, sizeof size) == 0)
        return;
    pane->size = size;
    pane->resized = uv_now(&pane->loop);
    term_resize(pane->term, size.cols, size.rows);
    term_set_cell_size(pane->term, size.cell);
    pty_resize(pane->pty, size.cols, size.rows, size.cell);
    const int32_t numbers[] = {htole32(size.cols), htole32(size.rows), htole32(size.cell.width),
                               htole32(size.cell.height)};
    broadcast(pane, PANE_RESIZED, (const char *)numbers, sizeof numbers);
    update_viewers(pane);
}

static void want_size(struct pane_process *pane, const struct frame *frame)
{
    struct pane_size *size = &pane->wanted_size;
    int width = frame_number(frame, 2), height = frame_number(frame, 3);
    size->cols = CLAMP(frame_number(frame, 0), 1, TERM_MAX_SIZE);
    size->rows = CLAMP(frame_number(frame, 1), 1, TERM_MAX_SIZE);
    if (MIN(width, height) > 0 && MAX(width, height) <= MAX_CELL_SIZE)
        size->cell = (struct cell_size){width, height};
    uint64_t delay = pace_delay(uv_now(&pane->loop) - pane->resized);
    if (delay)
        uv_timer_start(pane->resize_timer, resize, delay, 0);
    else
        resize(pane->resize_timer);
}

static void restore_size(uv_timer_t *timer)
{
    const struct pane_process *pane = timer->data;
    pty_resize(pane->pty, pane->size.cols, pane->size.rows, pane->size.cell);
}

static void attach(struct pane_process *pane, int fd, bool new_program)
{
    if (fd < 0)
        return;
    if (new_program) {
        pty_detach(pane->pty);
        term_recover(pane->term);
    }
    /* A terminal that is new to a running program makes it redraw, by changing the size twice. */
    bool redraw = !new_program && !pty_was_attached(pane->pty);
    pty_attach(pane->pty, fd);
    pty_resize(pane->pty, pane->size.cols + redraw, pane->size.rows, pane->size.cell);
    if (redraw)
        loop_soon(pane->redraw_timer, restore_size, REDRAW_MS);
}

static struct viewport *viewport_of(struct viewer *viewer)
{
    if (!viewer->viewport)
        viewer->viewport = viewport_new(viewer->pane->term);
    return viewer->viewport;
}

static void answer(struct viewer *viewer, const struct frame *frame)
{
    AUTO_BUF struct buf text = {0};
    int question = frame_number(frame, 0);
    if (question == PANE_ASK_SELECTION)
        viewport_selection(viewport_of(viewer), &text);
    else if (question == PANE_ASK_LINKS)
        term_links(viewer->pane->term, &text);
    else
        term_capture(viewer->pane->term, question == PANE_ASK_HISTORY, &text);
    size_t excess = text.length - MIN(text.length, FRAME_MAX_PAYLOAD);
    send_frame(viewer, frame->stream, PANE_ANSWER, buf_text(&text) + excess, text.length - excess);
}

static void run_viewport_command(struct viewer *viewer, const struct frame *frame)
{
    size_t length;
    const char *tail = frame_tail(frame, 3, &length);
    AUTO_FREE char *text = mem_strndup(tail, length);
    if ((uint32_t)frame_number(frame, 0) < VIEWPORT_COMMAND_COUNT)
        viewport_run(viewport_of(viewer), frame_number(frame, 0), frame_number(frame, 1),
                     frame_number(frame, 2), text);
}

static void on_input_frame(struct viewer *viewer, const struct frame *frame)
{
    struct input_event event = {INPUT_PASTE, .paste = frame->payload,
                                .paste_length = frame->length};
    if (frame->type == PANE_KEY)
        event = (struct input_event){INPUT_KEY,
                                     .key = {frame_number(frame, 0), frame_number(frame, 1),
                                             frame_number(frame, 2), frame_number(frame, 3)}};
    else if (frame->type == PANE_MOUSE)
        event = (struct input_event){INPUT_MOUSE,
                                     .mouse = {frame_number(frame, 0), frame_number(frame, 1),
                                               frame_number(frame, 2), frame_number(frame, 3),
                                               frame_number(frame, 4)}};
    send_event(viewer->pane, event);
    viewer->typed = true;
}

static void set_outer_colours(struct pane_process *pane, const struct frame *frame)
{
    struct outer_colours outer = {.scheme =
                                      CLAMP(frame_number(frame, 2), SCHEME_UNKNOWN, SCHEME_LIGHT)};
    uint32_t *colours = outer.palette.colours;
    colours[PALETTE_FG] = COLOUR_RGB | frame_number(frame, 0);
    colours[PALETTE_BG] = COLOUR_RGB | frame_number(frame, 1);
    colours[PALETTE_CURSOR] = frame_number(frame, 3);
    for (int i = 0; i < PALETTE_BASIC; i++)
        colours[i] = frame_number(frame, 4 + i);
    term_set_outer_colours(pane->term, &outer);
}

static void on_frame(struct viewer *viewer, const struct frame *frame)
{
    struct pane_process *pane = viewer->pane;
    /* Whatever comes after a change of size counts on it. */
    if (frame->type != PANE_RESIZE && frame->type != PANE_NEXT &&
        uv_is_active((uv_handle_t *)pane->resize_timer))
        resize(pane->resize_timer);
    switch (frame->type) {
    case PANE_KEY:
    case PANE_MOUSE:
    case PANE_PASTE:
        on_input_frame(viewer, frame);
        return;
    case PANE_TYPE:
        pty_write(pane->pty, frame->payload, frame->length);
        return;
    case PANE_FOCUS:
        viewer->focused = frame_number(frame, 0);
        update_focus(pane);
        return;
    case PANE_COLOURS:
        set_outer_colours(pane, frame);
        return;
    case PANE_ASK:
        answer(viewer, frame);
        return;
    case PANE_QUIT:
        if (pane->history)
            history_file_erase(pane->history);
        _exit(0);
    case PANE_NEXT:
        viewport_of(viewer);
        viewer->waiting = true;
        break;
    case PANE_RESIZE:
        want_size(pane, frame);
        return;
    case PANE_VIEWPORT:
        run_viewport_command(viewer, frame);
        viewer->typed = true;
        break;
    case PANE_ATTACH:
        attach(pane, wire_take_fd(viewer->wire), frame_number(frame, 0));
        break;
    case PANE_DETACH:
        pty_detach(pane->pty);
        term_release(pane->term);
        save_history(pane->save_timer);
        break;
    default:
        return;
    }
    update_viewers(pane);
}

static size_t on_viewer_data(void *user, const char *bytes, size_t length)
{
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size > 0)
        on_frame(user, &frame);
    return MAX(size, 0);
}

static void on_viewer_end(void *user)
{
    AUTO_FREE struct viewer *viewer = user;
    struct pane_process *pane = viewer->pane;
    ARRAY_REMOVE_VALUE(pane->viewers, pane->viewer_count, viewer);
    viewport_free(viewer->viewport);
    wire_free(viewer->wire);
    update_focus(pane);
}

static void on_connection(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    static const struct wire_events wire_events = {on_viewer_data, on_viewer_end};
    struct pane_process *pane = watch->data;
    int fd = accept4(PANE_LISTEN_FD, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    struct viewer *viewer = mem_alloc(sizeof *viewer);
    *viewer = (struct viewer){pane, wire_new(&pane->loop, fd, &wire_events, viewer)};
    wire_accept_fds(viewer->wire);
    ARRAY_PUSH(pane->viewers, pane->viewer_count) = viewer;
}

int pane_main(int argc, char **argv)
{
    static const struct term_events term_events = {on_reply, on_bell, on_notify, on_clipboard,
                                                   on_before_hold};
    static const struct pty_events pty_events = {on_output, on_output_paused};
    enum { COLS, ROWS, HISTORY_LINES, HAS_HISTORY_FILE, ARGUMENTS };
    long numbers[ARGUMENTS];
    for (int i = 0; i < ARGUMENTS; i++)
        if (argc != ARGUMENTS || !text_parse_int(argv[i], 0, INT32_MAX, &numbers[i]))
            return 2;
    signal(SIGPIPE, SIG_IGN);
    AUTO_ERROR struct error error = {0};
    if (!pane_confine(&error)) {
        fprintf(stderr, "%s\n", error.message);
        return 1;
    }
    struct pane_process pane = {0};
    int failure = uv_loop_init(&pane.loop);
    if (failure) {
        fprintf(stderr, "libuv cannot start (%s)\n", uv_strerror(failure));
        _exit(1);
    }
    pane.term = term_new((int)numbers[COLS], (int)numbers[ROWS], (int)numbers[HISTORY_LINES],
                         &term_events, &pane);
    term_size(pane.term, &pane.size.cols, &pane.size.rows);
    pane.wanted_size = pane.size;
    if (numbers[HAS_HISTORY_FILE])
        pane.history = history_file_open(PANE_HISTORY_FD, pane.term);
    pane.pty = pty_new(&pane.loop, &pty_events, &pane);
    pane.frame_timer = loop_timer(&pane.loop, &pane);
    pane.hold_timer = loop_timer(&pane.loop, &pane);
    pane.redraw_timer = loop_timer(&pane.loop, &pane);
    pane.resize_timer = loop_timer(&pane.loop, &pane);
    pane.save_timer = loop_timer(&pane.loop, &pane);
    loop_signal(&pane.loop, SIGTERM, on_terminated, &pane);
    loop_watch(&pane.loop, PANE_LISTEN_FD, on_connection, &pane);
    uv_run(&pane.loop, UV_RUN_DEFAULT);
    _exit(1);
}
