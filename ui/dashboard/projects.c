/* The project that new branches go to: the selected row's, or one that the user picks. */
#include "ui/dashboard/dashboard.h"

#include "base/file.h"
#include "base/text.h"
#include "template/project_record.h"
#include "ui/mux/mux.h"
#include "ui/widgets/form.h"

#define LABEL "Project"

static char *checkout_around(const struct app *app, const char *folder)
{
    AUTO_PROJECT_RECORD struct project_record record = project_record_load(app->paths, folder);
    return mem_strdup(record.checkout);
}

char *projects_place(const char *checkout)
{
    bool at_home = paths_within(checkout, paths_home()) && strlen(paths_home()) > 1;
    return mem_printf("%s%s", at_home ? "~" : "", checkout + (at_home ? strlen(paths_home()) : 0));
}

void projects_begin(struct dashboard *dashboard)
{
    struct app *app = dashboard->view.app;
    dashboard->first_folder = mem_strdup(app->folder);
    dashboard->first_checkout = checkout_around(app, app->folder);
    if (!dashboard->first_checkout)
        return;
    strv_add(&dashboard->options.projects, dashboard->first_checkout);
    dashboard->row_key = row_project_key(dashboard->first_checkout);
}

/* The folder that the user started in may lie deeper than its checkout, and branches keep that. */
static void enter(struct dashboard *dashboard, const char *checkout)
{
    bool is_first = !*checkout || text_equal(checkout, dashboard->first_checkout);
    app_enter_folder(dashboard->view.app, is_first ? dashboard->first_folder : checkout);
}

void projects_follow_cursor(struct dashboard *dashboard)
{
    struct app *app = dashboard->view.app;
    const struct branch_row *row = dashboard_row(app);
    bool is_settled = !row->branch || row->branch->info.status != STATUS_CREATING;
    if (app_top(app) != &dashboard->view || !row->key || !is_settled || dashboard->awaits_key)
        return;
    enter(dashboard, row->checkout);
    if (!text_equal(row->checkout, dashboard->followed))
        mux_choose_project(app, *row->checkout ? row->checkout : NULL);
    mem_replace(&dashboard->followed, row->checkout);
}

/* Those with branches, those in the list, and those that have been set up. */
static struct strv known_checkouts(const struct app *app)
{
    AUTO_STRV struct strv all = strv_copy(strv_list(&dashboard_of(app)->options.projects));
    EACH (branch, app->state.branches, app->state.branch_count)
        strv_add(&all, row_checkout_of(branch));
    project_record_list(app->paths, &all);
    strv_sort(&all, 0);
    struct strv known = {0};
    EACH (checkout, all.items, all.count)
        if (**checkout && !strv_contains(&known, *checkout) && file_exists(*checkout))
            strv_add(&known, *checkout);
    return known;
}

static void show(struct app *app, const char *checkout)
{
    struct dashboard *dashboard = dashboard_of(app);
    AUTO_FREE char *key = row_project_key(checkout);
    if (!strv_contains(&dashboard->options.projects, checkout))
        strv_add(&dashboard->options.projects, checkout);
    field_set(&dashboard->filter, "", false);
    dashboard_select(app, key);
    setup_offer(app);
}

static void on_folder(struct app *app, json_t *data UNUSED, const char *typed)
{
    bool at_home = text_equal(typed, "~") || text_starts(typed, "~/");
    AUTO_FREE char *folder = mem_printf("%s%s", at_home ? paths_home() : "", typed + at_home);
    AUTO_FREE char *checkout = checkout_around(app, folder);
    if (checkout)
        show(app, checkout);
    else if (*typed)
        app_say(app, ROLE_BAD,
                file_exists(folder) ? "%s is in no git checkout" : "There is no folder %s", typed);
}

static void on_picked(struct app *app, json_t *data UNUSED, const char *checkout)
{
    if (*checkout)
        show(app, checkout);
    else
        dialog_prompt(app, "The folder of a git checkout", NULL, on_folder, NULL);
}

void projects_ask(struct view *view, int argument UNUSED)
{
    AUTO_STRV struct strv known = known_checkouts(view->app);
    struct picker *picker = dialog_pick(view->app, "Go to a project", on_picked, NULL);
    EACH (checkout, known.items, known.count) {
        AUTO_FREE char *place = projects_place(*checkout);
        picker_add(picker, *checkout, basename(*checkout), place);
    }
    picker_add(picker, "", "another folder…", NULL);
}

void projects_offer(struct form *form)
{
    const struct app *app = form->dialog.view.app;
    AUTO_STRV struct strv known = known_checkouts(app);
    AUTO_FREE char *current = checkout_around(app, app->folder);
    if (!known.count)
        return;
    AUTO_FREE char *first = current ? projects_place(current) : mem_strdup("none");
    strv_add(&form_add(form, LABEL, NULL)->choices, first);
    EACH (checkout, known.items, known.count) {
        AUTO_FREE char *place = projects_place(*checkout);
        form_offer(form, place);
    }
}

bool projects_follow_form(struct form *form)
{
    struct app *app = form->dialog.view.app;
    if (form->current != form_find(form, LABEL))
        return false;
    AUTO_STRV struct strv known = known_checkouts(app);
    const char *chosen = "";
    EACH (checkout, known.items, known.count) {
        AUTO_FREE char *place = projects_place(*checkout);
        chosen = text_equal(place, form_value(form, form->current)) ? *checkout : chosen;
    }
    enter(dashboard_of(app), chosen);
    return true;
}
