/* What the dashboard shows where there is nothing else yet: a job's progress, and the next step. */
#include "ui/dashboard/dashboard.h"

#include "base/text.h"

int tips_draw_job(const struct job_listing *job, struct canvas canvas)
{
    if (!job)
        return 0;
    int col = draw_printf(canvas, 0, 0, ROLE_ACCENT, "%s: ", job->title);
    col = draw_text(canvas, col, 0, ROLE_TEXT, text_or(job->step, "waiting"));
    if (job->percent >= 0) {
        draw_printf(canvas, col + 1, 0, ROLE_MUTED, "%d%%", job->percent);
        draw_progress(draw_part(canvas, 0, 1, MIN(canvas.cols, 60), 1), job->percent);
    }
    return 3;
}

static void draw_tip(const struct app *app, struct canvas canvas, int row, const char *context,
                     const char *action, const char *text)
{
    AUTO_FREE char *key = context_key_name(app, context, action);
    draw_right(canvas, 5, row, ROLE_KEY, key);
    draw_text(canvas, 7, row, ROLE_TEXT, text);
}

void tips_draw_welcome(const struct app *app, struct canvas canvas)
{
    struct canvas box = draw_box(canvas, "Getting started", false);
    box = draw_part(box, 2, box.rows > 12, MIN(box.cols - 4, 90), box.rows);
    int row =
        draw_paragraph(
            box, 0, ROLE_TEXT,
            "A branch is a disposable Linux workstation for one agent. It has root and a copy of "
            "your git checkout, but none of your credentials.") +
        1;
    row += tips_draw_job(app_job_for(app, NULL), draw_part(box, 0, row, box.cols, box.rows));
    draw_tip(app, box, row, "welcome", "first-agent", "start an agent, in a branch of its own");
    draw_tip(app, box, row + 1, "work", "diff", "later: review what it changed, and accept it");
    draw_tip(app, box, row + 3, "dashboard", "new-task", "give one prompt to several, and compare");
    draw_tip(app, box, row + 4, "dashboard", "new", "make a branch with only a shell");
    draw_tip(app, box, row + 5, "global", "help", "list all keys");
}

void tips_draw_next_step(const struct app *app, const struct branch_listing *branch,
                         struct canvas canvas, int row)
{
    if (branch->info.status == STATUS_PAUSED)
        draw_tip(app, canvas, row, "work", "pause", "let it go on");
    else
        draw_tip(app, canvas, row, "branches", "shell",
                 branch->info.status == STATUS_STOPPED ? "start it and open a shell"
                                                       : "open a shell");
}
