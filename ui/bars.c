#include "ui/bars.h"

#include "base/text.h"
#include "ui/core/keyboard.h"
#include "ui/dashboard/hosts.h"
#include "ui/mux/mux.h"
#include "ui/widgets/agent_marks.h"
#include "ui/widgets/graph.h"

#define BRAND " coppice "

/* Tab 0 is the dashboard. */
static char *tab_text(struct app *app, size_t index, bool brief, enum agent_state *state)
{
    *state = AGENT_NONE;
    AUTO_FREE char *name = index ? mux_tab_label(app, index - 1, state) : mem_strdup("dashboard");
    bool named = !brief || (int)index == mux_current_tab(app) + 1, marked = *state > AGENT_IDLE;
    return mem_printf(" %zu%s%s%s%s ", index + 1, named ? " " : "", named ? name : "",
                      marked ? " " : "", marked ? agent_mark(*state) : "");
}

/* Visits each tab with its column, leaving out the first ones if the current would not fit. */
static int visit_tabs(struct app *app,
                      void (*visit)(void *user, size_t index, int col, const char *text,
                                    enum agent_state state),
                      void *user)
{
    size_t count = mux_tab_count(app) + 1, current = mux_current_tab(app) + 1;
    int start = text_width(BRAND) + 1, full = start, up_to_current = start;
    enum agent_state state;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *text = tab_text(app, i, false, &state);
        AUTO_FREE char *brief = tab_text(app, i, true, &state);
        full += text_width(text);
        up_to_current += i <= current ? text_width(brief) : 0;
    }
    int col = start, excess = up_to_current - app->cols;
    for (size_t i = 0; i < count; i++) {
        AUTO_FREE char *text = tab_text(app, i, full > app->cols, &state);
        if (i < current && excess > 0) {
            excess -= text_width(text);
            continue;
        }
        visit(user, i, col, text, state);
        col += text_width(text);
    }
    return col;
}

struct drawing {
    struct app *app;
    struct canvas canvas;
};

static void draw_tab(void *user, size_t index, int col, const char *text, enum agent_state state)
{
    const struct drawing *drawing = user;
    bool current = (int)index == mux_current_tab(drawing->app) + 1;
    draw_text(drawing->canvas, col, 0,
              current                    ? ROLE_TAB_CURRENT
              : state == AGENT_NEEDS_YOU ? ROLE_TAB_ALERT
                                         : ROLE_TAB,
              text);
    if (!current && state > AGENT_IDLE)
        draw_text(drawing->canvas, col + text_width(text) - 2, 0, agent_role(state),
                  agent_mark(state));
}

struct click {
    int col, tab;
};

static void find_tab(void *user, size_t index, int col, const char *text,
                     enum agent_state state UNUSED)
{
    struct click *click = user;
    if (click->col >= col && click->col < col + text_width(text))
        click->tab = (int)index;
}

void bars_click(struct app *app, int col)
{
    struct click click = {col, -1};
    visit_tabs(app, find_tab, &click);
    if (click.tab >= 0)
        mux_show_tab(app, click.tab - 1);
}

static char *summarize(const struct app *app)
{
    int running = 0;
    double cpu = 0, memory = 0;
    EACH (branch, app->state.branches, app->state.branch_count) {
        const json_t *samples = json_object_get(app->usage, branch->info.id);
        running += branch->info.status == STATUS_RUNNING;
        cpu += MAX(graph_latest(samples, FIGURE_CPU), 0);
        memory += MAX(graph_latest(samples, FIGURE_MEMORY), 0);
    }
    if (!running)
        return mem_strdup("");
    return mem_printf("%d running · cpu %.0f%% · mem %s ", running, cpu,
                      text_format_size((uint64_t)memory).text);
}

static char *point_to_waiting(const struct app *app, const char *prefix, const char *context,
                              enum role *role)
{
    size_t count = mux_waiting_count(app);
    AUTO_FREE char *key = context_key_name(app, context, "next-alert");
    *role = ROLE_TAB_ALERT;
    return mem_printf(" %zu need%s you: %s%s%s ", count, count > 1 ? "" : "s", text_or(prefix, ""),
                      prefix ? " " : "", key);
}

/* Over the panes there is no hint bar. Nothing here ticks, so an idle screen stays silent. */
static char *status_text(struct app *app, enum role *role)
{
    bool over_panes = app->stack[0] == app->mux && (app->depth == 1 || app->stack[1]->ops->size);
    const struct job_listing *job = app_job_for(app, NULL);
    *role = ROLE_MUTED;
    if (keyboard_prefixed(app)) {
        *role = ROLE_LABEL_FOCUS;
        return mem_strdup(" PREFIX ");
    }
    if (over_panes && app->message) {
        *role = app->message_role;
        return mem_printf(" %s ", app->message);
    }
    if (over_panes && mux_broadcast_count(app)) {
        *role = ROLE_BROADCAST;
        return mem_printf(" TYPING INTO %zu PANES ", mux_broadcast_count(app));
    }
    AUTO_FREE char *prefix = context_key_name(app, "root", "prefix");
    if (over_panes && mux_waiting_count(app))
        return point_to_waiting(app, prefix, "prefix", role);
    char *trouble = hosts_trouble(app);
    if (trouble) {
        *role = ROLE_WARNING;
        return trouble;
    }
    if (job)
        return mem_printf("%s %s ", draw_spinner(uv_now(&app->loop)), job->title);
    if (app->state.warning) {
        *role = ROLE_WARNING;
        return mem_printf(" %s ", app->state.warning);
    }
    if (app_top(app) == app->dashboard && mux_waiting_count(app))
        return point_to_waiting(app, NULL, "dashboard", role);
    if (!over_panes)
        return summarize(app);
    AUTO_FREE char *help = context_key_name(app, "prefix", "help");
    return mem_printf("%s %s keys ", prefix, help);
}

void bars_draw_top(struct app *app, struct canvas canvas)
{
    canvas = draw_backdrop(canvas, ROLE_BAR);
    draw_text(canvas, 0, 0, ROLE_BAR_BRAND, BRAND);
    int end = visit_tabs(app, draw_tab, &(struct drawing){app, canvas});
    enum role role;
    AUTO_FREE char *status = status_text(app, &role);
    if (role != ROLE_MUTED || end + text_width(status) < canvas.cols)
        draw_right(canvas, canvas.cols, 0, role, status);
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
