#include "ui/restore.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/dashboard.h"
#include "ui/dialog.h"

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

static void add_row(struct picker *picker, const json_t *row)
{
    AUTO_BUF struct buf aside = {0};
    bool rolled_back = text_equal(record_text(row, "cause"), "rollback");
    buf_add_text(&aside, rolled_back ? "rolled back " : "destroyed ");
    add_span(&aside, -seconds_from_now(record_text(row, "saved")));
    buf_add_text(&aside, " ago · ");
    if (json_is_integer(json_object_get(row, "size")))
        buf_printf(&aside, "%s · ", text_format_size(record_int(row, "size")).text);
    add_span(&aside, seconds_from_now(record_text(row, "restorable_until")));
    buf_add_text(&aside, " left");
    picker_add(picker, record_text(row, "name"), record_text(row, "name"), buf_text(&aside));
}

static void restore(struct app *app, const char *name, const char *as)
{
    AUTO_FREE char *success = mem_printf("Restored %s", as);
    app_request(app, "branch.restore", json_pack("{ss ss}", "branch", name, "as", as), success);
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
    if (error)
        dialog_error(app, error);
    if (error || app_top(app) != app->dashboard)
        return;
    struct picker *picker = NULL;
    size_t i;
    const json_t *row;
    json_array_foreach (json_object_get(result, "saved"), i, row) {
        if (!record_bool(row, "restorable"))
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
