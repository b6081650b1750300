#include "ui/bars.h"

#include "base/text.h"
#include "ui/core/keyboard.h"
#include "ui/dashboard/hosts.h"
#include "ui/mux/mux.h"
#include "ui/network/parked.h"
#include "ui/widgets/agent_marks.h"
#include "ui/widgets/graph.h"

/* The tabs leave room for at least the count of those who wait. */
enum { LEAST_SUMMARY = 5 };

static int tab_room(const struct app *app)
{
    return MAX(app->cols - LEAST_SUMMARY, 0);
}

void bars_click(struct app *app, int col)
{
    mux_click_tabs(app, col, tab_room(app));
}

static bool is_over_panes(const struct app *app)
{
    return app->stack[0] == app->mux && (app->depth == 1 || app->stack[1]->ops->size);
}

/* The longest way to say it that fits; NULL if nobody waits. */
static char *point_to_waiting(const struct app *app, int room)
{
    size_t parked = parked_count(app), count = parked ? parked : mux_waiting_count(app);
    if (!count)
        return NULL;
    bool prefixed = is_over_panes(app);
    AUTO_FREE char *prefix = prefixed ? context_key_name(app, "root", "prefix") : NULL;
    AUTO_FREE char *key =
        !parked    ? context_key_name(app, prefixed ? "prefix" : "dashboard", "next-alert")
        : prefixed ? context_key_name(app, "prefix", "approvals")
                   : context_key_name(app, "egress", "held");
    AUTO_FREE char *words = parked ? mem_printf(" %zu to approve", count)
                                   : mem_printf(" %zu need%s you", count, count > 1 ? "" : "s");
    AUTO_FREE char *whole =
        mem_printf("%s: %s%s%s ", words, text_or(prefix, ""), prefix ? " " : "", key);
    if (text_width(whole) <= room && (prefixed || app_top(app) == app->dashboard))
        return mem_strdup(whole);
    return text_width(words) < room ? mem_printf("%s ", words)
                                    : mem_printf(" %s %zu ", agent_mark(AGENT_NEEDS_YOU), count);
}

/* The most important comes first. Over the panes nothing ticks, so an idle screen stays silent. */
static struct strv summarize(const struct app *app)
{
    struct strv parts = {0};
    const struct job_listing *job = app_job_for(app, NULL);
    if (job)
        strv_printf(&parts, "%s %s", draw_spinner(uv_now(&app->loop)), job->title);
    int working = 0, running = 0;
    double cpu = 0, memory = 0;
    EACH (pane, app->state.panes, app->state.pane_count)
        working += pane->agent.state == AGENT_WORKING;
    if (working)
        strv_printf(&parts, "%d working", working);
    if (is_over_panes(app)) {
        AUTO_FREE char *prefix = context_key_name(app, "root", "prefix");
        AUTO_FREE char *help = context_key_name(app, "prefix", "help");
        strv_printf(&parts, "%s %s keys", prefix, help);
        return parts;
    }
    EACH (branch, app->state.branches, app->state.branch_count) {
        const json_t *samples = json_object_get(app->usage, branch->info.id);
        running += branch->info.status == STATUS_RUNNING;
        cpu += MAX(graph_latest(samples, FIGURE_CPU), 0);
        memory += MAX(graph_latest(samples, FIGURE_MEMORY), 0);
    }
    if (running) {
        strv_printf(&parts, "cpu %.0f%%", cpu);
        strv_printf(&parts, "mem %s", text_format_size((uint64_t)memory).text);
    }
    return parts;
}

static void draw_summary(const struct app *app, struct canvas canvas)
{
    AUTO_FREE char *waiting = point_to_waiting(app, canvas.cols);
    AUTO_STRV struct strv parts = summarize(app);
    AUTO_BUF struct buf rest = {0};
    int room = canvas.cols - (waiting ? text_width(waiting) : 1);
    EACH (part, parts.items, parts.count) {
        const char *gap = waiting || rest.length ? "· " : "";
        room -= text_width(gap) + text_width(*part) + 1;
        if (room >= 0)
            buf_printf(&rest, "%s%s ", gap, *part);
    }
    draw_right(canvas, canvas.cols, 0, ROLE_MUTED, buf_text(&rest));
    if (waiting)
        draw_right(canvas, canvas.cols - text_width(buf_text(&rest)), 0, ROLE_TAB_ALERT, waiting);
}

/* What must be seen even if it covers tabs, or NULL. Over the panes there is no hint bar. */
static char *urgent_text(struct app *app, enum role *role)
{
    if (keyboard_prefixed(app)) {
        *role = ROLE_LABEL_FOCUS;
        return mem_strdup(" PREFIX ");
    }
    if (is_over_panes(app) && app->message) {
        *role = app->message_role;
        return mem_printf(" %s ", app->message);
    }
    if (is_over_panes(app) && mux_broadcast_count(app)) {
        *role = ROLE_BROADCAST;
        return mem_printf(" TYPING INTO %zu PANES ", mux_broadcast_count(app));
    }
    if (is_over_panes(app) && mux_waiting_count(app))
        return NULL;
    *role = ROLE_WARNING;
    char *trouble = hosts_trouble(app);
    if (trouble || !app->state.warning || app_job_for(app, NULL))
        return trouble;
    return mem_printf(" %s ", app->state.warning);
}

void bars_draw_top(struct app *app, struct canvas canvas)
{
    canvas = draw_backdrop(canvas, ROLE_BAR);
    int end = mux_draw_tabs(app, draw_part(canvas, 0, 0, tab_room(app), 1));
    enum role role;
    AUTO_FREE char *urgent = urgent_text(app, &role);
    if (urgent)
        draw_right(canvas, canvas.cols, 0, role, urgent);
    else
        draw_summary(app, draw_part(canvas, end, 0, canvas.cols - end, 1));
}

struct hint {
    char *key;
    const char *text;
};

static int hint_width(const struct hint *hint)
{
    return text_width(hint->key) + text_width(hint->text) + 4;
}

void bars_draw_hints(struct app *app, struct canvas canvas)
{
    canvas = draw_backdrop(canvas, ROLE_BAR);
    if (app->message) {
        draw_text(canvas, 1, 0, app->message_role, app->message);
        return;
    }
    const struct context *contexts[VIEW_MAX_CONTEXTS + 1];
    keyboard_contexts(app, contexts);
    AUTO_FREE struct hint *hints = NULL;
    size_t count = 0;
    int width = -2;
    for (const struct context **context = contexts; *context; context++) {
        for (const struct action *action = (*context)->actions; action->name; action++) {
            AUTO_FREE char *key = context_key_name(app, (*context)->name, action->name);
            if (!(action->flags & ACTION_HINT) || !*key)
                continue;
            ARRAY_PUSH(hints, count) =
                (struct hint){mem_strdup(key), action->hint ? action->hint : action->name};
            width += hint_width(&hints[count - 1]);
        }
    }
    /* The last, which is the help, stays whatever else has to go. */
    while (count > 1 && width > canvas.cols) {
        width -= hint_width(&hints[count - 2]);
        free(hints[count - 2].key);
        ARRAY_REMOVE(hints, count, count - 2);
    }
    for (int i = 0, col = 1; i < (int)count; i++) {
        col = draw_text(canvas, col, 0, ROLE_KEY, hints[i].key);
        col = draw_text(canvas, col + 1, 0, ROLE_TEXT, hints[i].text) + 3;
        free(hints[i].key);
    }
}

void bars_draw_choices(struct app *app, const struct context *context)
{
    enum { COLUMN = 26, KEY_WIDTH = 10 };
    AUTO_STRV struct strv keys = {0};
    AUTO_STRV struct strv names = {0};
    for (const struct action *action = context->actions; action->name; action++) {
        AUTO_FREE char *key = context_key_name(app, context->name, action->name);
        if (*key && !(action->flags & ACTION_SIBLING)) {
            strv_add(&keys, key);
            strv_add(&names, action->hint ? action->hint : action->name);
        }
    }
    int columns = MAX(1, (app->cols - 2) / COLUMN);
    int rows = MAX(1, ((int)keys.count + columns - 1) / columns);
    struct canvas box =
        draw_box(screen_sheet(app->screen, 0, MAX(1, app->rows - rows - 2), app->cols, rows + 2),
                 context->title, true);
    for (int i = 0; i < (int)keys.count; i++) {
        struct canvas cell = draw_part(box, i / rows * COLUMN, i % rows, COLUMN, 1);
        draw_right(cell, KEY_WIDTH, 0, ROLE_KEY, keys.items[i]);
        draw_text(cell, KEY_WIDTH + 1, 0, ROLE_TEXT, names.items[i]);
    }
}
