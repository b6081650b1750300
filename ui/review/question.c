#include "ui/review/question.h"

#include "base/record.h"
#include "review/archive.h"
#include "review/count.h"

enum { WIDTH = 76, CHROME_ROWS = 4 };

struct question {
    struct dialog dialog;
    char *title, *text;
    struct strv lines; /* those that start with a space are details */
    int top;
    json_t *data;
    dialog_fn *yes; /* for flags; the rest is for a loss */
    const char *op, *success;
    struct strv branches;
    size_t looked_at;
};

static bool is_looking(const struct question *question)
{
    return question->looked_at < question->branches.count;
}

static void question_size(struct view *view, int *cols, int *rows)
{
    const struct question *question = (struct question *)view;
    int lines = (int)question->lines.count + is_looking(question);
    *cols = MIN(*cols, WIDTH);
    *rows = draw_paragraph((struct canvas){.cols = *cols - 4}, 0, ROLE_TEXT, question->text) +
            (lines ? lines + 1 : 0) + CHROME_ROWS;
}

static void question_draw(struct view *view, struct canvas canvas)
{
    struct question *question = (struct question *)view;
    struct canvas box = draw_box(canvas, question->title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    int row = draw_paragraph(box, 0, ROLE_TEXT, question->text) + 1,
        count = (int)question->lines.count;
    struct canvas list = draw_part(box, 0, row, box.cols, box.rows - row - 2);
    question->top = CLAMP(question->top, 0, count - list.rows);
    for (int i = question->top; i < MIN(count, question->top + list.rows); i++) {
        const char *line = question->lines.items[i];
        draw_text(list, 0, i - question->top, *line == ' ' ? ROLE_TEXT : ROLE_WARNING, line);
    }
    if (count > question->top + list.rows)
        draw_printf(box, 0, box.rows - 2, ROLE_WARNING, "↓ %d more lines",
                    count - question->top - list.rows);
    else if (is_looking(question))
        draw_text(list, 0, count, ROLE_MUTED, "Looking for unfetched work...");
    dialog_draw_keys(&question->dialog, box, &confirm_context, question->yes ? NULL : "yes",
                     question->yes ? "accept them too" : "yes, even if saving fails");
}

static void question_answer(struct dialog *dialog, enum answer answer)
{
    struct question *question = (struct question *)dialog;
    struct app *app = dialog->view.app;
    if (question->yes && answer == ANSWER_ACCEPT)
        return;
    view_close(&dialog->view);
    if (question->yes && answer == ANSWER_ALTERNATE)
        question->yes(app, question->data, NULL);
    for (size_t i = 0; answer != ANSWER_CANCEL && i < question->branches.count; i++) {
        json_t *args = json_pack("{ss sb}", "branch", question->branches.items[i], "force",
                                 answer == ANSWER_ALTERNATE);
        json_object_update(args, question->data);
        AUTO_FREE char *success =
            mem_printf("%s %s", question->success, question->branches.items[i]);
        app_request(app, question->op, args, success);
    }
}

static void question_move(struct view *view, enum motion motion)
{
    struct question *question = (struct question *)view;
    question->top = view_apply_motion(motion, question->top, (int)question->lines.count,
                                      view->rows - CHROME_ROWS);
}

static void question_contexts(struct view *view UNUSED, const struct context **contexts)
{
    contexts[0] = &confirm_context;
    contexts[1] = &list_context;
}

static void question_free(struct view *view)
{
    struct question *question = (struct question *)view;
    free(question->title);
    free(question->text);
    strv_free(&question->lines);
    strv_free(&question->branches);
    json_decref(question->data);
}

static struct question *open_question(struct app *app, const char *title, const char *text,
                                      json_t *data)
{
    static const struct view_ops ops = {.draw = question_draw,
                                        .contexts = question_contexts,
                                        .move = question_move,
                                        .size = question_size,
                                        .free = question_free};
    struct question *question = view_push(app, &ops, sizeof *question);
    question->dialog.answer = question_answer;
    question->title = mem_strdup(title);
    question->text = mem_strdup(text);
    question->data = data;
    return question;
}

static void look_at_next(struct question *question);

static void on_status(void *user, json_t *result, const struct error *error)
{
    struct question *question = user;
    const char *name = question->branches.items[question->looked_at++];
    AUTO_STRV struct strv details = {0};
    count_list(json_object_get(result, "work"), &details);
    if (error) {
        strv_printf(&question->lines, "The work in %s cannot be saved:", name);
        strv_split(&details, error->message, "\n");
    } else if (details.count) {
        strv_printf(&question->lines,
                    "Not fetched from %s, and kept on the host for %d days:", name, ARCHIVE_DAYS);
    }
    for (size_t i = 0; i < details.count; i++)
        strv_printf(&question->lines, "  %s", details.items[i]);
    look_at_next(question);
}

static void look_at_next(struct question *question)
{
    if (is_looking(question))
        app_call(question->dialog.view.app, "review.status",
                 json_pack("{ss}", "branch", question->branches.items[question->looked_at]),
                 on_status, question);
}

void question_loss(struct app *app, const struct strv *branches, struct loss loss)
{
    struct question *question = open_question(app, loss.title, loss.question, loss.args);
    question->op = loss.op;
    question->success = loss.success;
    strv_extend(&question->branches, strv_list(branches));
    look_at_next(question);
}

void question_flags(struct app *app, const json_t *flagged, dialog_fn *yes, json_t *data)
{
    struct question *question = open_question(
        app, "Flagged changes",
        "Your machine would later trust or run these. Nothing has been accepted yet.", data);
    question->yes = yes;
    for (size_t i = 0; i < json_array_size(flagged); i++) {
        AUTO_STRV struct strv reasons = {0};
        strv_split(&reasons, record_text_or(json_array_get(flagged, i), "reason", ""), ";");
        strv_printf(&question->lines, "! %s",
                    record_text_or(json_array_get(flagged, i), "path", ""));
        for (size_t k = 0; k < reasons.count; k++)
            strv_printf(&question->lines, "%s%s", k ? " " : "  ", reasons.items[k]);
    }
}
