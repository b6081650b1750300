#include "ui/widgets/dialog.h"

#include "base/text.h"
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
struct question {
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

static bool is_question(const struct question *question)
{
    return (question->yes.run || question->alternate.run) && !question->has_field;
}

/* All but the list. Returns the rows that it takes. */
static int draw_content(const struct question *question, struct canvas canvas)
{
    int row = draw_paragraph(canvas, 0, question->is_error ? ROLE_BAD : ROLE_TEXT, question->text);
    if (question->remedy)
        row += 1 + draw_paragraph(canvas, row + 1, ROLE_TEXT, question->remedy);
    if (question->has_field && canvas.rows)
        field_draw(&question->field, draw_line(canvas, row), true);
    return row + question->has_field;
}

/* Its canvas ends with a row for saying that there is more. */
static void draw_list(struct question *question, struct canvas canvas)
{
    int count = (int)question->lines.count, rows = canvas.rows - 1;
    question->top = CLAMP(question->top, 0, count - rows);
    for (int i = question->top; i < MIN(count, question->top + rows); i++) {
        const char *line = question->lines.items[i];
        draw_text(canvas, 0, i - question->top, *line == ' ' ? ROLE_TEXT : ROLE_WARNING, line);
    }
    if (count && count > question->top + rows)
        draw_printf(canvas, 0, rows, ROLE_WARNING, "↓ %d more lines", count - question->top - rows);
    else
        draw_text(canvas, 0, count, ROLE_MUTED, question->awaited);
}

static void question_size(struct view *view, int *cols, int *rows)
{
    const struct question *question = (struct question *)view;
    int lines = (int)question->lines.count + (question->awaited != NULL);
    *cols = MIN(*cols, question->alternate.run ? LIST_WIDTH : WIDTH);
    *rows = draw_content(question, (struct canvas){.cols = *cols - 4}) + (lines ? lines + 1 : 0) +
            CHROME_ROWS;
}

static void question_draw(struct view *view, struct canvas canvas)
{
    struct question *question = (struct question *)view;
    struct canvas box = draw_box(canvas, question->title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    int row = draw_content(question, draw_part(box, 0, 0, box.cols, box.rows - 1)) + 1;
    draw_list(question, draw_part(box, 0, row, box.cols, box.rows - row - 1));
    dialog_draw_keys(&question->dialog, box,
                     is_question(question) ? &confirm_context : &form_context, question->yes.label,
                     question->alternate.label);
}

static void question_contexts(struct view *view, const struct context **contexts)
{
    const struct question *question = (struct question *)view;
    contexts[0] = is_question(question) ? &confirm_context : &form_context;
    contexts[1] = question->lines.count ? &list_context : NULL;
}

static void question_input(struct view *view, const struct input_event *event)
{
    struct question *question = (struct question *)view;
    if (question->has_field)
        field_input(&question->field, view->app, event);
    else if (!is_question(question) && event->kind == INPUT_KEY)
        view_close(view);
}

static void question_move(struct view *view, enum motion motion)
{
    struct question *question = (struct question *)view;
    question->top = view_apply_motion(motion, question->top, (int)question->lines.count,
                                      view->rows - CHROME_ROWS);
}

static void question_answer(struct dialog *dialog, enum answer answer)
{
    struct question *question = (struct question *)dialog;
    dialog_fn *run = answer == ANSWER_ACCEPT      ? question->yes.run
                     : answer == ANSWER_ALTERNATE ? question->alternate.run
                                                  : NULL;
    if (run || answer == ANSWER_CANCEL || (answer == ANSWER_ACCEPT && !is_question(question)))
        view_close(&dialog->view);
    if (run)
        run(dialog->view.app, question->data, buf_text(&question->field.text));
}

static void question_free(struct view *view)
{
    struct question *question = (struct question *)view;
    free(question->title);
    free(question->text);
    free(question->remedy);
    buf_free(&question->field.text);
    strv_free(&question->lines);
    json_decref(question->data);
}

struct question *dialog_ask(struct app *app, const char *title, const char *text, struct reply yes,
                            struct reply alternate, json_t *data)
{
    static const struct view_ops ops = {.draw = question_draw,
                                        .contexts = question_contexts,
                                        .input = question_input,
                                        .move = question_move,
                                        .size = question_size,
                                        .free = question_free};
    struct question *question = view_push(app, &ops, sizeof *question);
    question->dialog.answer = question_answer;
    question->title = mem_strdup(title);
    question->text = mem_strdup(text);
    question->yes = yes;
    question->alternate = alternate;
    question->data = data;
    return question;
}

struct strv *dialog_lines(struct question *question, const char *awaited)
{
    question->awaited = awaited;
    return &question->lines;
}

json_t *dialog_data(const struct question *question)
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
    struct question *question =
        dialog_ask(app, "That did not work", error->message, NO_REPLY, NO_REPLY, NULL);
    question->is_error = true;
    question->remedy = mem_strdup(error->remedy);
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
    struct question *question =
        dialog_ask(app, title, NULL, (struct reply){"ok", entered}, NO_REPLY, data);
    question->has_field = true;
    field_set(&question->field, suggestion, true);
}

struct shown_request {
    struct app *app;
    char *success;
};

static void on_answered(void *user, json_t *result, const struct error *error)
{
    AUTO_FREE struct shown_request *pending = user;
    AUTO_FREE char *success = pending->success;
    AUTO_STRV struct strv notes = control_notes(result);
    AUTO_FREE char *text = strv_join(&notes, "; ");
    if (error)
        dialog_error(pending->app, error);
    else if (notes.count)
        app_say(pending->app, ROLE_WARNING, "%s%s%s", text_or(success, ""), success ? "; " : "",
                text);
    else if (success)
        app_say(pending->app, ROLE_GOOD, "%s", success);
}

void dialog_request(struct app *app, const char *op, json_t *args, const char *success)
{
    struct shown_request *pending = mem_alloc(sizeof *pending);
    *pending = (struct shown_request){app, mem_strdup(success)};
    app_call(app, op, args, on_answered, pending);
}
