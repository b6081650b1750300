#include "ui/processes/processes.h"

#include "base/loop.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"

enum { FIRST_MS = 100, SECOND_MS = 500, POLL_MS = 1500, DEEPEST = 64, WIDE = 70 };
enum order { BY_CPU, BY_MEMORY, BY_TIME, BY_ID, ORDERS };

struct process_row {
    const struct listed_process *process;
    double cpu, rank; /* the first in percent of a core, since the look before */
    int depth;
    bool placed;
};

struct process_view {
    struct view view;
    char *branch, *problem;
    struct process_list list;
    struct process_row *rows;
    uint64_t looked;
    enum order order;
    bool as_tree, asking;
    int selected, top; /* the first is a process's id */
    uv_timer_t *timer;
};

static int by_rank(const void *a, const void *b)
{
    const struct process_row *one = a, *other = b;
    if (one->rank != other->rank)
        return one->rank > other->rank ? -1 : 1;
    return (one->process->memory < other->process->memory) -
           (one->process->memory > other->process->memory);
}

static void add_tree(struct process_view *view, struct process_row *row, int depth,
                     struct process_row **end)
{
    row->placed = true;
    row->depth = depth;
    *(*end)++ = *row;
    EACH (child, view->rows, depth < DEEPEST ? view->list.count : 0)
        if (!child->placed && child->process->parent == row->process->pid)
            add_tree(view, child, depth + 1, end);
}

/* The guest says who is whose parent, so there may be orphans and circles. */
static void arrange_as_tree(struct process_view *view)
{
    struct process_row *tree = mem_alloc(view->list.count * sizeof *tree), *end = tree;
    for (int pass = 0; pass < 2; pass++)
        EACH (row, view->rows, view->list.count)
            if (!row->placed && (pass || !row->process->parent))
                add_tree(view, row, 0, &end);
    free(view->rows);
    view->rows = tree;
}

static void arrange(struct process_view *view)
{
    if (!view->list.count)
        return;
    EACH (row, view->rows, view->list.count) {
        const double ranks[] = {row->cpu, (double)row->process->memory,
                                (double)row->process->cpu_ms, -row->process->pid};
        *row = (struct process_row){row->process, row->cpu,
                                    ranks[view->as_tree ? BY_ID : view->order]};
    }
    qsort(view->rows, view->list.count, sizeof *view->rows, by_rank);
    if (view->as_tree)
        arrange_as_tree(view);
}

static void ask(uv_timer_t *timer);

static void on_list(void *user, json_t *result, const struct error *error)
{
    struct process_view *view = user;
    struct process_list old = view->list;
    uint64_t now = uv_now(&view->view.app->loop);
    view->asking = false;
    view->list = process_list_read(result);
    mem_replace(&view->problem, error ? error->message : NULL);
    free(view->rows);
    view->rows = mem_alloc((view->list.count + 1) * sizeof *view->rows);
    for (size_t i = 0, k = 0; i < view->list.count; i++) {
        const struct listed_process *process = &view->list.processes[i];
        while (k < old.count && old.processes[k].pid < process->pid)
            k++;
        bool known = k < old.count && old.processes[k].pid == process->pid &&
                     old.processes[k].started == process->started;
        int64_t used = process->cpu_ms - (known ? old.processes[k].cpu_ms : 0);
        view->rows[i] = (struct process_row){
            process,
            old.count ? 100.0 * (double)MAX(used, 0) / (double)MAX(now - view->looked, 1) : 0};
    }
    uv_timer_start(view->timer, ask, old.count || error ? POLL_MS : SECOND_MS, POLL_MS);
    view->looked = now;
    process_list_free(&old);
    arrange(view);
}

static void ask(uv_timer_t *timer)
{
    struct process_view *view = timer->data;
    if (view->asking || !view_is_on_top(&view->view))
        return;
    view->asking = true;
    app_call(view->view.app, "branch.processes", PACK(branch_request, view->branch), on_list, view);
}

static int current_row(const struct process_view *view)
{
    for (size_t i = 0; i < view->list.count; i++)
        if (view->rows[i].process->pid == view->selected)
            return (int)i;
    return -1;
}

static void draw_row(const struct process_row *row, struct canvas line)
{
    const struct listed_process *process = row->process;
    int64_t seconds = process->cpu_ms / 1000;
    int col = draw_printf(line, 0, 0, ROLE_MUTED, "%7d ", process->pid);
    draw_text(draw_part(line, col, 0, 9, 1), 0, 0,
              text_equal(process->user, "root") ? ROLE_MUTED : ROLE_TEXT, process->user);
    col = draw_printf(line, col + 9, 0, row->cpu >= 1 ? ROLE_GRAPH_CPU : ROLE_MUTED, " %4.0f%%",
                      row->cpu);
    col = draw_printf(line, col, 0, ROLE_TEXT, " %5s ", text_format_size(process->memory).text);
    if (line.cols >= WIDE)
        col = draw_printf(line, col, 0, ROLE_MUTED, "%4d:%02d %3d %-1s ",
                          (int)MIN(seconds / 60, 9999), (int)(seconds % 60),
                          MIN(process->threads, 999), process->state);
    if (row->depth)
        col = draw_text(line, col + 2 * (MIN(row->depth, 12) - 1), 0, ROLE_MUTED, "└ ");
    draw_text(line, col, 0, text_equal(process->state, "R") ? ROLE_GOOD : ROLE_TEXT,
              process->command);
}

static void draw_table(struct view *whole, struct canvas box)
{
    struct process_view *view = (struct process_view *)whole;
    int count = (int)view->list.count, current = current_row(view), rows = MAX(box.rows - 1, 0);
    if (view->problem) {
        draw_paragraph(draw_part(box, 1, 0, box.cols - 2, box.rows), 0, ROLE_MUTED, view->problem);
        return;
    }
    draw_printf(box, 0, 0, ROLE_MUTED, "    PID USER        CPU   MEM %sCOMMAND",
                box.cols >= WIDE ? "   TIME THR S " : "");
    view->top = draw_scroll_to(view->top, MAX(current, 0), count, rows);
    for (int i = view->top; i < MIN(count, view->top + rows); i++) {
        struct canvas line = draw_line(box, 1 + i - view->top);
        draw_row(&view->rows[i], i == current ? draw_backdrop(line, ROLE_CURRENT) : line);
    }
}

static void draw(struct view *whole, struct canvas canvas)
{
    static const char *const orders[] = {"by CPU", "by memory", "by time", "by id"};
    const struct process_view *view = (struct process_view *)whole;
    AUTO_FREE char *title = mem_printf("%zu processes in %s, %s", view->list.count, view->branch,
                                       view->as_tree ? "as a tree" : orders[view->order]);
    draw_table(whole, draw_box(canvas, title, true));
}

static void move(struct view *whole, enum motion motion)
{
    struct process_view *view = (struct process_view *)whole;
    int row = current_row(view), count = (int)view->list.count;
    if (count)
        view->selected =
            view->rows[row < 0 && motion <= MOTION_DOWN
                           ? 0
                           : view_apply_motion(motion, MAX(row, 0), count, whole->rows - 3)]
                .process->pid;
}

static void click(struct view *whole, const struct input_event *event)
{
    enum { ROWS_ABOVE = 2 };
    struct process_view *view = (struct process_view *)whole;
    if (event->kind != INPUT_MOUSE || event->mouse.action != MOUSE_PRESS ||
        event->mouse.row < ROWS_ABOVE)
        return;
    size_t row = view->top + event->mouse.row - ROWS_ABOVE;
    if (row < view->list.count)
        view->selected = view->rows[row].process->pid;
}

static void rearrange(struct view *whole, int as_tree)
{
    struct process_view *view = (struct process_view *)whole;
    if (!as_tree && !view->as_tree)
        view->order = (view->order + 1) % ORDERS;
    view->as_tree = as_tree && !view->as_tree;
    arrange(view);
}

static void send_term(struct app *app, json_t *request, const char *answer UNUSED)
{
    dialog_request(app, "branch.signal", json_incref(request), "The signal is sent");
}

static void send_kill(struct app *app, json_t *request, const char *answer)
{
    json_object_set_new(request, "kill", json_true());
    send_term(app, request, answer);
}

static void ask_to_end(struct view *whole, int argument UNUSED)
{
    const struct process_view *view = (struct process_view *)whole;
    int row = current_row(view);
    if (row < 0) {
        app_say(whole->app, ROLE_WARNING, "Move to a process first");
        return;
    }
    const char *command = view->rows[row].process->command;
    AUTO_FREE char *text = mem_printf("End process %d in %s?\n\n%.*s", view->selected, view->branch,
                                      (int)text_clip(command, 200), command);
    dialog_ask(whole->app, "End a process", text, (struct reply){"ask it to end", send_term},
               (struct reply){"kill it", send_kill},
               PACK(signal_request, view->branch, view->selected));
}

const struct context processes_context = {
    "processes", "Processes",
    (const struct action[]){
        {"sort", "sort by CPU, memory, time or id", rearrange, false, ACTION_HINT},
        {"tree", "show them as a tree, or as a list", rearrange, true, ACTION_HINT},
        {"end", "end the process", ask_to_end, 0, ACTION_HINT},
        {0}}};

static void free_view(struct view *whole)
{
    struct process_view *view = (struct process_view *)whole;
    loop_drop(view->timer);
    process_list_free(&view->list);
    free(view->rows);
    free(view->branch);
    free(view->problem);
}

/* It waits a moment, for a cursor that is only passing. */
static struct view *begin(struct process_view *view, const char *branch)
{
    view->branch = mem_strdup(branch);
    view->timer = loop_timer(&view->view.app->loop, view);
    uv_timer_start(view->timer, ask, FIRST_MS, POLL_MS);
    return &view->view;
}

void processes_open(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw, .keys = &processes_context, .input = click, .move = move, .free = free_view};
    begin(view_push(app, &ops, sizeof(struct process_view)), branch);
}

struct view *processes_embed(struct app *app, const char *branch)
{
    static const struct view_ops ops = {.draw = draw_table, .free = free_view};
    return begin(view_embed(app, &ops, sizeof(struct process_view)), branch);
}
