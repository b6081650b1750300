/* The selected branch's pane in the dashboard: watching it, and typing into it. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"
#include "ui/dashboard/hosts.h"
#include "ui/dashboard/posture.h"
#include "ui/mux/mux.h"

static void drop_preview(void *user)
{
    struct dashboard *dashboard = user;
    pane_client_free(dashboard->details.preview);
    dashboard->details.preview = NULL;
    app_redraw(dashboard->view.app);
}

static void on_updated(void *user)
{
    struct dashboard *dashboard = user;
    if (app_top(dashboard->view.app) == &dashboard->view &&
        dashboard->details.page == PAGE_SCREEN) {
        pane_client_next(dashboard->details.preview);
        app_repaint(dashboard->view.app);
    }
}

/* Typing stays with its pane, even one that has closed: else the rest of a line would be commands.
 */
void preview_follow_cursor(struct dashboard *dashboard)
{
    static const struct pane_client_events events = {.updated = on_updated, .lost = drop_preview};
    struct app *app = dashboard->view.app;
    struct details *details = &dashboard->details;
    int id = details->typing                ? details->pane
             : details->page == PAGE_SCREEN ? mux_pane_of(app, dashboard_branch(app)->info.name)
                                            : 0;
    if (id != details->pane) {
        pane_client_free(details->preview);
        details->preview = NULL;
    }
    details->pane = id;
    if (id && !details->preview && listing_pane(&app->state, id)->json)
        details->preview = pane_client_open(&app->loop, app->paths, id, &events, dashboard);
    if (details->preview)
        pane_client_next(details->preview);
}

void preview_draw_title(const struct dashboard *dashboard, struct canvas border)
{
    const struct pane_listing *pane =
        listing_pane(&dashboard->view.app->state, dashboard->details.pane);
    draw_printf(border, 0, 0, ROLE_LABEL_FOCUS, " Typing into %s: %s ",
                text_or(pane->info.branch, "nothing"),
                text_or(pane->agent.name, text_or(pane->info.command, "its pane has closed")));
}

/* As in a tab, the pane takes the size of the place where it is typed into. */
static void draw_typing(const struct app *app, struct details *details, struct canvas box)
{
    if (!details->preview)
        return;
    if (box.cols != details->cols || box.rows != details->rows)
        pane_client_resize_cells(details->preview, MAX(box.cols, 1), MAX(box.rows, 1),
                                 app->tty.cell_size);
    details->cols = box.cols;
    details->rows = box.rows;
    screen_picture(box, pane_client_picture(details->preview), PICTURE_FOCUSED);
}

void preview_draw(struct dashboard *dashboard, struct canvas box)
{
    const struct app *app = dashboard->view.app;
    struct details *details = &dashboard->details;
    if (details->typing) {
        draw_typing(app, details, box);
        return;
    }
    const struct branch_listing *branch = dashboard_branch(app);
    const struct job_listing *job = app_job_for(app, branch->info.name);
    struct canvas inside = draw_part(box, 1, 0, box.cols - 2, box.rows);
    int fault = job ? 0 : posture_draw_fault(branch, inside);
    if (hosts_draw_obstacle(app, branch, inside))
        return;
    if (details->preview && !job && !fault)
        screen_picture(box, pane_client_picture(details->preview), PICTURE_PREVIEW);
    else if (!tips_draw_job(job, inside))
        tips_draw_next_step(app, branch, inside, fault);
}

static void mark_seen(struct dashboard *dashboard)
{
    struct app *app = dashboard->view.app;
    const struct pane_listing *pane = listing_pane(&app->state, dashboard->details.pane);
    if (pane->agent.state >= AGENT_DONE)
        app_call(app, "agent.seen", PACK(agent_request, pane->info.id), NULL, NULL);
    if (pane->info.unseen)
        app_call(app, "pane.seen", PACK(pane_request, pane->info.id), NULL, NULL);
}

void preview_begin_typing(struct view *view, int argument UNUSED)
{
    struct dashboard *dashboard = (struct dashboard *)view;
    struct details *details = &dashboard->details;
    details_show(dashboard, PAGE_SCREEN);
    preview_follow_cursor(dashboard);
    if (!details->preview || dashboard_branch(view->app)->info.status != STATUS_RUNNING ||
        listing_pane(&view->app->state, details->pane)->info.status != PANE_RUNNING) {
        app_say(view->app, ROLE_WARNING, "There is no running pane to type into");
        return;
    }
    details->typing = true;
    details->cols = 0;
    mem_replace(&view->app->message, NULL);
}

void preview_type(struct dashboard *dashboard, const struct input_event *event)
{
    if (!dashboard->details.preview || (event->kind != INPUT_KEY && event->kind != INPUT_PASTE))
        return;
    mark_seen(dashboard);
    pane_client_input(dashboard->details.preview, event);
}

void preview_end_typing(struct view *view)
{
    ((struct dashboard *)view)->details.typing = false;
}

static void end_typing(struct view *view, int argument UNUSED)
{
    preview_end_typing(view);
}

const struct context typing_context = {
    "typing", "While typing into a pane from the dashboard",
    (const struct action[]){{"leave", "go back to the list", end_typing, 0, ACTION_HINT,
                             "back to the list; every other key goes to the pane"},
                            {0}}};
