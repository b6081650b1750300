#include "ui/dialog.h"

#include "ui/field.h"

enum { WIDTH = 66 };

static void send_answer(struct view *view, int answer)
{
    struct dialog *dialog = (struct dialog *)view;
    dialog->answer(dialog, answer);
}

const struct context form_context = {
    "form", "In a dialog",
    (const struct action[]){
        {"accept", "go ahead", send_answer, ANSWER_ACCEPT},
        {"cancel", "cancel", send_answer, ANSWER_CANCEL},
        {"next", "the next field or item", send_answer, ANSWER_NEXT},
        {"previous", "the previous field or item", send_answer, ANSWER_PREVIOUS},
        {"alternate", "the other thing that the dialog offers", send_answer, ANSWER_ALTERNATE},
        {0},
    }};

const struct context confirm_context = {
    "confirm", "In a question",
    (const struct action[]){
        {"accept", "yes", send_answer, ANSWER_ACCEPT},
        {"cancel", "no", send_answer, ANSWER_CANCEL},
        {"alternate", "the other thing that the question offers", send_answer, ANSWER_ALTERNATE},
        {0},
    }};

void dialog_draw_keys(const struct dialog *dialog, struct canvas canvas,
                      const struct context *context, const char *accept, const char *alternate)
{
    const char *labels[][2] = {
        {"accept", accept}, {"alternate", alternate}, {"cancel", accept ? "cancel" : "close"}};
    for (int i = 0, col = 0; i < (int)COUNT(labels); i++) {
        AUTO_FREE char *key = context_key_name(dialog->view.app, context->name, labels[i][0]);
        if (labels[i][1] && *key) {
            col = draw_text(canvas, col, canvas.rows - 1, ROLE_KEY, key);
            col = draw_text(canvas, col + 1, canvas.rows - 1, ROLE_MUTED, labels[i][1]) + 3;
        }
    }
}

/* A message, a question or a prompt. */
struct simple {
    struct dialog dialog;
    char *title, *text, *remedy;
    bool is_error, has_field;
    struct field field;
    dialog_fn *done;
    json_t *data;
};

static const struct context *simple_context(const struct simple *simple)
{
    return simple->done && !simple->has_field ? &confirm_context : &form_context;
}

/* Returns the rows that it takes. */
static int draw_content(const struct simple *simple, struct canvas canvas)
{
    int row = draw_paragraph(canvas, 0, simple->is_error ? ROLE_BAD : ROLE_TEXT, simple->text);
    if (simple->remedy)
        row += 1 + draw_paragraph(canvas, row + 1, ROLE_TEXT, simple->remedy);
    if (simple->has_field && canvas.rows)
        field_draw(&simple->field, draw_line(canvas, row), true);
    return row + simple->has_field;
}

static void simple_size(struct view *view, int *cols, int *rows)
{
    *cols = MIN(*cols, WIDTH);
    *rows = draw_content((struct simple *)view, (struct canvas){.cols = *cols - 4}) + 4;
}

static void simple_draw(struct view *view, struct canvas canvas)
{
    const struct simple *simple = (struct simple *)view;
    struct canvas box = draw_box(canvas, simple->title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    draw_content(simple, draw_part(box, 0, 0, box.cols, box.rows - 1));
    dialog_draw_keys(&simple->dialog, box, simple_context(simple),
                     simple->has_field ? "ok"
                     : simple->done    ? "yes"
                                       : NULL,
                     NULL);
}

static void simple_contexts(struct view *view, const struct context **contexts)
{
    contexts[0] = simple_context((struct simple *)view);
}

static void simple_input(struct view *view, const struct input_event *event)
{
    struct simple *simple = (struct simple *)view;
    if (simple->has_field)
        field_input(&simple->field, view->app, event);
    else if (!simple->done && event->kind == INPUT_KEY)
        view_close(view);
}

static void simple_answer(struct dialog *dialog, enum answer answer)
{
    struct simple *simple = (struct simple *)dialog;
    if (answer == ANSWER_ACCEPT || answer == ANSWER_CANCEL)
        view_close(&dialog->view);
    if (answer == ANSWER_ACCEPT && simple->done)
        simple->done(dialog->view.app, simple->data, buf_text(&simple->field.text));
}

static void simple_free(struct view *view)
{
    struct simple *simple = (struct simple *)view;
    free(simple->title);
    free(simple->text);
    free(simple->remedy);
    buf_free(&simple->field.text);
    json_decref(simple->data);
}

static struct simple *open_simple(struct app *app, const char *title, const char *text,
                                  dialog_fn *done, json_t *data)
{
    static const struct view_ops ops = {.draw = simple_draw,
                                        .contexts = simple_contexts,
                                        .input = simple_input,
                                        .size = simple_size,
                                        .free = simple_free};
    struct simple *simple = view_push(app, &ops, sizeof *simple);
    simple->dialog.answer = simple_answer;
    simple->title = mem_strdup(title);
    simple->text = mem_strdup(text);
    simple->done = done;
    simple->data = data;
    return simple;
}

void dialog_message(struct app *app, const char *title, const char *text)
{
    open_simple(app, title, text, NULL, NULL);
}

void dialog_error(struct app *app, const struct error *error)
{
    if (app_top(app) == app->mux || app_top(app)->ops->size) {
        app_say(app, ROLE_BAD, "%.*s", (int)strcspn(error->message, "\n"), error->message);
        return;
    }
    struct simple *simple = open_simple(app, "That did not work", error->message, NULL, NULL);
    simple->is_error = true;
    simple->remedy = mem_strdup(error->remedy);
}

void dialog_confirm(struct app *app, const char *title, const char *question, dialog_fn *yes,
                    json_t *data)
{
    open_simple(app, title, question, yes, data);
}

void dialog_prompt(struct app *app, const char *title, const char *suggestion, dialog_fn *entered,
                   json_t *data)
{
    struct simple *simple = open_simple(app, title, NULL, entered, data);
    simple->has_field = true;
    field_set(&simple->field, suggestion, true);
}
