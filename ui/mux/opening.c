/* Bringing panes onto the screen: finding those that exist, and asking for new ones. */
#include "ui/mux/internal.h"

#include "base/paths.h"
#include "base/record.h"
#include "base/text.h"
#include "ui/core/keyboard.h"
#include "ui/widgets/dialog.h"

#include <unistd.h>

int mux_pane_of(struct app *app, const char *branch)
{
    const struct mux *mux = mux_of(app);
    const struct window *best = NULL;
    uint64_t best_rank = 0;
    for (size_t i = 0; branch && i < mux->window_count; i++) {
        const struct window *window = mux->windows[i];
        const struct pane_listing *pane = window_pane(window);
        const struct tab *tab = tabs_holding(&mux->tabs, window->id);
        uint64_t rank = (uint64_t)(pane->info.status != PANE_EXITED) << 62 |
                        (uint64_t)(pane->agent.state == AGENT_NEEDS_YOU) << 61 |
                        window->last_focused << 3 |
                        (uint64_t)(pane->agent.name || pane->resumable) << 2 |
                        (uint64_t)(tab && tab->focus == window->id) << 1 | (tab != NULL);
        bool is_aside = pane->info.restarts; /* such as a dev server */
        if (text_equal(pane->info.branch, branch) && !is_aside && rank >= best_rank) {
            best = window;
            best_rank = rank;
        }
    }
    return best ? best->id : 0;
}

int mux_learn_pane(struct app *app, const struct pane_listing *pane)
{
    if (!listing_pane(&app->state, pane->info.id)->json)
        ARRAY_PUSH(app->state.panes, app->state.pane_count) = pane_listing_read(pane->json);
    windows_update(mux_of(app));
    return pane->info.id;
}

static void fill(struct tab *tab, const int *panes, size_t count)
{
    for (size_t i = 1; i < count; i++)
        layout_add(tab->layout, panes[i]);
    layout_arrange(tab->layout, count <= 2 ? LAYOUT_EVEN_HORIZONTAL : LAYOUT_TILED, panes[0]);
}

static bool has_all(const struct tab *tab, const int *panes, size_t count)
{
    for (size_t i = 0; tab && i < count; i++)
        if (!layout_has(tab->layout, panes[i]))
            return false;
    return tab;
}

static bool can_share_a_new_tab(const struct mux *mux, const int *panes, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (tabs_holding(&mux->tabs, panes[i]) ||
            !text_equal(mux_project_of_pane(mux, panes[i]), mux_project_of_pane(mux, panes[0])))
            return false;
    return true;
}

/* No pane leaves its tab for this, and those that are already together stay as they were arranged.
 */
static void show_together(struct mux *mux, const int *panes, size_t count, bool tiled)
{
    struct tab *tab = mux_current_tab(mux->view.app) < 0 ? NULL : tabs_current(&mux->tabs);
    struct tab *tiling = tabs_tiling(&mux->tabs);
    if (!has_all(tab, panes, count))
        tab = tabs_holding(&mux->tabs, panes[0]);
    if (count > 1 && has_all(tiling, panes, count) && layout_count(tiling->layout) == count)
        tab = tiling;
    if (has_all(tab, panes, count) && (!tiled || layout_count(tab->layout) == count)) {
        tabs_select(&mux->tabs, tab);
        tab->zoomed &= count == 1;
        if (count == 1)
            tab_focus(tab, panes[0]);
    } else if (!tiled && can_share_a_new_tab(mux, panes, count)) {
        fill(tabs_add(&mux->tabs, panes[0], mux_project_current(mux)), panes, count);
    } else {
        fill(tabs_tile(&mux->tabs, panes[0]), panes, count);
    }
    mux_enter(mux);
}

void opening_show(struct app *app, int pane)
{
    show_together(mux_of(app), &pane, 1, false);
}

void mux_show_answer(void *app, json_t *result, const struct error *error)
{
    PARSED(listings, answer, result);
    if (!dialog_error(app, error))
        opening_show(app, mux_learn_pane(app, &answer.pane));
}

/* Makes the missing panes one after another, and then shows them all. */
struct pane_opening {
    struct mux *mux;
    struct strv branches; /* "" is the host */
    bool another, tiled;
    int side, beside; /* for a split */
    int *panes;
    size_t count;
};

static void place(const struct pane_opening *opening)
{
    struct mux *mux = opening->mux;
    struct tab *tab = opening->side >= 0 ? tabs_current(&mux->tabs) : NULL;
    if (tab && !layout_has(tab->layout, opening->beside))
        tab = tabs_holding(&mux->tabs, opening->beside);
    if (tab &&
        layout_split(tab->layout, mux_area(mux), opening->beside, opening->side, opening->panes[0]))
        tab_focus(tab, opening->panes[0]);
    show_together(mux, opening->panes, opening->count, opening->tiled && opening->count > 1);
}

static void finish(struct pane_opening *opening)
{
    for (size_t i = opening->count; i-- > 0;) /* one may have closed while the next was made */
        if (!window_find(opening->mux, opening->panes[i]))
            ARRAY_REMOVE(opening->panes, opening->count, i);
    if (opening->count)
        place(opening);
    keyboard_release(opening->mux->view.app);
    strv_free(&opening->branches);
    free(opening->panes);
    free(opening);
}

static void proceed(struct pane_opening *opening);

static void on_created(void *user, json_t *result, const struct error *error)
{
    struct pane_opening *opening = user;
    if (dialog_error(opening->mux->view.app, error)) {
        finish(opening);
        return;
    }
    PARSED(listings, answer, result);
    int id = mux_learn_pane(opening->mux->view.app, &answer.pane);
    ARRAY_PUSH(opening->panes, opening->count) = id;
    proceed(opening);
}

/* About the size that it will get, so that its first prompt need not be redrawn. */
static struct layout_rect likely_size(const struct pane_opening *opening)
{
    struct layout_rect rect = mux_area(opening->mux);
    if (opening->side >= 0)
        mux_place(opening->mux, opening->beside, &rect);
    if (opening->side == LAYOUT_RIGHT || opening->branches.count > 1)
        rect.cols = (rect.cols - 1) / 2;
    else if (opening->side == LAYOUT_DOWN)
        rect.rows /= 2;
    return rect;
}

/* Ours, less what describes the terminal that we are in. */
static struct strv host_environment(void)
{
    struct strv env = {0};
    for (char **entry = environ; *entry; entry++)
        if (!text_starts(*entry, "TMUX") && !text_starts(*entry, "TERM") &&
            !text_starts(*entry, "LINES=") && !text_starts(*entry, "COLUMNS="))
            strv_add(&env, *entry);
    return env;
}

void mux_run_on_host(struct app *app, const char *const *argv)
{
    AUTO_STRV struct strv env = host_environment();
    app_call(app, "pane.new",
             PACK(new_pane_request, .host = true, .env = env, .argv = strv_borrow(argv),
                  .cwd = app->folder, .cols = app->cols, .rows = app->rows - 2),
             mux_show_answer, app);
}

/* Where the dashboard was started, unless that is outside the project whose tab the shell gets. */
static const char *host_folder(const struct mux *mux)
{
    const char *project = mux_project_current(mux), *folder = mux->view.app->folder;
    return *project && !(folder && paths_within(folder, project)) ? project : folder;
}

static void proceed(struct pane_opening *opening)
{
    struct app *app = opening->mux->view.app;
    while (opening->count < opening->branches.count) {
        const char *branch = opening->branches.items[opening->count];
        int id = opening->another ? 0 : mux_pane_of(app, branch);
        for (size_t i = 0; i < opening->count; i++)
            id = opening->panes[i] == id ? 0 : id; /* a branch that is named twice gets two */
        if (id) {
            window_find(opening->mux, id)->ever_visible = false; /* so that its branch starts */
            ARRAY_PUSH(opening->panes, opening->count) = id;
            continue;
        }
        struct layout_rect size = likely_size(opening);
        keyboard_hold(app);
        AUTO_STRV struct strv env = *branch ? (struct strv){0} : host_environment();
        app_call(app, "pane.new",
                 PACK(new_pane_request, branch, !*branch, env, .in_subfolder = true,
                      .cwd = *branch ? NULL : host_folder(opening->mux), .like = opening->beside,
                      size.cols, size.rows - 1, .closes = true),
                 on_created, opening);
        return;
    }
    finish(opening);
}

static void begin(struct pane_opening wanted, const char *const *branches)
{
    struct pane_opening *opening = mem_alloc(sizeof *opening);
    *opening = wanted;
    strv_extend(&opening->branches, branches);
    proceed(opening);
}

void mux_open(struct app *app, const char *const *branches, bool another)
{
    begin((struct pane_opening){mux_of(app), .another = another, .side = -1}, branches);
}

void mux_tile(struct app *app, const char *const *branches)
{
    begin((struct pane_opening){mux_of(app), .tiled = true, .side = -1}, branches);
}

static void on_branch_picked(struct app *app, json_t *data, const char *branch)
{
    begin((struct pane_opening){mux_of(app), .another = true, .side = (int)record_int(data, "side"),
                                .beside = (int)record_int(data, "beside")},
          LIST(branch));
}

static void offer_branch(struct picker *picker, const struct branch_listing *branch)
{
    AUTO_FREE char *aside = mem_printf("%s · %s", branch_status_names[branch->info.status],
                                       network_mode_names[branch->info.network]);
    picker_add(picker, branch->info.name, branch->info.name, aside);
}

static void offer_host(struct picker *picker)
{
    picker_add(picker, "", "host shell", "no sandbox: your own files and credentials");
}

void opening_ask(struct mux *mux, int side)
{
    struct app *app = mux->view.app;
    const struct window *window = window_in_front(app);
    side = window ? side : -1;
    if (side >= 0 &&
        !layout_can_split(tabs_current(&mux->tabs)->layout, mux_area(mux), window->id, side)) {
        app_say(app, ROLE_BAD, "There is no room to split this pane");
        return;
    }
    const struct branch_listing *current =
        window ? listing_branch(&app->state, window_pane(window)->info.branch)
               : app->dashboard->ops->selected(app);
    struct picker *picker =
        dialog_pick(app, side < 0 ? "New tab: a shell in" : "Split: a shell in", on_branch_picked,
                    json_pack("{si si}", "side", side, "beside", window ? window->id : 0));
    if (current->json)
        offer_branch(picker, current);
    else
        offer_host(picker);
    EACH (branch, app->state.branches, app->state.branch_count)
        if (branch != current)
            offer_branch(picker, branch);
    if (current->json)
        offer_host(picker);
}
