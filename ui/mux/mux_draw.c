/*
 * The panes and their borders. A title row starts with a label that only we write, in a style that
 * only it has. Whatever the guest calls itself follows, in quotes, and gives way first.
 */
#include "ui/mux/internal.h"

#include "base/text.h"
#include "ui/widgets/agent_marks.h"

static char *describe_end(const struct window *window, const struct pane_listing *pane,
                          enum role *role)
{
    const struct app *app = window->mux->view.app;
    enum pane_status status = pane->info.status;
    AUTO_FREE char *restart = context_key_name(app, ended_context.name, "restart");
    AUTO_FREE char *close = context_key_name(app, ended_context.name, "close");
    *role = pane->info.exit_status.value ? ROLE_BAD : ROLE_WARNING;
    if (status == PANE_EXITED)
        return mem_printf(" exited %d · %s restarts, %s closes ", (int)pane->info.exit_status.value,
                          restart, close);
    if (status == PANE_STOPPED)
        return mem_printf(" stopped · %s starts it ", restart);
    enum branch_status branch = listing_branch(&app->state, pane->info.branch)->info.status;
    return branch && branch != STATUS_RUNNING ? mem_printf(" %s ", branch_status_names[branch])
                                              : NULL;
}

static char *describe_offer(const struct window *window, const struct pane_listing *pane, int room,
                            enum role *role)
{
    const struct app *app = window->mux->view.app;
    const char *agent = pane->resumable;
    enum pane_status status = pane->info.status;
    if (!agent || status == PANE_STARTING)
        return NULL;
    bool ended = status != PANE_RUNNING;
    AUTO_FREE char *prefix = ended ? mem_strdup("") : context_key_name(app, "root", "prefix");
    AUTO_FREE char *key =
        context_key_name(app, ended ? ended_context.name : prefix_context.name, "resume-agent");
    AUTO_FREE char *keys = mem_printf("%s%s%s", prefix, ended ? "" : " ", key);
    AUTO_FREE char *whole =
        mem_printf(" %s%s%s resumes %s ", ended ? pane_status_names[status] : "",
                   ended ? " · " : "", keys, agent);
    *role = ROLE_MATCH;
    return text_width(whole) <= room ? mem_strdup(whole) : mem_printf(" %s resumes ", keys);
}

/* Returns the column after it. */
static int draw_agent(struct canvas line, int col, enum agent_state state)
{
    if (!state)
        return col;
    col = agent_draw(line, draw_text(line, col, 0, ROLE_TEXT, " "), state);
    return draw_text(line, col, 0, ROLE_TEXT, " ");
}

static char *describe_mode(const struct window *window, const struct picture *picture,
                           enum role *role)
{
    *role = picture->search_failed ? ROLE_BAD : ROLE_MATCH;
    if (picture->search_failed)
        return mem_strdup(" no match ");
    if (window->copying || picture->scrolled)
        return mem_printf(" %s %d/%d ", window->copying ? "copy" : "history", picture->scrolled,
                          picture->history);
    return NULL;
}

static void draw_title(const struct window *window, const struct picture *picture,
                       struct canvas line, bool focused)
{
    const struct pane_listing *pane = window_pane(window);
    const struct tab *tab = tabs_current(&window->mux->tabs);
    const char *branch = pane->info.branch;
    enum agent_state agent = pane->agent.state;
    draw_repeat(line, 0, 0, line.cols,
                window->broadcast          ? ROLE_BROADCAST
                : agent == AGENT_NEEDS_YOU ? agent_role(agent)
                : focused                  ? ROLE_BORDER_FOCUS
                                           : ROLE_BORDER,
                "─");
    const char *mark = focused ? "▸" : " ";
    /* In a narrow pane, the label leaves room for the agent's mark. */
    struct canvas label = draw_part(line, 0, 0, line.cols - (agent ? 3 : 0), 1);
    int col = branch ? draw_printf(label, 0, 0, focused ? ROLE_LABEL_FOCUS : ROLE_LABEL,
                                   "%s%s · %s ", mark, branch, pane->info.network)
                     : draw_printf(label, 0, 0, ROLE_LABEL_HOST, "%sHOST · no sandbox ", mark);
    col = draw_agent(line, col, agent);
    if (window->broadcast)
        col = draw_text(line, col, 0, ROLE_BROADCAST, " BROADCAST ");
    if (tab->zoomed && layout_count(tab->layout) > 1)
        col = draw_text(line, col, 0, ROLE_ACCENT, " zoomed ");
    enum role role;
    AUTO_FREE char *state = describe_mode(window, picture, &role);
    state = state ? state : describe_offer(window, pane, line.cols - col, &role);
    state = state ? state : describe_end(window, pane, &role);
    struct canvas rest = draw_part(line, col, 0, line.cols, 1);
    if (state)
        draw_right(rest, rest.cols, 0, role, state);
    const char *title = window->client ? pane->info.problem : NULL;
    title = title ? title : picture->title && *picture->title ? picture->title : pane->info.command;
    rest = draw_part(rest, 1, 0, rest.cols - 2 - (state ? text_width(state) : 0), 1);
    if (title && rest.cols >= 8)
        draw_printf(rest, 0, 0, ROLE_MUTED, " “%s” ", title);
}

/* In place of the picture, of a pane that has no process to send one. */
static void draw_problem(const char *problem, struct canvas canvas)
{
    AUTO_FREE char *text = mem_printf("This pane has no screen: %s.", problem);
    int rows = draw_paragraph(canvas, 0, ROLE_BAD, text);
    draw_paragraph(canvas, rows + 1, ROLE_TEXT, "`coppice doctor` says what to do.");
}

void mux_draw(struct view *view, struct canvas canvas)
{
    struct mux *mux = (struct mux *)view;
    const struct window *focus = window_focused(mux);
    struct layout_rect held = {0};
    if (focus)
        mux_place(mux, focus->id, &held);
    for (size_t i = 0; i < mux->window_count; i++) {
        const struct window *window = mux->windows[i];
        struct layout_rect rect;
        if (!mux_place(mux, window->id, &rect))
            continue;
        struct picture *picture = window->client ? pane_client_picture(window->client) : NULL;
        draw_title(window, picture ? picture : &(struct picture){0},
                   draw_part(canvas, rect.col, rect.row, rect.cols, 1), window == focus);
        if (picture)
            screen_picture(draw_part(canvas, rect.col, rect.row + 1, rect.cols, rect.rows - 1),
                           picture, window == focus ? PICTURE_FOCUSED : PICTURE_SHOWN);
        else if (window_pane(window)->info.problem)
            draw_problem(
                window_pane(window)->info.problem,
                draw_part(canvas, rect.col + 1, rect.row + 2, rect.cols - 2, rect.rows - 2));
        int col = rect.col + rect.cols;
        for (int row = rect.row; row < rect.row + rect.rows; row++) {
            bool touches = row >= held.row && row < held.row + held.rows &&
                           (window == focus || col + 1 == held.col);
            draw_repeat(canvas, col, row, 1, touches ? ROLE_BORDER_FOCUS : ROLE_BORDER, "│");
        }
    }
}
