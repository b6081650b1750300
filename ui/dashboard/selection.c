/* The cursor in the list of branches, and how the user has arranged that list. */
#include "ui/dashboard/dashboard.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"

enum { FORMAT = 1 };

/* STATE/dashboard.json. */
struct arrangement {
    const char *order;
    bool reversed;
    struct strv folded;
};
CODEC(arrangement, FIELD(order), FIELD(reversed), FIELD(folded));

const struct branch_row *dashboard_row(const struct app *app)
{
    static const struct branch_row none = {LISTED_PROJECT, .checkout = ""};
    const struct dashboard *dashboard = dashboard_of(app);
    return (size_t)dashboard->row < dashboard->rows.count ? &dashboard->rows.items[dashboard->row]
                                                          : &none;
}

const struct branch_listing *dashboard_branch(const struct app *app)
{
    const struct branch_row *row = dashboard_row(app);
    return row->kind == LISTED_BRANCH ? row->branch : listing_branch(&app->state, NULL);
}

/* The nearest that takes the cursor, looking first in that direction. */
static int settle(const struct branch_rows *rows, int row, int direction)
{
    int count = (int)rows->count;
    row = CLAMP(row, 0, MAX(count - 1, 0));
    for (int pass = 0; pass < 2; pass++, direction = -direction)
        for (int at = row; at >= 0 && at < count; at += direction)
            if (row_takes_cursor(&rows->items[at]))
                return at;
    return row;
}

void selection_set(struct dashboard *dashboard, int row, int direction)
{
    dashboard->row = settle(&dashboard->rows, row, direction);
    dashboard->awaits_key = false;
    mem_replace(&dashboard->row_key, dashboard_row(dashboard->view.app)->key);
    projects_follow_cursor(dashboard);
}

static int find_row(const struct branch_rows *rows, const char *key)
{
    for (size_t i = 0; i < rows->count; i++)
        if (text_equal(rows->items[i].key, key))
            return (int)i;
    return -1;
}

/* The row of the folded group that holds a branch, or -1. */
static int find_holder(const struct branch_rows *rows, const struct branch_listing *branch)
{
    AUTO_FREE char *task = row_task_key(text_or(branch->task.name, ""));
    AUTO_FREE char *project = row_project_key(row_checkout_of(branch));
    int row = find_row(rows, task);
    row = row >= 0 ? row : find_row(rows, project);
    return branch->json && row >= 0 && rows->items[row].is_folded ? row : -1;
}

/* The cursor and the marks go by name, so they must follow a branch that has got another. */
static void follow_renames(struct dashboard *dashboard)
{
    const struct listings *state = &dashboard->view.app->state;
    json_auto_t *before = dashboard->names;
    dashboard->names = json_object();
    EACH (branch, state->branches, state->branch_count) {
        const char *name = branch->info.name, *old = record_text(before, branch->info.id);
        json_object_set_new(dashboard->names, branch->info.id, json_string(name));
        if (!old || text_equal(old, name))
            continue;
        if (text_equal(old, dashboard->row_key))
            mem_replace(&dashboard->row_key, name);
        EACH (mark, dashboard->marked.items, dashboard->marked.count)
            if (text_equal(*mark, old))
                mem_replace(mark, name);
    }
}

/* The cursor stays on what it was on, however the rows move. */
void selection_list(struct dashboard *dashboard)
{
    const struct app *app = dashboard->view.app;
    struct branch_rows *rows = &dashboard->rows;
    follow_renames(dashboard);
    const struct branch_listing *wanted = listing_branch(&app->state, dashboard->row_key);
    if (dashboard->awaits_key && wanted->json) {
        AUTO_FREE char *task = row_task_key(text_or(wanted->task.name, ""));
        AUTO_FREE char *project = row_project_key(row_checkout_of(wanted));
        strv_remove(&dashboard->options.folded, task);
        strv_remove(&dashboard->options.folded, project);
    }
    dashboard->options.filter = buf_text(&dashboard->filter.text);
    rows_list(rows, app, &dashboard->options);
    int row = find_row(rows, dashboard->row_key);
    row = row >= 0 ? row : find_holder(rows, wanted);
    if (row >= 0 || (!dashboard->awaits_key && rows->count))
        selection_set(dashboard, row >= 0 ? row : dashboard->row, 1);
    else
        dashboard->row = settle(rows, dashboard->row, 1);
    for (size_t i = dashboard->marked.count; i-- > 0;)
        if (!listing_branch(&app->state, dashboard->marked.items[i])->json)
            strv_remove(&dashboard->marked, dashboard->marked.items[i]);
}

/* To the branch of that very name, or else to the first whose name starts so, or else to the top.
 */
void selection_follow_filter(struct dashboard *dashboard)
{
    const char *filter = buf_text(&dashboard->filter.text);
    dashboard->awaits_key = false;
    selection_list(dashboard);
    int best = find_row(&dashboard->rows, filter);
    for (size_t i = 0; best < 0 && i < dashboard->rows.count; i++)
        if (dashboard->rows.items[i].kind == LISTED_BRANCH &&
            text_starts(dashboard->rows.items[i].key, filter))
            best = (int)i;
    if (*filter && dashboard->rows.count)
        selection_set(dashboard, MAX(best, 0), 1);
}

void dashboard_select(struct app *app, const char *key)
{
    struct dashboard *dashboard = dashboard_of(app);
    mem_replace(&dashboard->row_key, key);
    dashboard->awaits_key = true;
    dashboard->templates_focused = false;
    selection_list(dashboard);
}

static const char *order_name(int order)
{
    return order == ORDER_URGENCY ? "who needs you"
           : order == ORDER_AGE   ? "age"
                                  : column_kinds[order].name;
}

static int order_named(const char *name)
{
    for (int order = 0; order <= ORDER_AGE; order++)
        if (text_equal(order_name(order), name) && (order >= COLUMNS || column_kinds[order].title))
            return order;
    return ORDER_URGENCY;
}

static char *arrangement_path(const struct dashboard *dashboard)
{
    return mem_printf("%s/dashboard.json", dashboard->view.app->paths->state);
}

void selection_load(struct dashboard *dashboard)
{
    AUTO_FREE char *path = arrangement_path(dashboard);
    json_auto_t *record = record_load(path, FORMAT, NULL);
    PARSED(arrangement, saved, record);
    dashboard->options.order = order_named(saved.order);
    dashboard->options.reversed = saved.reversed;
    dashboard->options.folded = strv_copy(strv_list(&saved.folded));
}

/* Tasks come and go, so only the folds of projects are kept. */
static void rearrange(struct dashboard *dashboard)
{
    selection_list(dashboard);
    AUTO_STRV struct strv folded = {0};
    AUTO_FREE char *of_project = row_project_key("");
    EACH (key, dashboard->options.folded.items, dashboard->options.folded.count)
        if (text_starts(*key, of_project))
            strv_add(&folded, *key);
    AUTO_FREE char *path = arrangement_path(dashboard);
    json_auto_t *record = PACK(arrangement, order_name(dashboard->options.order),
                               dashboard->options.reversed, folded);
    record_put(path, FORMAT, record, NULL);
}

void selection_sort(struct dashboard *dashboard, int order)
{
    struct row_options *options = &dashboard->options;
    options->reversed = options->order == order && !options->reversed;
    options->order = order;
    rearrange(dashboard);
}

static void on_order_picked(struct app *app, json_t *data UNUSED, const char *name)
{
    selection_sort(dashboard_of(app), order_named(name));
}

void selection_ask_order(struct view *view, int argument UNUSED)
{
    const struct dashboard *dashboard = (struct dashboard *)view;
    struct picker *picker = dialog_pick(view->app, "Sort by", on_order_picked, NULL);
    for (int i = 0; i <= ORDER_AGE; i++) {
        int order = (i + ORDER_URGENCY) % (ORDER_AGE + 1);
        if (order >= COLUMNS || column_kinds[order].title)
            picker_add(picker, order_name(order), order_name(order),
                       order == dashboard->options.order ? "as now; again turns it round" : NULL);
    }
}

void selection_toggle(struct dashboard *dashboard, const char *key)
{
    struct strv *folded = &dashboard->options.folded;
    if (strv_contains(folded, key))
        strv_remove(folded, key);
    else
        strv_add(folded, key);
    rearrange(dashboard);
}

void selection_fold(struct view *view, int whole_project)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    const struct branch_row *row = dashboard_row(view->app);
    bool of_task = !whole_project && (row->kind == LISTED_TASK || row->bracket);
    AUTO_FREE char *key =
        of_task ? row_task_key(row->branch->task.name) : row_project_key(row->checkout);
    if (dashboard->filter.text.length) {
        app_say(view->app, ROLE_MUTED, "Nothing folds while there is a filter");
        return;
    }
    if (row->kind == LISTED_TASK)
        mem_replace(&dashboard->row_key, row->branch->info.name);
    dashboard->awaits_key = false;
    selection_toggle(dashboard, key);
}
