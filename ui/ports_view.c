/* A branch's ports: what listens, what is forwarded, and what it has been granted. */
#include "ui/access.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/tcp.h"
#include "base/text.h"
#include "ui/desktop.h"
#include "ui/dialog.h"

enum { POLL_MS = 1000, PROGRAM_COL = 10, HOST_COL = 28 };

struct ports_view {
    struct view view;
    char *branch, *failure;
    json_t *rows; /* NULL until the first answer */
    /* By number, not row: the branch adds to the list, and must not move a port under the key. */
    int selected, top;
    uv_timer_t *timer;
    bool asking;
};

static bool is_kind(const json_t *row, const char *kind)
{
    return text_equal(record_text(row, "kind"), kind);
}

static int selected_index(const struct ports_view *ports)
{
    for (size_t i = 0; i < json_array_size(ports->rows); i++)
        if (record_int(json_array_get(ports->rows, i), "port") == ports->selected)
            return (int)i;
    return -1;
}

static void on_list(void *user, json_t *result, const struct error *error)
{
    struct ports_view *ports = user;
    ports->asking = false;
    mem_replace(&ports->failure, error ? error->message : NULL);
    json_decref(ports->rows);
    ports->rows = json_incref(json_object_get(result, "ports"));
    if (!ports->selected)
        ports->selected = (int)record_int(json_array_get(ports->rows, 0), "port");
}

static void ask(uv_timer_t *timer)
{
    struct ports_view *ports = timer->data;
    if (ports->asking)
        return;
    ports->asking = true;
    app_call(ports->view.app, "port.list", json_pack("{ss}", "branch", ports->branch), on_list,
             ports);
}

static void draw_row(const json_t *row, struct canvas line, bool current)
{
    int host_port = (int)record_int(row, "host_port");
    line = current ? draw_backdrop(line, ROLE_CURRENT) : line;
    draw_text(line, 0, 0, ROLE_ACCENT, current ? "▸" : " ");
    draw_printf(line, 2, 0, ROLE_TEXT, "%5d", (int)record_int(row, "port"));
    struct canvas program = draw_part(line, PROGRAM_COL, 0, HOST_COL - PROGRAM_COL - 1, 1);
    if (record_bool(row, "listening"))
        draw_text(program, 0, 0, ROLE_TEXT, record_text_or(row, "program", "?"));
    else
        draw_text(program, 0, 0, ROLE_MUTED, is_kind(row, "grant") ? "the host's" : "nothing yet");
    if (record_text(row, "problem"))
        draw_text(line, HOST_COL, 0, ROLE_BAD, record_text(row, "problem"));
    else if (is_kind(row, "forward"))
        draw_printf(line, HOST_COL, 0, ROLE_GOOD, "forwarded to 127.0.0.1:%d", host_port);
    else if (is_kind(row, "grant"))
        draw_printf(line, HOST_COL, 0, ROLE_WARNING, "granted: it reaches port %d of the host",
                    host_port);
    else
        draw_text(line, HOST_COL, 0, ROLE_MUTED, "not forwarded");
}

static void draw(struct view *view, struct canvas canvas)
{
    struct ports_view *ports = (struct ports_view *)view;
    const char *status = record_text(app_named(view->app, "branches", ports->branch), "status");
    AUTO_FREE char *title = mem_printf("Ports of %s", ports->branch);
    struct canvas box = draw_box(canvas, title, true);
    struct canvas list = draw_part(box, 0, 1, box.cols, box.rows);
    int count = (int)json_array_size(ports->rows), current = selected_index(ports);
    draw_text(box, 3, 0, ROLE_MUTED, "PORT");
    draw_text(box, PROGRAM_COL, 0, ROLE_MUTED, "PROGRAM");
    draw_text(box, HOST_COL, 0, ROLE_MUTED, "ON THE HOST");
    ports->top = draw_scroll_to(ports->top, MAX(current, 0), count, list.rows);
    for (int i = ports->top; i < MIN(count, ports->top + list.rows); i++)
        draw_row(json_array_get(ports->rows, i), draw_line(list, i - ports->top), i == current);
    if (ports->failure)
        draw_text(list, 3, 1, ROLE_BAD, ports->failure);
    else if (!count && ports->rows && text_equal(status, "running"))
        draw_text(list, 3, 1, ROLE_MUTED, "Nothing listens. A server shows here once it starts.");
    else if (!count && ports->rows)
        draw_printf(list, 3, 1, ROLE_MUTED, "The branch is %s.", status ? status : "gone");
}

static void move(struct view *view, enum motion motion)
{
    struct ports_view *ports = (struct ports_view *)view;
    int count = (int)json_array_size(ports->rows), current = selected_index(ports);
    int next = current < 0 ? 0 : view_apply_motion(motion, current, count, view->rows - 3);
    ports->selected = (int)record_int(json_array_get(ports->rows, next), "port");
}

static void on_changed(void *user, json_t *result UNUSED, const struct error *error)
{
    struct ports_view *ports = user;
    if (error)
        dialog_error(ports->view.app, error);
    ask(ports->timer);
}

static void change(struct ports_view *ports, const char *op, int port, int host_port,
                   control_done_fn *done)
{
    app_call(ports->view.app, op,
             json_pack("{ss si si}", "branch", ports->branch, "port", port, "host_port", host_port),
             done, ports);
}

static const json_t *selected_row(struct ports_view *ports)
{
    const json_t *row = json_array_get(ports->rows, selected_index(ports));
    if (!row)
        app_say(ports->view.app, ROLE_WARNING, "No port is selected");
    return row;
}

static void on_forwarded_to_browse(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE char *url = mem_printf("http://127.0.0.1:%d/", (int)record_int(result, "host_port"));
    if (!error)
        desktop_open(((struct view *)user)->app, url);
    on_changed(user, result, error);
}

static void forward(struct view *view, int browse)
{
    struct ports_view *ports = (struct ports_view *)view;
    if (selected_row(ports))
        change(ports, "port.forward", ports->selected, 0,
               browse ? on_forwarded_to_browse : on_changed);
}

static void end_passage(struct view *view, int argument UNUSED)
{
    struct ports_view *ports = (struct ports_view *)view;
    const json_t *row = selected_row(ports);
    if (is_kind(row, "private"))
        app_say(view->app, ROLE_TEXT, "Port %d is not forwarded", ports->selected);
    else if (row)
        change(ports, is_kind(row, "grant") ? "port.revoke" : "port.close", ports->selected,
               (int)record_int(row, "host_port"), on_changed);
}

/* The answer is one port or two. The first is the branch's for a forward, else the host's. */
static void on_ports_entered(struct app *app, json_t *grant, const char *answer)
{
    struct ports_view *ports = (struct ports_view *)app_top(app);
    AUTO_STRV struct strv words = {0};
    strv_split(&words, answer, " :");
    long first = 0, second = 0;
    if (!words.count || words.count > 2 || !text_parse_int(words.items[0], 1, PORT_MAX, &first) ||
        (words.count == 2 && !text_parse_int(words.items[1], 1, PORT_MAX, &second))) {
        app_say(app, ROLE_BAD, "A port is a number from 1 to %d", PORT_MAX);
    } else if (json_is_true(grant)) {
        ports->selected = (int)(second ? second : first);
        change(ports, "port.grant", (int)second, (int)first, on_changed);
    } else {
        ports->selected = (int)first;
        change(ports, "port.forward", (int)first, (int)second, on_changed);
    }
}

static void ask_for_ports(struct view *view, int grant)
{
    dialog_prompt(view->app,
                  grant ? "Let the branch reach: HOST-PORT [PORT]" : "Forward: PORT [HOST-PORT]",
                  NULL, on_ports_entered, json_boolean(grant));
}

const struct context ports_context = {
    "ports", "Ports",
    (const struct action[]){
        {"forward", "forward it to the host's loopback", forward, false, ACTION_HINT},
        {"browse", "forward it, and open it in the browser", forward, true, ACTION_HINT},
        {"end", "end its forward or grant", end_passage, 0, ACTION_HINT},
        {"add", "forward a port by its number", ask_for_ports, false, ACTION_HINT},
        {"grant", "let the branch reach a port of the host", ask_for_ports, true, ACTION_HINT},
        {0},
    }};

static void contexts(struct view *view UNUSED, const struct context **active)
{
    const struct context *all[] = {&ports_context, &close_context, &list_context, &global_context};
    memcpy(active, all, sizeof all);
}

static void free_view(struct view *view)
{
    struct ports_view *ports = (struct ports_view *)view;
    loop_drop(ports->timer);
    json_decref(ports->rows);
    free(ports->branch);
    free(ports->failure);
}

void ports_view_open(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw, .contexts = contexts, .move = move, .free = free_view};
    struct ports_view *ports = view_push(app, &ops, sizeof *ports);
    ports->branch = mem_strdup(branch);
    ports->timer = loop_timer(&app->loop, ports);
    uv_timer_start(ports->timer, ask, 0, POLL_MS);
}

int ports_draw_summary(const json_t *branch, struct canvas line, int col)
{
    const json_t *passages = json_object_get(branch, "ports"), *passage;
    size_t i;
    json_array_foreach (passages, i, passage)
        if (is_kind(passage, "grant"))
            col =
                draw_printf(line, col, 0, record_text(passage, "problem") ? ROLE_BAD : ROLE_WARNING,
                            "· reaches host:%d ", (int)record_int(passage, "host_port"));
    json_array_foreach (passages, i, passage)
        if (is_kind(passage, "forward"))
            col = draw_printf(line, col, 0, record_text(passage, "problem") ? ROLE_BAD : ROLE_GOOD,
                              "· serves :%d ", (int)record_int(passage, "host_port"));
    return col;
}
