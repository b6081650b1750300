/*
 * Which project each tab belongs to, and moving between projects. Here a project is its checkout's
 * path, and "" is the home of what has none.
 */
#include "ui/mux/internal.h"

#include "base/paths.h"
#include "base/text.h"

static const char *project_of_branch(const struct branch_listing *branch)
{
    return text_or(listing_project(branch), "");
}

const char *mux_project_of_pane(const struct mux *mux, int pane)
{
    const struct listings *state = &mux->view.app->state;
    const char *branch = listing_pane(state, pane)->info.branch;
    return branch ? project_of_branch(listing_branch(state, branch)) : NULL;
}

const char *mux_project_name(const struct mux *mux, const char *project)
{
    return listing_project_name(&mux->view.app->state, *project ? project : NULL);
}

static const struct branch_listing *first_branch(const struct mux *mux, const char *project)
{
    EACH (branch, mux->view.app->state.branches, mux->view.app->state.branch_count)
        if (text_equal(project_of_branch(branch), project))
            return branch;
    return NULL;
}

static const char *project_around(const struct mux *mux, const char *folder)
{
    const char *best = "";
    EACH (branch, mux->view.app->state.branches, mux->view.app->state.branch_count) {
        const char *project = project_of_branch(branch);
        if (folder && strlen(project) > strlen(best) && paths_within(folder, project))
            best = project;
    }
    return best;
}

/*
 * A tab stays in its project while it shows a branch of that, and otherwise follows its branches.
 * One with only host shells stays where it was opened.
 */
static const char *home_of(const struct mux *mux, const struct tab *tab)
{
    const char *home = NULL;
    for (size_t i = 0; i < layout_count(tab->layout); i++) {
        const char *project = mux_project_of_pane(mux, layout_pane(tab->layout, i));
        if (project && (!home || !*home || (*project && text_equal(project, tab->project))))
            home = project;
    }
    const char *folder = listing_pane(&mux->view.app->state, tab->focus)->info.cwd;
    return home ? home : tab->project ? tab->project : project_around(mux, folder);
}

const char *mux_project_current(const struct mux *mux)
{
    const struct tab *tab = tabs_current(&mux->tabs);
    bool shown = tab && tab->project && mux->view.app->stack[0] == &mux->view;
    return shown ? tab->project : text_or(mux->project, "");
}

void mux_project_settle(struct mux *mux)
{
    EACH (tab, mux->tabs.items, mux->tabs.count)
        if (!tab->tiling)
            mem_replace(&tab->project, home_of(mux, tab));
    AUTO_STRV struct strv all = mux_project_list(mux);
    const char *project = mux_project_current(mux);
    mem_replace(&mux->project,
                strv_contains(&all, project) ? project : text_or(mux->chosen, strv_list(&all)[0]));
}

static int compare_projects(const void *left, const void *right, void *mux)
{
    const char *a = *(char *const *)left, *b = *(char *const *)right;
    return *a && *b ? strcmp(mux_project_name(mux, a), mux_project_name(mux, b)) : !*a - !*b;
}

static void add_once(struct strv *all, const char *project)
{
    if (project && !strv_contains(all, project))
        strv_add(all, project);
}

struct strv mux_project_list(const struct mux *mux)
{
    struct strv all = {0};
    EACH (branch, mux->view.app->state.branches, mux->view.app->state.branch_count)
        add_once(&all, project_of_branch(branch));
    EACH (tab, mux->tabs.items, mux->tabs.count)
        add_once(&all, tab->project);
    add_once(&all, mux->chosen);
    if (all.count)
        qsort_r(all.items, all.count, sizeof *all.items, compare_projects, (void *)mux);
    return all;
}

void mux_choose_project(struct app *app, const char *checkout)
{
    if (!app->mux) /* the dashboard is made first */
        return;
    mem_replace(&mux_of(app)->chosen, checkout);
    mem_replace(&mux_of(app)->project, text_or(checkout, ""));
}

void mux_project_show_dashboard(struct mux *mux, const char *project, const char *branch)
{
    struct app *app = mux->view.app;
    AUTO_FREE char *kept = mem_strdup(project);
    const struct branch_listing *selected = app->dashboard->ops->selected(app);
    if (!branch && first_branch(mux, kept) &&
        !(selected->json && text_equal(project_of_branch(selected), kept)))
        branch = first_branch(mux, kept)->info.name;
    app_show(app, app->dashboard);
    mem_replace(&mux->project, kept);
    if (branch)
        app->dashboard->ops->select(app, branch);
}

void mux_project_show(struct mux *mux, const char *project)
{
    const struct tab *tab = tabs_latest(&mux->tabs, project);
    if (tab) {
        tabs_select(&mux->tabs, tab);
        mux_enter(mux);
    } else {
        mux_project_show_dashboard(mux, project, NULL);
    }
}

void mux_project_step(struct view *view, int step)
{
    struct mux *mux = mux_of(view->app);
    AUTO_STRV struct strv all = mux_project_list(mux);
    size_t at = 0;
    while (at < all.count && !text_equal(all.items[at], mux_project_current(mux)))
        at++;
    if (all.count > 1)
        mux_project_show(mux, all.items[(at + all.count + step) % all.count]);
    else
        app_say(view->app, ROLE_WARNING, "There is no other project");
}
