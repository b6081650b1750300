#include "ui/widgets/dialog.h"

#include "ui/widgets/field.h"

enum { WIDTH = 66, LIST_WIDTH = 76, CHROME_ROWS = 4 };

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
        {0}}};

const struct context confirm_context = {
    "confirm", "In a question",
    (const struct action[]){
        {"accept", "yes", send_answer, ANSWER_ACCEPT},
        {"cancel", "no", send_answer, ANSWER_CANCEL},
        {"alternate", "the other thing that the question offers", send_answer, ANSWER_ALTERNATE},
        {0}}};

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
    struct reply yes, alternate;
    json_t *data;
    struct strv lines;
    const char *awaited;
    int top;
};

static bool is_question(const struct simple *simple)
{
    return (simple->yes.run || simple->alternate.run) && !simple->has_field;
}

/* All but the list. Returns the rows that it takes. */
static int draw_content(const struct simple *simple, struct canvas canvas)
{
    int row = draw_paragraph(canvas, 0, simple->is_error ? ROLE_BAD : ROLE_TEXT, simple->text);
    if (simple->remedy)
        row += 1 + draw_paragraph(canvas, row + 1, ROLE_TEXT, simple->remedy);
    if (simple->has_field && canvas.rows)
        field_draw(&simple->field, draw_line(canvas, row), true);
    return row + simple->has_field;
}

/* Its canvas ends with a row for saying that there is more. */
static void draw_list(struct simple *simple, struct canvas canvas)
{
    int count = (int)simple->lines.count, rows = canvas.rows - 1;
    simple->top = CLAMP(simple->top, 0, count - rows);
    for (int i = simple->top; i < MIN(count, simple->top + rows); i++) {
        const char *line = simple->lines.items[i];
        draw_text(canvas, 0, i - simple->top, *line == ' ' ? ROLE_TEXT : ROLE_WARNING, line);
    }
    if (count && count > simple->top + rows)
        draw_printf(canvas, 0, rows, ROLE_WARNING, "↓ %d more lines", count - simple->top - rows);
    else
        draw_text(canvas, 0, count, ROLE_MUTED, simple->awaited);
}

static void simple_size(struct view *view, int *cols, int *rows)
{
    const struct simple *simple = (struct simple *)view;
    int lines = (int)simple->lines.count + (simple->awaited != NULL);
    *cols = MIN(*cols, simple->alternate.run ? LIST_WIDTH : WIDTH);
    *rows = draw_content(simple, (struct canvas){.cols = *cols - 4}) + (lines ? lines + 1 : 0) +
            CHROME_ROWS;
}

static void simple_draw(struct view *view, struct canvas canvas)
{
    struct simple *simple = (struct simple *)view;
    struct canvas box = draw_box(canvas, simple->title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    int row = draw_content(simple, draw_part(box, 0, 0, box.cols, box.rows - 1)) + 1;
    draw_list(simple, draw_part(box, 0, row, box.cols, box.rows - row - 1));
    dialog_draw_keys(&simple->dialog, box, is_question(simple) ? &confirm_context : &form_context,
                     simple->yes.label, simple->alternate.label);
}

static void simple_contexts(struct view *view, const struct context **contexts)
{
    const struct simple *simple = (struct simple *)view;
    contexts[0] = is_question(simple) ? &confirm_context : &form_context;
    contexts[1] = simple->lines.count ? &list_context : NULL;
}

static void simple_input(struct view *view, const struct input_event *event)
{
    struct simple *simple = (struct simple *)view;
    if (simple->has_field)
        field_input(&simple->field, view->app, event);
    else if (!is_question(simple) && event->kind == INPUT_KEY)
        view_close(view);
}

static void simple_move(struct view *view, enum motion motion)
{
    struct simple *simple = (struct simple *)view;
    simple->top =
        view_apply_motion(motion, simple->top, (int)simple->lines.count, view->rows - CHROME_ROWS);
}

static void simple_answer(struct dialog *dialog, enum answer answer)
{
    struct simple *simple = (struct simple *)dialog;
    dialog_fn *run = answer == ANSWER_ACCEPT      ? simple->yes.run
                     : answer == ANSWER_ALTERNATE ? simple->alternate.run
                                                  : NULL;
    if (run || answer == ANSWER_CANCEL || (answer == ANSWER_ACCEPT && !is_question(simple)))
        view_close(&dialog->view);
    if (run)
        run(dialog->view.app, simple->data, buf_text(&simple->field.text));
}

static void simple_free(struct view *view)
{
    struct simple *simple = (struct simple *)view;
    free(simple->title);
    free(simple->text);
    free(simple->remedy);
    buf_free(&simple->field.text);
    strv_free(&simple->lines);
    json_decref(simple->data);
}

struct simple *dialog_ask(struct app *app, const char *title, const char *text, struct reply yes,
                          struct reply alternate, json_t *data)
{
    static const struct view_ops ops = {.draw = simple_draw,
                                        .contexts = simple_contexts,
                                        .input = simple_input,
                                        .move = simple_move,
                                        .size = simple_size,
                                        .free = simple_free};
    struct simple *simple = view_push(app, &ops, sizeof *simple);
    simple->dialog.answer = simple_answer;
    simple->title = mem_strdup(title);
    simple->text = mem_strdup(text);
    simple->yes = yes;
    simple->alternate = alternate;
    simple->data = data;
    return simple;
}

struct strv *dialog_lines(struct simple *question, const char *awaited)
{
    question->awaited = awaited;
    return &question->lines;
}

json_t *dialog_data(const struct simple *question)
{
    return question->data;
}

void dialog_message(struct app *app, const char *title, const char *text)
{
    dialog_ask(app, title, text, NO_REPLY, NO_REPLY, NULL);
}

bool dialog_error(struct app *app, const struct error *error)
{
    if (!error)
        return false;
    if (app_top(app) == app->mux || app_top(app)->ops->size) {
        app_say(app, ROLE_BAD, "%.*s", (int)strcspn(error->message, "\n"), error->message);
        return true;
    }
    struct simple *simple =
        dialog_ask(app, "That did not work", error->message, NO_REPLY, NO_REPLY, NULL);
    simple->is_error = true;
    simple->remedy = mem_strdup(error->remedy);
    return true;
}

void dialog_confirm(struct app *app, const char *title, const char *question, dialog_fn *yes,
                    json_t *data)
{
    dialog_ask(app, title, question, (struct reply){"yes", yes}, NO_REPLY, data);
}

void dialog_prompt(struct app *app, const char *title, const char *suggestion, dialog_fn *entered,
                   json_t *data)
{
    struct simple *simple =
        dialog_ask(app, title, NULL, (struct reply){"ok", entered}, NO_REPLY, data);
    simple->has_field = true;
    field_set(&simple->field, suggestion, true);
}

struct pending_request {
    struct app *app;
    char *success;
};

static void on_answered(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct pending_request *pending = user;
    AUTO_FREE char *success = pending->success;
    AUTO_STRV struct strv notes = control_notes(result);
    AUTO_FREE char *text = strv_join(&notes, "; ");
    if (error)
        dialog_error(pending->app, error);
    else if (notes.count)
        app_say(pending->app, ROLE_WARNING, "%s%s%s", success ? success : "", success ? "; " : "",
                text);
    else if (success)
        app_say(pending->app, ROLE_GOOD, "%s", success);
}

void dialog_request(struct app *app, const char *op, json_t *args, const char *success)
{
    struct pending_request *pending = mem_alloc(sizeof *pending);
    *pending = (struct pending_request){app, mem_strdup(success)};
    app_call(app, op, args, on_answered, pending);
}
