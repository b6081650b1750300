/* What keys do to tabs and panes. Those after the prefix can be pressed over any view. */
#include "ui/mux/internal.h"

#include "base/text.h"
#include "ui/core/keyboard.h"
#include "ui/help/help.h"
#include "ui/network/parked.h"
#include "ui/widgets/agent_marks.h"
#include "ui/widgets/dialog.h"

enum { FINE = 1, COARSE = 5 };

/* The tab that is showing, or NULL, which the user is told. */
static struct tab *shown_tab(const struct view *view)
{
    if (view->app->stack[0] == view->app->mux)
        return tabs_current(&mux_of(view->app)->tabs);
    app_say(view->app, ROLE_WARNING, "That works in a tab of panes");
    return NULL;
}

/* Defines an action that changes the tab that is showing. */
#define TAB_ACTION(name)                                                   \
    static void name##_in(struct mux *mux, struct tab *tab, int argument); \
    static void name(struct view *view, int argument)                      \
    {                                                                      \
        on_tab(view, argument, name##_in);                                 \
    }                                                                      \
    static void name##_in(struct mux *mux UNUSED, struct tab *tab UNUSED, int argument UNUSED)

static void on_tab(struct view *view, int argument, void (*change)(struct mux *, struct tab *, int))
{
    struct tab *tab = shown_tab(view);
    if (tab) {
        change(mux_of(view->app), tab, argument);
        mux_save(mux_of(view->app));
    }
}

static void open_shell(struct view *view, int side)
{
    opening_ask(mux_of(view->app), side);
}

TAB_ACTION(focus_toward)
{
    tab_focus(tab, layout_neighbour(tab->layout, mux_area(mux), tab->focus, argument, true));
}

TAB_ACTION(focus_step)
{
    tab_focus(tab, argument ? layout_next(tab->layout, tab->focus, argument) : tab->last_focus);
}

/* The argument is the side, plus 4 times the cells. */
TAB_ACTION(resize)
{
    tab->zoomed = false;
    layout_resize(tab->layout, mux_area(mux), tab->focus, argument % 4, argument / 4);
}

/* Past its neighbour, if it has one on that side; otherwise to that side of the next pane. */
TAB_ACTION(move_toward)
{
    int target = layout_neighbour(tab->layout, mux_area(mux), tab->focus, argument, false);
    tab->zoomed = false;
    if (target != LAYOUT_NO_PANE)
        layout_swap(tab->layout, tab->focus, target);
    else
        layout_move(tab->layout, mux_area(mux), tab->focus,
                    layout_next(tab->layout, tab->focus, -1), argument);
}

TAB_ACTION(swap)
{
    layout_swap(tab->layout, tab->focus, layout_next(tab->layout, tab->focus, argument));
}

TAB_ACTION(rotate)
{
    layout_rotate(tab->layout, 1);
}

TAB_ACTION(zoom)
{
    tab->zoomed = !tab->zoomed && layout_count(tab->layout) > 1;
}

TAB_ACTION(arrange)
{
    int preset = argument < 0 ? tab->preset : argument;
    layout_arrange(tab->layout, preset, tab->focus);
    tab->preset = (preset + 1) % LAYOUT_PRESET_COUNT;
    tab->zoomed = false;
}

TAB_ACTION(break_out)
{
    int pane = tab->focus;
    const struct tab *own = tabs_holding(&mux->tabs, pane);
    if (own && layout_count(own->layout) == 1)
        tabs_select(&mux->tabs, own);
    else
        tabs_add(&mux->tabs, pane, own ? own->project : mux_project_current(mux));
}

TAB_ACTION(move_tab)
{
    tabs_move(&mux->tabs, tab, argument);
}

TAB_ACTION(broadcast)
{
    struct window *focus = window_focused(mux);
    bool on = !focus->broadcast;
    for (size_t i = 0; i < mux->window_count; i++)
        if (mux->windows[i] == focus || (argument && layout_has(tab->layout, mux->windows[i]->id)))
            mux->windows[i]->broadcast = on;
}

static void on_renamed(struct app *app, json_t *id, const char *name)
{
    EACH (tab, mux_of(app)->tabs.items, mux_of(app)->tabs.count)
        if (tab->id == json_integer_value(id))
            mem_replace(&tab->name, *name ? name : NULL);
    mux_save(mux_of(app));
}

TAB_ACTION(rename_tab)
{
    dialog_prompt(mux->view.app, "Name this tab", tab->name, on_renamed, json_integer(tab->id));
}

static void close_panes(struct app *app, json_t *panes, const char *answer UNUSED)
{
    for (size_t i = 0; i < json_array_size(panes); i++)
        dialog_request(app, "pane.kill",
                       PACK(pane_request, (int)json_integer_value(json_array_get(panes, i))), NULL);
}

enum closing { CLOSE_PANE, CLOSE_TAB, CLOSE_UNASKED };

TAB_ACTION(close_some)
{
    if (argument == CLOSE_TAB && tab->tiling) { /* it is only a view, so nothing ends */
        tabs_close(&mux->tabs, tab);
        return;
    }
    json_auto_t *panes = json_array();
    for (size_t i = 0; i < layout_count(tab->layout); i++)
        if (argument == CLOSE_TAB || layout_pane(tab->layout, i) == tab->focus)
            json_array_append_new(panes, json_integer(layout_pane(tab->layout, i)));
    if (argument == CLOSE_UNASKED)
        close_panes(mux->view.app, panes, NULL);
    else
        dialog_confirm(mux->view.app, "Close",
                       argument == CLOSE_TAB ? "Close this tab, and end what runs in its panes?"
                                             : "Close this pane, and end what runs in it?",
                       close_panes, json_incref(panes));
}

TAB_ACTION(restart)
{
    dialog_request(mux->view.app, "pane.restart", PACK(pane_request, tab->focus), NULL);
}

TAB_ACTION(resume_agent)
{
    dialog_request(mux->view.app, "agent.resume", PACK(pane_request, tab->focus), NULL);
}

TAB_ACTION(paste_file)
{
    paste_clipboard(window_focused(mux), argument);
}

TAB_ACTION(send_key)
{
    window_type(window_focused(mux),
                &(struct input_event){INPUT_KEY, .key = keyboard_last_key(mux->view.app)});
}

TAB_ACTION(scroll_page)
{
    window_viewport(window_focused(mux), VIEWPORT_PAGE, 0, argument, NULL);
}

static void on_pane_picked(struct app *app, json_t *join, const char *value)
{
    struct mux *mux = mux_of(app);
    const struct pane_listing *pane = listing_pane(&app->state, (int)strtol(value, NULL, 10));
    const struct window *focus = window_focused(mux);
    int id = pane->info.id;
    if (id && json_is_true(join) && focus && focus->id != id &&
        layout_can_split(tabs_current(&mux->tabs)->layout, mux_area(mux), focus->id,
                         LAYOUT_RIGHT)) {
        bool tiling = tabs_current(&mux->tabs)->tiling;
        tabs_take_out(&mux->tabs, tiling ? tabs_current(&mux->tabs) : tabs_holding(&mux->tabs, id),
                      id);
        layout_split(tabs_current(&mux->tabs)->layout, mux_area(mux), focus->id, LAYOUT_RIGHT, id);
    }
    if (id)
        opening_show(app, id);
}

static void pick_pane(struct view *view, int join)
{
    const struct mux *mux = mux_of(view->app);
    struct picker *picker = dialog_pick(view->app, join ? "Bring a pane here" : "Go to a pane",
                                        on_pane_picked, json_boolean(join));
    for (size_t i = 0; i < mux->window_count; i++) {
        const struct pane_listing *pane = window_pane(mux->windows[i]);
        const struct tab *tab = tabs_holding(&mux->tabs, mux->windows[i]->id);
        AUTO_FREE char *id = mem_printf("%d", mux->windows[i]->id);
        const char *project = tab ? tab->project : mux_project_of_pane(mux, pane->info.id);
        AUTO_BUF struct buf label = {0};
        if (project && *project)
            buf_printf(&label, "%s · ", mux_project_name(mux, project));
        if (tab && tab->name)
            buf_printf(&label, "%s · ", tab->name);
        buf_printf(&label, "%s: %s in %s", text_or(pane->info.branch, "HOST"),
                   text_or(pane->info.command, "shell"), text_or(pane->info.cwd, "~"));
        const char *mark = agent_mark(attention_state(mux->windows[i]));
        AUTO_FREE char *aside =
            tab ? mem_printf("%s tab %d", mark, tabs_index(&mux->tabs, project, tab) + 2)
                : mem_printf("%s not shown", mark);
        picker_add(picker, id, buf_text(&label), aside);
    }
}

static void go_to_tab(struct view *view, int index)
{
    mux_show_tab(view->app, index);
}

/* The dashboard counts as a tab. */
static void step_tab(struct view *view, int step)
{
    const struct mux *mux = mux_of(view->app);
    int count = 1;
    while (tabs_at(&mux->tabs, mux_project_current(mux), count - 1))
        count++;
    mux_show_tab(view->app, (mux_current_tab(view->app) + 1 + step + count) % count - 1);
}

static void open_parked(struct view *view, int argument UNUSED)
{
    parked_open(view->app, NULL);
}

static void last_tab(struct view *view, int argument UNUSED)
{
    struct mux *mux = mux_of(view->app);
    const struct tab *tab =
        mux_current_tab(view->app) < 0 ? tabs_current(&mux->tabs) : tabs_previous(&mux->tabs);
    if (tab) {
        tabs_select(&mux->tabs, tab);
        mux_enter(mux);
    } else {
        mux_show_tab(view->app, -1);
    }
}

static const struct action actions[] = {
    {"split-right", "split, with a new shell beside this pane", open_shell, LAYOUT_RIGHT},
    {"split-down", "split, with a new shell below this pane", open_shell, LAYOUT_DOWN},
    {"new-tab", "open a shell in a new tab", open_shell, -1},
    {"dashboard", "go to the dashboard", go_to_tab, -1},
    {"detach", "leave; branches and panes keep running", app_leave},
    {"zoom", "fill the tab with this pane, or stop doing so", zoom},
    {"copy-mode", "move in the history, search and copy", copy_begin},
    {"paste", "paste what was last copied here", copy_paste},
    {"paste-file", "paste the clipboard's image or files, as paths", paste_file, false},
    {"paste-image", "give an agent the clipboard's image, or else send this key", paste_file, true},
    {"resume-agent", "resume the conversation that a stop cut off", resume_agent},
    {"links", "list the pane's links, to open or copy one", copy_list_links},
    {"commands", "find any command", help_open_palette},
    {"help", "list the keys", help_open},
    {"close-pane", "close this pane", close_some, CLOSE_PANE},
    {"close-tab", "close this tab", close_some, CLOSE_TAB},
    {"restart-pane", "run this pane's shell or command again", restart},
    {"broadcast", "add this pane to those that share typing, or take it out", broadcast, false},
    {"broadcast-all", "type into all panes of this tab, or stop", broadcast, true},
    {"next-tab", "go to the next tab", step_tab, 1},
    {"previous-tab", "go to the previous tab", step_tab, -1},
    {"last-tab", "go to the tab shown before", last_tab},
    {"next-project", "go to the next project's tabs", mux_project_step, 1, ACTION_REPEATS,
     .hint = "projects ( )"},
    {"previous-project", "go to the previous project's tabs", mux_project_step, -1,
     ACTION_REPEATS | ACTION_SIBLING},
    {"rename-tab", "name this tab", rename_tab},
    {"tab-left", "move this tab left", move_tab, -1, ACTION_REPEATS},
    {"tab-right", "move this tab right", move_tab, 1, ACTION_REPEATS},
    {"find-pane", "go to any pane", pick_pane, false},
    {"next-alert", "go to the next pane that needs you, or is done", mux_go_to_waiting,
     .hint = "needs you"},
    {"approvals", "decide on the requests that wait for your approval", open_parked},
    {"next-pane", "focus the next pane", focus_step, 1},
    {"previous-pane", "focus the previous pane", focus_step, -1},
    {"last-pane", "focus the pane that had it before", focus_step, 0},
    {"focus-left", "focus the pane to the left", focus_toward, LAYOUT_LEFT, .hint = "focus ←↓↑→"},
    {"focus-right", "focus the pane to the right", focus_toward, LAYOUT_RIGHT, ACTION_SIBLING},
    {"focus-up", "focus the pane above", focus_toward, LAYOUT_UP, ACTION_SIBLING},
    {"focus-down", "focus the pane below", focus_toward, LAYOUT_DOWN, ACTION_SIBLING},
    {"resize-left", "move the border left", resize, LAYOUT_LEFT + 4 * COARSE, ACTION_REPEATS,
     .hint = "resize ←↓↑→"},
    {"resize-right", "move the border right", resize, LAYOUT_RIGHT + 4 * COARSE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"resize-up", "move the border up", resize, LAYOUT_UP + 4 * COARSE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"resize-down", "move the border down", resize, LAYOUT_DOWN + 4 * COARSE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"nudge-left", "move the border one cell left", resize, LAYOUT_LEFT + 4 * FINE, ACTION_REPEATS,
     .hint = "nudge ←↓↑→"},
    {"nudge-right", "move the border one cell right", resize, LAYOUT_RIGHT + 4 * FINE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"nudge-up", "move the border one cell up", resize, LAYOUT_UP + 4 * FINE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"nudge-down", "move the border one cell down", resize, LAYOUT_DOWN + 4 * FINE,
     ACTION_REPEATS | ACTION_SIBLING},
    {"move-left", "move this pane left", move_toward, LAYOUT_LEFT, ACTION_REPEATS,
     .hint = "move ←↓↑→"},
    {"move-right", "move this pane right", move_toward, LAYOUT_RIGHT,
     ACTION_REPEATS | ACTION_SIBLING},
    {"move-up", "move this pane up", move_toward, LAYOUT_UP, ACTION_REPEATS | ACTION_SIBLING},
    {"move-down", "move this pane down", move_toward, LAYOUT_DOWN, ACTION_REPEATS | ACTION_SIBLING},
    {"swap-previous", "swap this pane with the previous", swap, -1},
    {"swap-next", "swap this pane with the next", swap, 1},
    {"rotate", "move every pane on by one place", rotate},
    {"break-pane", "give this pane a tab of its own", break_out},
    {"join-pane", "bring a pane from elsewhere beside this one", pick_pane, true},
    {"next-layout", "arrange the panes in the next layout", arrange, -1},
    {"even-columns", "arrange the panes side by side", arrange, LAYOUT_EVEN_HORIZONTAL,
     .hint = "layouts 1 to 5"},
    {"even-rows", "arrange the panes one above the other", arrange, LAYOUT_EVEN_VERTICAL,
     ACTION_SIBLING},
    {"main-top", "arrange the others below this pane", arrange, LAYOUT_MAIN_HORIZONTAL,
     ACTION_SIBLING},
    {"main-left", "arrange the others beside this pane", arrange, LAYOUT_MAIN_VERTICAL,
     ACTION_SIBLING},
    {"tiled", "arrange the panes in a grid", arrange, LAYOUT_TILED, ACTION_SIBLING},
    {"copy-page-up", "enter copy mode a page up", copy_begin, true},
    {"scroll-up", "scroll half a page back", scroll_page, -1},
    {"scroll-down", "scroll half a page forward", scroll_page, 1},
    {"reload", "reload the theme and the keymap", help_reload},
    {"send-key", "send this key to the pane", send_key},
    {"tab-2", "go to tab 2", go_to_tab, 0, .hint = "tabs 2 to 9"},
    {"tab-3", "go to tab 3", go_to_tab, 1, ACTION_SIBLING},
    {"tab-4", "go to tab 4", go_to_tab, 2, ACTION_SIBLING},
    {"tab-5", "go to tab 5", go_to_tab, 3, ACTION_SIBLING},
    {"tab-6", "go to tab 6", go_to_tab, 4, ACTION_SIBLING},
    {"tab-7", "go to tab 7", go_to_tab, 5, ACTION_SIBLING},
    {"tab-8", "go to tab 8", go_to_tab, 6, ACTION_SIBLING},
    {"tab-9", "go to tab 9", go_to_tab, 7, ACTION_SIBLING},
    {0},
};

const struct context prefix_context = {"prefix", "After the prefix", actions};
const struct context pane_context = {"pane", "In a pane, without the prefix", actions};

const struct context ended_context = {
    "ended", "In a pane whose program has ended",
    (const struct action[]){{"restart", "run it again", restart},
                            {"resume-agent", "resume its agent's conversation", resume_agent},
                            {"close", "close the pane", close_some, CLOSE_UNASKED},
                            {0}}};
