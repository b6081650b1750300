#include "ui/network/parked.h"

#include "base/loop.h"
#include "base/text.h"
#include "broker/common/parked_text.h"
#include "ui/widgets/dialog.h"

/* A key that was meant for something else must not approve what has only just appeared. */
enum { POLL_MS = 400, READING_MS = 500 };

struct parked_view {
    struct view view;
    struct parked_list list;
    char *first_branch;
    /* By id. Only the user moves it: if its request goes, nothing is selected. */
    char *selected;
    uint64_t selected_at;
    int top, scrolled;
    uv_timer_t *timer;
    bool asking, outdated;
};

int parked_count(const struct app *app)
{
    int count = 0;
    EACH (branch, app->state.branches, app->state.branch_count)
        count += branch->net.parked;
    return count;
}

static int selected_row(const struct parked_view *parked)
{
    for (size_t i = 0; i < parked->list.count; i++)
        if (text_equal(parked->list.parked[i].id, parked->selected))
            return (int)i;
    return -1;
}

static void select_row(struct parked_view *parked, size_t row)
{
    mem_replace(&parked->selected, row < parked->list.count ? parked->list.parked[row].id : NULL);
    parked->selected_at = uv_now(&parked->view.app->loop);
    parked->scrolled = 0;
}

static void on_list(void *user, json_t *result, const struct error *error)
{
    struct parked_view *parked = user;
    parked->asking = false;
    if (error || parked->outdated)
        return;
    parked_list_free(&parked->list);
    parked->list = parked_list_read(result);
    if (parked->selected)
        return;
    size_t row = 0;
    while (row < parked->list.count &&
           !text_equal(parked->list.parked[row].branch, parked->first_branch))
        row++;
    select_row(parked, row < parked->list.count ? row : 0);
}

static void ask(uv_timer_t *timer)
{
    struct parked_view *parked = timer->data;
    if (parked->asking || !view_is_on_top(&parked->view))
        return;
    parked->asking = true;
    parked->outdated = false;
    app_call(parked->view.app, "net.parked", json_object(), on_list, parked);
}

static void draw_list(struct parked_view *parked, struct canvas canvas)
{
    int count = (int)parked->list.count, current = selected_row(parked), name_width = 0;
    struct canvas box = draw_box(canvas, "Waiting for your approval", true);
    /* Here too, since the notice of a new request covers the hint bar. */
    AUTO_FREE char *yes = context_key_name(parked->view.app, "parked", "approve");
    AUTO_FREE char *no = context_key_name(parked->view.app, "parked", "reject");
    AUTO_FREE char *keys = mem_printf(" %s approve · %s reject ", yes, no);
    if (count)
        draw_right(canvas, canvas.cols - 2, canvas.rows - 1, ROLE_ACCENT, keys);
    else
        draw_text(box, 1, 0, ROLE_MUTED, "No request waits.");
    EACH (request, parked->list.parked, parked->list.count)
        name_width = CLAMP(text_width(request->branch), name_width, box.cols / 4);
    parked->top = draw_scroll_to(parked->top, MAX(current, 0), count, box.rows);
    for (int i = MAX(parked->top, 0); i < MIN(count, parked->top + box.rows); i++) {
        const struct parked_request *request = &parked->list.parked[i];
        struct canvas line = draw_line(box, i - parked->top);
        if (i == current)
            line = draw_backdrop(line, ROLE_CURRENT);
        enum role role = i == current ? ROLE_CURRENT : ROLE_TEXT;
        int64_t left = MAX(request->expires - time(NULL), 0);
        AUTO_FREE char *headline = parked_headline(request), *size = parked_size(request);
        AUTO_FREE char *aside =
            mem_printf("%s  %d:%02d left", size, (int)left / 60, (int)left % 60);
        draw_text(line, 1, 0, role, i == current ? "▸" : " ");
        draw_name(draw_part(line, 0, 0, 3 + name_width, 1), 3, role, request->branch);
        draw_text(draw_part(line, 0, 0, line.cols - text_width(aside) - 2, 1), name_width + 5, 0,
                  role, headline);
        draw_right(line, line.cols - 1, 0, i == current ? role : ROLE_MUTED, aside);
    }
}

/* Cuts it at the edge and not at spaces, so that every character shows. Returns the next row. */
static int draw_folded(struct canvas canvas, int row, enum role role, const char *lead,
                       const char *text)
{
    int room = MAX(canvas.cols - text_width(lead), 2);
    do {
        size_t length = 0;
        for (int width = 0; text[length];) {
            int32_t code;
            size_t size = text_decode(text + length, strnlen(text + length, 4), &code);
            if ((width += MAX(text_code_width(code), 0)) > room)
                break;
            length += size;
        }
        if (row >= 0 && row < canvas.rows)
            draw_printf(canvas, draw_text(canvas, 0, row, ROLE_MUTED, lead), row, role, "%.*s",
                        (int)length, text);
        text += length;
        row++;
    } while (*text);
    return row;
}

static int draw_request(const struct parked_request *request, struct canvas canvas, int row)
{
    AUTO_FREE char *headline = parked_headline(request);
    AUTO_STRV struct strv details = parked_details(request);
    row = draw_folded(canvas, row, ROLE_HEADING, "", headline);
    EACH (line, details.items, details.count)
        row = **line == ' '
                  ? draw_folded(canvas, row, ROLE_TEXT, "│ ", *line + 2)
                  : draw_folded(canvas, row, **line == '!' ? ROLE_WARNING : ROLE_MUTED, "", *line);
    return row;
}

static void draw_details(struct parked_view *parked, struct canvas canvas)
{
    int row = selected_row(parked);
    const struct parked_request *request = row < 0 ? NULL : &parked->list.parked[row];
    struct canvas box = draw_box(canvas, request ? request->branch : NULL, false);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    if (!request) {
        if (parked->selected)
            draw_paragraph(box, 0, ROLE_WARNING,
                           "That request is gone: it was given up, or decided elsewhere.");
        return;
    }
    int rows = draw_request(request, draw_part(box, 0, 0, box.cols, 0), 0);
    parked->scrolled = CLAMP(parked->scrolled, 0, MAX(rows - box.rows, 0));
    draw_request(request, box, -parked->scrolled);
    int below = rows - box.rows - parked->scrolled;
    AUTO_FREE char *key = context_key_name(parked->view.app, "list", "page-down");
    AUTO_FREE char *more = mem_printf(" %d more line%s: %s ", below, text_plural(below), key);
    if (below > 0)
        draw_right(canvas, canvas.cols - 2, canvas.rows - 1, ROLE_WARNING, more);
}

static void draw(struct view *view, struct canvas canvas)
{
    struct parked_view *parked = (struct parked_view *)view;
    int rows = CLAMP((int)parked->list.count + 2, 3, canvas.rows / 3);
    draw_list(parked, draw_part(canvas, 0, 0, canvas.cols, rows));
    draw_details(parked, draw_part(canvas, 0, rows, canvas.cols, canvas.rows - rows));
}

/* Single steps choose among the requests; all else scrolls the chosen one. */
static void move(struct view *view, enum motion motion)
{
    enum { FAR = 100000 };
    struct parked_view *parked = (struct parked_view *)view;
    int row = selected_row(parked), count = (int)parked->list.count;
    if (motion == MOTION_UP || motion == MOTION_DOWN)
        select_row(parked, row < 0 ? 0 : view_apply_motion(motion, row, count, 1));
    else
        parked->scrolled = view_apply_motion(motion, parked->scrolled, FAR, view->rows / 2);
}

static void decide(struct view *view, int approved)
{
    struct parked_view *parked = (struct parked_view *)view;
    int row = selected_row(parked);
    if (row < 0) {
        app_say(view->app, ROLE_WARNING, "No request is selected");
        return;
    }
    if (approved && uv_now(&view->app->loop) - parked->selected_at < READING_MS) {
        app_say(view->app, ROLE_WARNING, "Not approved: it has only just appeared");
        return;
    }
    struct parked_request *request = &parked->list.parked[row];
    AUTO_FREE char *headline = parked_headline(request);
    AUTO_FREE char *success = mem_printf("%s %s", approved ? "Approved" : "Rejected", headline);
    dialog_request(view->app, approved ? "net.approve" : "net.reject",
                   PACK(decision_request, request->branch, strv_borrow(LIST(request->id))),
                   success);
    parked_request_free(request);
    ARRAY_REMOVE(parked->list.parked, parked->list.count, row);
    parked->outdated = parked->asking;
    select_row(parked, (size_t)row < parked->list.count ? row : 0);
    if (!parked->list.count)
        view_close(view);
}

const struct context parked_context = {
    "parked", "Approvals",
    (const struct action[]){{"approve", "let the request go out", decide, true, ACTION_HINT},
                            {"reject", "refuse the request", decide, false, ACTION_HINT},
                            {0}}};

static void free_view(struct view *view)
{
    struct parked_view *parked = (struct parked_view *)view;
    loop_drop(parked->timer);
    parked_list_free(&parked->list);
    free(parked->first_branch);
    free(parked->selected);
}

void parked_open(struct app *app, const char *branch)
{
    static const struct view_ops ops = {
        .draw = draw, .keys = &parked_context, .move = move, .free = free_view};
    struct parked_view *parked = view_push(app, &ops, sizeof *parked);
    parked->first_branch = mem_strdup(branch);
    parked->timer = loop_timer(&app->loop, parked);
    uv_timer_start(parked->timer, ask, 0, POLL_MS);
}
