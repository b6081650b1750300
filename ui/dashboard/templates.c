/* The dashboard's keys for the selected template. */
#include "base/record.h"
#include "base/text.h"
#include "builder/messages.h"
#include "template/details.h"
#include "ui/dashboard/dashboard.h"
#include "ui/jobs/jobs.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

enum { LABEL_WIDTH = 20 };

/* The pager scrolls sideways, but a list of packages or an error reads better wrapped. */
static void add_row(struct pager *pager, const char *label, const char *value, enum role role)
{
    size_t room = MAX(pager->view.app->cols - LABEL_WIDTH - 4, LABEL_WIDTH);
    for (; *value; label = "") {
        const char *gap = strlen(value) > room ? memrchr(value, ' ', room) : NULL;
        gap = gap ? gap : value + MIN(strlen(value), room);
        while ((*gap & 0xc0) == 0x80) /* not within a character */
            gap--;
        AUTO_FREE char *line =
            mem_printf(" %-*s%.*s", LABEL_WIDTH, label, (int)(gap - value), value);
        pager_add(pager, role, line, strlen(line))->key_width = LABEL_WIDTH;
        value = gap + (*gap == ' ');
    }
}

static void on_details(void *user, json_t *details, const struct error *error)
{
    if (dialog_error(user, error))
        return;
    PARSED(template_listing, template, details);
    struct pager *pager = pager_open(user, template.name);
    AUTO_STRV struct strv rows = {0};
    details_rows(details, &rows);
    enum role role = ROLE_TEXT;
    for (size_t i = 0; i < rows.count; i += 2) {
        const char *label = rows.items[i];
        if (*label)
            role = text_equal(label, "error") ? ROLE_BAD
                   : text_equal(label, "warnings") || text_equal(label, "needs approval")
                       ? ROLE_WARNING
                       : ROLE_TEXT;
        add_row(pager, label, rows.items[i + 1], role);
    }
}

static void show_details(struct view *view, int argument UNUSED)
{
    if (dashboard_template(view->app))
        app_call(view->app, "template.show",
                 PACK(template_request, dashboard_template(view->app), view->app->folder),
                 on_details, view->app);
}

/* An approval is asked for outside, by the command that shows exactly what it then approves. */
static void on_checked(void *user, json_t *details, const struct error *error)
{
    struct app *app = user;
    PARSED(template_listing, template, details);
    const char *name = template.name;
    if (dialog_error(app, error))
        return;
    if (template.needs_approval.count &&
        app_run_outside(app, LIST(app->paths->self, "templates", "approve", name)) != 0) {
        app_say(app, ROLE_WARNING, "%s is not approved", name);
        return;
    }
    AUTO_FREE char *key = context_key_name(app, "templates", "build");
    AUTO_FREE char *success = mem_printf("%s is built", name);
    app_say(app, ROLE_TEXT, "Building %s; %s again shows the log", name, key);
    dialog_request(app, "template.build", PACK(template_request, name, app->folder), success);
}

static void build(struct view *view, int argument UNUSED)
{
    const char *name = dashboard_template(view->app);
    const struct job_listing *job = name ? app_job_for(view->app, name) : NULL;
    if (job)
        jobs_open_log(view->app, job->id);
    else if (name)
        app_call(view->app, "template.show", PACK(template_request, name, view->app->folder),
                 on_checked, view->app);
}

static void edit(struct view *view, int argument UNUSED)
{
    struct app *app = view->app;
    AUTO_FREE char *name = mem_strdup(dashboard_template(view->app));
    if (!name)
        return;
    if (app_run_outside(app, LIST(app->paths->self, "templates", "edit", name)) == 0)
        app_say(app, ROLE_GOOD, "%s is valid", name);
    else
        app_say(app, ROLE_BAD, "%s has errors, or the editor failed", name);
    dialog_request(app, "template.list", PACK(template_request, name, app->folder), NULL);
}

const struct context templates_context = {
    "templates", "The selected template",
    (const struct action[]){{"details", "show what it holds", show_details, 0, ACTION_HINT},
                            {"build", "build it, or follow its build's log", build, 0, ACTION_HINT},
                            {"edit", "edit it in your editor", edit, 0, ACTION_HINT},
                            {0}}};
