/* Choosing something from the trash, and bringing it back. */
#include "base/record.h"
#include "base/text.h"
#include "lifecycle/messages.h"
#include "ui/dashboard/dashboard.h"
#include "ui/widgets/dialog.h"

#include <time.h>

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR };

static int64_t seconds_from_now(const char *stamp)
{
    struct tm parts = {0};
    return stamp && strptime(stamp, "%FT%TZ", &parts) ? timegm(&parts) - time(NULL) : 0;
}

/* "3m", "5h" or "7d", rounded to the nearest. */
static void add_span(struct buf *out, int64_t seconds)
{
    int64_t unit = seconds >= DAY ? DAY : seconds >= HOUR ? HOUR : MINUTE;
    int count = (int)((MAX(seconds, 0) + unit / 2) / unit);
    buf_printf(out, "%d%s", count, unit == DAY ? "d" : unit == HOUR ? "h" : "m");
}

static void add_row(struct picker *picker, const struct saved_listing *row)
{
    AUTO_BUF struct buf aside = {0};
    bool rolled_back = text_equal(row->cause, "rollback");
    buf_add_text(&aside, rolled_back ? "rolled back " : "destroyed ");
    add_span(&aside, -seconds_from_now(row->saved));
    buf_add_text(&aside, " ago · ");
    if (row->size.known)
        buf_printf(&aside, "%s · ", text_format_size(row->size.value).text);
    add_span(&aside, seconds_from_now(row->restorable_until));
    buf_add_text(&aside, " left");
    picker_add(picker, row->name, row->name, buf_text(&aside));
}

static void restore(struct app *app, const char *name, const char *as)
{
    AUTO_FREE char *success = mem_printf("Restored %s", as);
    dialog_request(app, "branch.restore", PACK(restore_request, name, as), success);
    dashboard_select(app, as);
}

static void on_picked(struct app *app, json_t *data UNUSED, const char *name)
{
    restore(app, name, name);
}

static void on_named(struct app *app, json_t *name, const char *as)
{
    restore(app, json_string_value(name), as);
}

static void ask_name(struct app *app, json_t *data UNUSED, const char *name)
{
    dialog_prompt(app, "Restore it as", name, on_named, json_string(name));
}

/* The list may arrive after the user has gone elsewhere, and must not take their keys then. */
static void on_listed(void *user, json_t *result, const struct error *error)
{
    struct app *app = user;
    if (dialog_error(app, error) || app_top(app) != app->dashboard)
        return;
    struct picker *picker = NULL;
    PARSED(saved_list, list, result);
    EACH (row, list.saved, list.count) {
        if (!row->restorable)
            continue;
        picker = picker ? picker : dialog_pick(app, "Restore", on_picked, NULL);
        add_row(picker, row);
    }
    if (picker)
        picker_alternate(picker, "under another name", ask_name);
    else
        app_say(app, ROLE_MUTED, "The trash is empty");
}

void restore_show(struct view *view, int argument UNUSED)
{
    app_call(view->app, "review.saved", NULL, on_listed, view->app);
}
