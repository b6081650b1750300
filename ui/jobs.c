#include "ui/jobs.h"

#include "base/record.h"
#include "base/text.h"
#include "ui/pager.h"

struct jobs_view {
    struct view view;
    int current_id; /* 0 for the newest */
    int top;
};

static const json_t *job_at(const struct app *app, int index)
{
    const json_t *jobs = json_object_get(app->state, "jobs");
    return json_array_get(jobs, json_array_size(jobs) - 1 - index);
}

static int job_count(const struct app *app)
{
    return (int)json_array_size(json_object_get(app->state, "jobs"));
}

static int current_index(const struct jobs_view *jobs)
{
    for (int i = 0; i < job_count(jobs->view.app); i++)
        if (record_int(job_at(jobs->view.app, i), "id") == jobs->current_id)
            return i;
    return 0;
}

static void draw_job(const struct app *app, const json_t *job, struct canvas line)
{
    const char *status = record_text(job, "status");
    bool running = text_equal(status, "running"), done = text_equal(status, "done");
    enum role role = running                        ? ROLE_ACCENT
                     : done                         ? ROLE_GOOD
                     : text_equal(status, "failed") ? ROLE_BAD
                                                    : ROLE_MUTED;
    draw_printf(line, 1, 0, role, "%s %s",
                running            ? draw_spinner(uv_now(&app->loop))
                : done             ? "✓"
                : role == ROLE_BAD ? "✗"
                                   : "○",
                status);
    draw_text(draw_part(line, 14, 0, 25, 1), 0, 0, ROLE_TEXT, record_text(job, "title"));
    double seconds = (record_number(job, "elapsed_ms") +
                      (running ? (double)(uv_now(&app->loop) - app->state_time) : 0)) /
                     1000;
    AUTO_FREE char *time = mem_printf("%.*fs", seconds < 10 && !running, seconds);
    draw_right(line, 45, 0, ROLE_MUTED, time);
    const char *failure = record_text(json_object_get(job, "error"), "message");
    if (failure)
        draw_printf(line, 47, 0, ROLE_MUTED, "%.*s", (int)strcspn(failure, "\n"), failure);
    int col = running ? draw_text(line, 47, 0, ROLE_TEXT, record_text(job, "step")) : 0;
    if (running && record_int(job, "percent") >= 0)
        draw_progress(draw_part(line, col + 1, 0, MIN(30, line.cols - col - 2), 1),
                      (int)record_int(job, "percent"));
}

static void jobs_draw(struct view *view, struct canvas canvas)
{
    struct jobs_view *jobs = (struct jobs_view *)view;
    struct canvas box = draw_box(canvas, "Jobs", true);
    int count = job_count(view->app), current = current_index(jobs);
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
    int index =
        view_apply_motion(motion, current_index(jobs), job_count(view->app), view->rows - 2);
    jobs->current_id = (int)record_int(job_at(view->app, index), "id");
}

static void on_log(void *user, json_t *result, const struct error *error)
{
    struct pager *pager = user;
    pager_clear(pager);
    pager_add_lines(pager, error ? ROLE_BAD : ROLE_TEXT,
                    error ? error->message : record_text_or(result, "log", ""));
    for (size_t i = 0; i < pager->count; i++) {
        struct pager_line *line = &pager->lines[i];
        line->role = text_starts(line->text, "== ")       ? ROLE_HEADING
                     : text_starts(line->text, "error: ") ? ROLE_BAD
                     : text_starts(line->text, "note: ")  ? ROLE_WARNING
                                                          : line->role;
    }
    const json_t *failure =
        json_object_get(app_numbered(pager->view.app, "jobs", pager->subject), "error");
    pager_add_lines(pager, ROLE_WARNING, record_text_or(failure, "remedy", ""));
}

static void fetch_log(struct pager *pager)
{
    control_forget(pager->view.app->control, pager);
    app_call(pager->view.app, "job.log", json_pack("{si}", "job", pager->subject), on_log, pager);
}

void jobs_open_log(struct app *app, int id)
{
    struct pager *pager =
        pager_open(app, record_text_or(app_numbered(app, "jobs", id), "title", "Log"));
    pager->subject = id;
    pager->follows = true;
    pager->changed = fetch_log;
    fetch_log(pager);
}

static int current_id(struct view *view)
{
    return (int)record_int(job_at(view->app, current_index((struct jobs_view *)view)), "id");
}

static void show_log(struct view *view, int argument UNUSED)
{
    if (current_id(view))
        jobs_open_log(view->app, current_id(view));
}

static void cancel(struct view *view, int argument UNUSED)
{
    if (current_id(view))
        app_request(view->app, "job.cancel", json_pack("{si}", "job", current_id(view)), NULL);
}

const struct context jobs_context = {"jobs", "Jobs",
                                     (const struct action[]){
                                         {"log", "read the job's log", show_log, 0, ACTION_HINT},
                                         {"cancel", "cancel the job", cancel, 0, ACTION_HINT},
                                         {0},
                                     }};

static void jobs_contexts(struct view *view UNUSED, const struct context **contexts)
{
    const struct context *all[] = {&jobs_context, &close_context, &list_context, &global_context};
    memcpy(contexts, all, sizeof all);
}

void jobs_open(struct view *view, int argument UNUSED)
{
    static const struct view_ops ops = {
        .draw = jobs_draw, .contexts = jobs_contexts, .move = jobs_move};
    if (view->ops != &ops)
        view_push(view->app, &ops, sizeof(struct jobs_view));
}
