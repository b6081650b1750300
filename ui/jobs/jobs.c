#include "ui/jobs/jobs.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/widgets/dialog.h"
#include "ui/widgets/pager.h"

struct jobs_view {
    struct view view;
    int current_id; /* 0 for the newest */
    int top;
};

/* All zero past the end. */
static const struct job_listing *job_at(const struct app *app, int index)
{
    static const struct job_listing none;
    size_t count = app->state.job_count;
    return (size_t)index < count ? &app->state.jobs[count - 1 - index] : &none;
}

static int index_of(const struct app *app, int id)
{
    for (size_t i = 0; i < app->state.job_count; i++)
        if (job_at(app, (int)i)->id == id)
            return (int)i;
    return -1;
}

static int current_index(const struct jobs_view *jobs)
{
    return MAX(index_of(jobs->view.app, jobs->current_id), 0);
}

static void draw_job(const struct app *app, const struct job_listing *job, struct canvas line)
{
    static const enum role roles[] = {ROLE_MUTED, ROLE_ACCENT, ROLE_GOOD, ROLE_BAD, ROLE_MUTED};
    const char *marks[] = {"○", draw_spinner(uv_now(&app->loop)), "✓", "✗", "○"};
    bool running = job->status == JOB_RUNNING;
    draw_printf(line, 1, 0, roles[job->status], "%s %s", marks[job->status],
                job_status_names[job->status]);
    draw_text(draw_part(line, 14, 0, 25, 1), 0, 0, ROLE_TEXT, job->title);
    double seconds =
        ((double)job->elapsed_ms + (running ? (double)(uv_now(&app->loop) - app->state_time) : 0)) /
        1000;
    AUTO_FREE char *time = mem_printf("%.*fs", seconds < 10 && !running, seconds);
    draw_right(line, 45, 0, ROLE_MUTED, time);
    const char *failure = job->error ? job->error->message : NULL;
    if (failure)
        draw_printf(line, 47, 0, ROLE_MUTED, "%.*s", (int)strcspn(failure, "\n"), failure);
    int col = running ? draw_text(line, 47, 0, ROLE_TEXT, job->step) : 0;
    if (running && job->percent >= 0)
        draw_progress(draw_part(line, col + 1, 0, MIN(30, line.cols - col - 2), 1), job->percent);
}

static void jobs_draw(struct view *view, struct canvas canvas)
{
    struct jobs_view *jobs = (struct jobs_view *)view;
    struct canvas box = draw_box(canvas, "Jobs", true);
    int count = (int)view->app->state.job_count, current = current_index(jobs);
    jobs->top = draw_scroll_to(jobs->top, current, count, box.rows);
    for (int i = jobs->top; i < MIN(count, jobs->top + box.rows); i++) {
        struct canvas line = draw_line(box, i - jobs->top);
        draw_job(view->app, job_at(view->app, i),
                 i == current ? draw_backdrop(line, ROLE_CURRENT) : line);
    }
    if (!count)
        draw_text(box, 1, 0, ROLE_MUTED,
                  "No jobs yet. Builds, new branches and fetches show here.");
}

static void jobs_move(struct view *view, enum motion motion)
{
    struct jobs_view *jobs = (struct jobs_view *)view;
    int index = view_apply_motion(motion, current_index(jobs), (int)view->app->state.job_count,
                                  view->rows - 2);
    jobs->current_id = job_at(view->app, index)->id;
}

static void on_log(void *user, json_t *result, const struct error *error)
{
    struct pager *pager = user;
    pager_clear(pager);
    pager_add_lines(pager, error ? ROLE_BAD : ROLE_TEXT,
                    error ? error->message : record_text_or(result, "log", ""));
    EACH (line, pager->lines, pager->count)
        line->role = text_starts(line->text, "== ")       ? ROLE_HEADING
                     : text_starts(line->text, "error: ") ? ROLE_BAD
                     : text_starts(line->text, "note: ")  ? ROLE_WARNING
                                                          : line->role;
    const struct app *app = pager->view.app;
    const struct listed_error *failure = job_at(app, index_of(app, pager->subject))->error;
    pager_add_lines(pager, ROLE_WARNING, failure ? text_or(failure->remedy, "") : "");
}

static void fetch_log(struct pager *pager)
{
    control_forget(pager->view.app->control, pager);
    app_call(pager->view.app, "job.log", PACK(job_request, pager->subject), on_log, pager);
}

void jobs_open_log(struct app *app, int id)
{
    struct pager *pager = pager_open(app, text_or(job_at(app, index_of(app, id))->title, "Log"));
    pager->subject = id;
    pager->follows = true;
    pager->changed = fetch_log;
    fetch_log(pager);
}

static int current_id(struct view *view)
{
    return job_at(view->app, current_index((struct jobs_view *)view))->id;
}

static void show_log(struct view *view, int argument UNUSED)
{
    if (current_id(view))
        jobs_open_log(view->app, current_id(view));
}

static void cancel(struct view *view, int argument UNUSED)
{
    if (current_id(view))
        dialog_request(view->app, "job.cancel", PACK(job_request, current_id(view)), NULL);
}

const struct context jobs_context = {
    "jobs", "Jobs",
    (const struct action[]){{"log", "read the job's log", show_log, 0, ACTION_HINT},
                            {"cancel", "cancel the job", cancel, 0, ACTION_HINT},
                            {0}}};

void jobs_open(struct view *view, int argument UNUSED)
{
    static const struct view_ops ops = {
        .draw = jobs_draw, .keys = &jobs_context, .move = jobs_move};
    if (view->ops != &ops)
        view_push(view->app, &ops, sizeof(struct jobs_view));
}
