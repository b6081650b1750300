#include "ui/jobs/asking.h"

#include "base/record.h"
#include "ui/widgets/dialog.h"

enum { WIDTH = 72, CHROME_ROWS = 4, LOOK_MS = 200, READING_MS = 800 };

struct asking {
    struct dialog dialog;
    json_t *question;
    uint64_t opened;
};

static void forget(struct app *app, int64_t id)
{
    for (size_t i = json_array_size(app->questions); i-- > 0;)
        if (record_int(json_array_get(app->questions, i), "id") == id)
            json_array_remove(app->questions, i);
}

static bool takes_answer(const struct asking *asking)
{
    return uv_now(&asking->dialog.view.app->loop) - asking->opened >= READING_MS;
}

static void asking_size(struct view *view, int *cols, int *rows)
{
    PARSED(job_question, question, ((struct asking *)view)->question);
    *cols = MIN(*cols, WIDTH);
    *rows = draw_paragraph((struct canvas){.cols = *cols - 4}, 0, ROLE_TEXT, question.text) +
            CHROME_ROWS;
}

static void asking_draw(struct view *view, struct canvas canvas)
{
    const struct asking *asking = (struct asking *)view;
    PARSED(job_question, question, asking->question);
    struct canvas box = draw_box(canvas, question.title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    draw_paragraph(draw_part(box, 0, 0, box.cols, box.rows - 1), 0, ROLE_TEXT, question.text);
    if (takes_answer(asking))
        dialog_draw_keys(&asking->dialog, box, &confirm_context, question.offer, NULL);
}

static void asking_contexts(struct view *view UNUSED, const struct context **contexts)
{
    contexts[0] = &confirm_context;
}

static void asking_answer(struct dialog *dialog, enum answer answer)
{
    const struct asking *asking = (struct asking *)dialog;
    if (!takes_answer(asking) || (answer != ANSWER_ACCEPT && answer != ANSWER_CANCEL))
        return;
    int64_t id = record_int(asking->question, "id");
    forget(dialog->view.app, id);
    view_close(&dialog->view);
    dialog_request(dialog->view.app, "job.answer", PACK(job_answer, id, answer == ANSWER_ACCEPT),
                   NULL);
}

static void asking_free(struct view *view)
{
    json_decref(((struct asking *)view)->question);
}

static const struct view_ops asking_ops = {
    .draw = asking_draw, .contexts = asking_contexts, .size = asking_size, .free = asking_free};

/* Keeps the dialog in step with the oldest question. One that is closed unanswered comes back. */
static void look(uv_timer_t *timer)
{
    struct app *app = timer->data;
    json_t *oldest = json_array_get(app->questions, 0);
    bool is_open = false;
    for (size_t i = app->depth; i-- > 1;) {
        struct view *view = app->stack[i];
        if (view->ops == &asking_ops && ((struct asking *)view)->question != oldest)
            view_close(view);
        else
            is_open |= view->ops == &asking_ops;
    }
    app_redraw(app);
    if (!oldest) {
        uv_timer_stop(timer);
    } else if (!is_open && app->stack[0] == app->dashboard && !app_top(app)->ops->size) {
        struct asking *asking = view_push(app, &asking_ops, sizeof *asking);
        asking->dialog.answer = asking_answer;
        asking->question = json_incref(oldest);
        asking->opened = uv_now(&app->loop);
    }
}

void asking_take(struct app *app, json_t *question)
{
    forget(app, record_int(question, "id"));
    if (!record_text(question, "text"))
        return;
    json_array_append(app->questions, question);
    uv_timer_start(app->asking_timer, look, 0, LOOK_MS);
    if (app->stack[0] != app->dashboard)
        app_say(app, ROLE_WARNING, "A job has a question for you, on the dashboard");
}
