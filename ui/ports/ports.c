#include "ui/ports/ports.h"

#include "base/loop.h"
#include "base/tcp.h"
#include "base/text.h"
#include "ui/core/desktop.h"
#include "ui/widgets/dialog.h"

enum { POLL_MS = 1000, PROGRAM_COL = 10, HOST_COL = 28 };

struct ports_view {
    struct view view;
    char *branch, *failure;
    struct port_list list;
    bool answered;
    /* By number, not row: the branch adds to the list, and must not move a port under the key. */
    int selected, top;
    uv_timer_t *timer;
    bool asking;
};

static int selected_index(const struct ports_view *ports)
{
    for (size_t i = 0; i < ports->list.count; i++)
        if (ports->list.ports[i].mapping.port == ports->selected)
            return (int)i;
    return -1;
}

static void on_list(void *user, json_t *result, const struct error *error)
{
    struct ports_view *ports = user;
    ports->asking = false;
    mem_replace(&ports->failure, error ? error->message : NULL);
    port_list_free(&ports->list);
    ports->list = port_list_read(result);
    ports->answered = result;
    if (!ports->selected && ports->list.count)
        ports->selected = ports->list.ports[0].mapping.port;
}

static void ask(uv_timer_t *timer)
{
    struct ports_view *ports = timer->data;
    if (ports->asking)
        return;
    ports->asking = true;
    app_call(ports->view.app, "port.list", PACK(branch_request, ports->branch), on_list, ports);
}

static void draw_row(const struct port_listing *row, struct canvas line, bool current)
{
    int host_port = row->mapping.host_port;
    line = current ? draw_backdrop(line, ROLE_CURRENT) : line;
    draw_text(line, 0, 0, ROLE_ACCENT, current ? "▸" : " ");
    draw_printf(line, 2, 0, ROLE_TEXT, "%5d", row->mapping.port);
    struct canvas program = draw_part(line, PROGRAM_COL, 0, HOST_COL - PROGRAM_COL - 1, 1);
    if (row->listening)
        draw_text(program, 0, 0, ROLE_TEXT, text_or(row->program, "?"));
    else
        draw_text(program, 0, 0, ROLE_MUTED,
                  row->mapping.kind == PORT_GRANT ? "the host's" : "nothing yet");
    if (row->mapping.problem)
        draw_text(line, HOST_COL, 0, ROLE_BAD, row->mapping.problem);
    else if (row->mapping.kind == PORT_FORWARD)
        draw_printf(line, HOST_COL, 0, ROLE_GOOD, "forwarded to 127.0.0.1:%d", host_port);
    else if (row->mapping.kind == PORT_GRANT)
        draw_printf(line, HOST_COL, 0, ROLE_WARNING, "granted: it reaches port %d of the host",
                    host_port);
    else
        draw_text(line, HOST_COL, 0, ROLE_MUTED, "not forwarded");
}

static void draw(struct view *view, struct canvas canvas)
{
    struct ports_view *ports = (struct ports_view *)view;
    enum branch_status status = listing_branch(&view->app->state, ports->branch)->info.status;
    AUTO_FREE char *title = mem_printf("Ports of %s", ports->branch);
    struct canvas box = draw_box(canvas, title, true);
    struct canvas list = draw_part(box, 0, 1, box.cols, box.rows);
    int count = (int)ports->list.count, current = selected_index(ports);
    draw_text(box, 3, 0, ROLE_MUTED, "PORT");
    draw_text(box, PROGRAM_COL, 0, ROLE_MUTED, "PROGRAM");
    draw_text(box, HOST_COL, 0, ROLE_MUTED, "ON THE HOST");
    ports->top = draw_scroll_to(ports->top, MAX(current, 0), count, list.rows);
    for (int i = ports->top; i < MIN(count, ports->top + list.rows); i++)
        draw_row(&ports->list.ports[i], draw_line(list, i - ports->top), i == current);
    if (ports->failure)
        draw_text(list, 3, 1, ROLE_BAD, ports->failure);
    else if (!count && ports->answered && status == STATUS_RUNNING)
        draw_text(list, 3, 1, ROLE_MUTED, "Nothing listens. A server shows here once it starts.");
    else if (!count && ports->answered)
        draw_printf(list, 3, 1, ROLE_MUTED, "The branch is %s.",
                    status ? branch_status_names[status] : "gone");
}

static void move(struct view *view, enum motion motion)
{
    struct ports_view *ports = (struct ports_view *)view;
    int count = (int)ports->list.count, current = selected_index(ports);
    int next = current < 0 ? 0 : view_apply_motion(motion, current, count, view->rows - 3);
    ports->selected = count ? ports->list.ports[next].mapping.port : 0;
}

static void on_changed(void *user, json_t *result UNUSED, const struct error *error)
{
    struct ports_view *ports = user;
    dialog_error(ports->view.app, error);
    ask(ports->timer);
}

static void change(struct ports_view *ports, const char *op, int port, int host_port,
                   control_done_fn *done)
{
    app_call(ports->view.app, op, PACK(port_request, ports->branch, port, host_port), done, ports);
}

static const struct port_listing *selected_row(struct ports_view *ports)
{
    int index = selected_index(ports);
    if (index < 0)
        app_say(ports->view.app, ROLE_WARNING, "No port is selected");
    return index < 0 ? NULL : &ports->list.ports[index];
}

static void on_forwarded_to_browse(void *user, json_t *result, const struct error *error)
{
    PARSED(mapped_port, made, result);
    AUTO_FREE char *url = mem_printf("http://127.0.0.1:%d/", made.host_port);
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

static void end_mapping(struct view *view, int argument UNUSED)
{
    struct ports_view *ports = (struct ports_view *)view;
    const struct port_listing *row = selected_row(ports);
    if (row && row->mapping.kind == PORT_PRIVATE)
        app_say(view->app, ROLE_TEXT, "Port %d is not forwarded", ports->selected);
    else if (row)
        change(ports, row->mapping.kind == PORT_GRANT ? "port.revoke" : "port.close",
               ports->selected, row->mapping.host_port, on_changed);
}

/* The answer is one port or two. The first is the branch's for a forward, else the host's. */
static void on_ports_entered(struct app *app, json_t *grant, const char *answer)
{
    struct ports_view *ports = (struct ports_view *)app_top(app);
    AUTO_STRV struct strv words = strv_pieces(answer, " :");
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
        {"end", "end its forward or grant", end_mapping, 0, ACTION_HINT},
        {"add", "forward a port by its number", ask_for_ports, false, ACTION_HINT},
        {"grant", "let the branch reach a port of the host", ask_for_ports, true, ACTION_HINT},
        {0}}};

static void free_view(struct view *view)
{
    struct ports_view *ports = (struct ports_view *)view;
    loop_drop(ports->timer);
    port_list_free(&ports->list);
    free(ports->branch);
    free(ports->failure);
}

void ports_show(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw, .keys = &ports_context, .move = move, .free = free_view};
    struct ports_view *ports = view_push(app, &ops, sizeof *ports);
    ports->branch = mem_strdup(branch);
    ports->timer = loop_timer(&app->loop, ports);
    uv_timer_start(ports->timer, ask, 0, POLL_MS);
}
