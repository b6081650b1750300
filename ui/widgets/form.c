#include "ui/widgets/form.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"

#include <unistd.h>

enum { WIDTH = 72, LABEL_WIDTH = 12, PROSE_ROWS = 6, EDITED_LIMIT = 1 << 20 };

static int height_of(const struct form_row *row)
{
    return row->field.multiline ? PROSE_ROWS : 1;
}

static int draw_summary(const struct form *form, struct canvas canvas)
{
    return form->summary ? draw_paragraph(canvas, 0, ROLE_TEXT, form->summary) + 1 : 0;
}

static void draw_value(const struct form_row *row, struct canvas canvas, bool focused)
{
    if (row->shows_all) {
        int col = 0;
        for (size_t i = 0; i < row->choices.count; i++)
            col = draw_printf(canvas, col, 0, i == row->chosen ? ROLE_HEADING : ROLE_MUTED,
                              "%s %s   ", i == row->chosen ? "●" : "○", row->choices.items[i]);
    } else if (row->choices.count) {
        draw_printf(focused ? draw_backdrop(canvas, ROLE_CURRENT) : canvas, 0, 0, ROLE_TEXT,
                    "%s%s%s", focused ? "‹ " : "", row->choices.items[row->chosen],
                    focused ? " ›" : "");
    } else if (focused || row->field.text.length || !row->blank) {
        field_draw(&row->field, canvas, focused);
    } else {
        draw_text(canvas, 0, 0, ROLE_MUTED, row->blank);
    }
}

static void form_draw(struct view *view, struct canvas canvas)
{
    const struct form *form = (struct form *)view;
    struct canvas box = draw_box(canvas, form->title, true);
    box = draw_part(box, 1, 0, box.cols - 2, box.rows);
    int at = draw_summary(form, box);
    for (size_t i = 0; i < form->count; at += height_of(&form->rows[i++])) {
        const struct form_row *row = &form->rows[i];
        draw_text(box, 0, at, i == form->current ? ROLE_HEADING : ROLE_MUTED, row->label);
        draw_value(row, draw_part(box, LABEL_WIDTH, at, box.cols, height_of(row)),
                   i == form->current);
    }
    draw_text(box, 0, at, ROLE_BAD, form->problem);
    bool in_prose = form->rows[form->current].field.multiline;
    dialog_draw_keys(&form->dialog, box, &form_context, form->verb,
                     in_prose ? "editor" : form->alternate.label);
    AUTO_FREE char *key = context_key_name(view->app, prose_context.name, "new-line");
    if (in_prose && *key) {
        draw_right(box, box.cols - text_width(" new line"), box.rows - 1, ROLE_KEY, key);
        draw_right(box, box.cols, box.rows - 1, ROLE_MUTED, "new line");
    }
}

static void form_size(struct view *view, int *cols, int *rows)
{
    const struct form *form = (struct form *)view;
    *cols = MIN(*cols, WIDTH);
    *rows = draw_summary(form, (struct canvas){.cols = *cols - 4}) + 4;
    for (size_t i = 0; i < form->count; i++)
        *rows += height_of(&form->rows[i]);
}

static void edit_outside(struct form *form, struct field *field)
{
    struct app *app = form->dialog.view.app;
    AUTO_FREE char *path = mem_printf("%s/text-%d.md", app->paths->state, getpid());
    AUTO_ERROR struct error error = {0};
    AUTO_BUF struct buf text = {0};
    if (file_replace(path, field->text.data, field->text.length, 0600, &error) &&
        app_run_outside(app, PROC_EDITOR(path)) != 0)
        error_set(&error, NULL, "the editor failed");
    if (!error.message && file_read(path, EDITED_LIMIT, &text, &error)) {
        buf_trim_end(&text);
        field_set(field, buf_text(&text), false);
    }
    mem_replace(&form->problem, error.message);
    unlink(path);
}

static void form_answer(struct dialog *dialog, enum answer answer)
{
    struct form *form = (struct form *)dialog;
    struct field *field = &form->rows[form->current].field;
    if (answer == ANSWER_ACCEPT)
        form->submit(form);
    else if (answer == ANSWER_CANCEL)
        view_close(&dialog->view);
    else if (answer != ANSWER_ALTERNATE)
        form->current =
            (form->current + (answer == ANSWER_NEXT ? 1 : form->count - 1)) % form->count;
    else if (field->multiline)
        edit_outside(form, field);
    else if (form->alternate.run)
        form->alternate.run(form);
}

static void form_input(struct view *view, const struct input_event *event)
{
    struct form *form = (struct form *)view;
    struct form_row *row = &form->rows[form->current];
    size_t count = row->choices.count;
    mem_replace(&form->problem, NULL);
    if (!count)
        field_input(&row->field, view->app, event);
    if (!count || event->kind != INPUT_KEY)
        return;
    const char *action = keymap_action(view->app->keymap, list_context.name, event->key);
    size_t before = row->chosen;
    if (text_equal(action, "left"))
        row->chosen = (row->chosen + count - 1) % count;
    else if (text_equal(action, "right") || text_equal(action, "page-down"))
        row->chosen = (row->chosen + 1) % count;
    if (form->chosen && row->chosen != before)
        form->chosen(form);
}

static void break_line(struct view *view, int argument UNUSED)
{
    struct form *form = (struct form *)view;
    field_insert(&form->rows[form->current].field, "\n");
}

const struct context prose_context = {
    "prose", "Typing several lines",
    (const struct action[]){{"new-line", "start a new line", break_line}, {0}}};

static void form_contexts(struct view *view, const struct context **contexts)
{
    const struct form *form = (struct form *)view;
    contexts[0] = &form_context;
    contexts[1] = form->rows[form->current].field.multiline ? &prose_context : NULL;
}

void form_truncate(struct form *form, size_t count)
{
    while (form->count > count) {
        struct form_row *row = &form->rows[--form->count];
        free(row->label);
        buf_free(&row->field.text);
        strv_free(&row->choices);
    }
}

static void form_free(struct view *view)
{
    struct form *form = (struct form *)view;
    form_truncate(form, 0);
    free(form->rows);
    free(form->summary);
    free(form->problem);
    json_decref(form->data);
}

struct form *form_open(struct app *app, const char *title, const char *verb,
                       void (*submit)(struct form *form))
{
    static const struct view_ops ops = {.draw = form_draw,
                                        .contexts = form_contexts,
                                        .input = form_input,
                                        .size = form_size,
                                        .free = form_free};
    struct form *form = view_push(app, &ops, sizeof *form);
    form->dialog.answer = form_answer;
    form->title = title;
    form->verb = verb;
    form->submit = submit;
    return form;
}

struct form_row *form_add(struct form *form, const char *label, const char *blank)
{
    ARRAY_PUSH(form->rows, form->count) = (struct form_row){mem_strdup(label), blank};
    return &form->rows[form->count - 1];
}

size_t form_find(const struct form *form, const char *label)
{
    size_t row = 0;
    while (row < form->count && !text_equal(form->rows[row].label, label))
        row++;
    return row;
}

const char *form_value(const struct form *form, size_t row)
{
    const struct form_row *its = &form->rows[row];
    return its->choices.count ? its->choices.items[its->chosen] : buf_text(&its->field.text);
}

const char *form_change(const struct form *form, size_t row)
{
    return row < form->count && form->rows[row].chosen ? form_value(form, row) : NULL;
}

void form_offer(struct form *form, const char *choice)
{
    struct strv *choices = &form->rows[form->count - 1].choices;
    if (!strv_contains(choices, choice))
        strv_add(choices, choice);
}

void form_add_choice(struct form *form, const char *label, const char *usual, enum form_list list)
{
    const struct listings *state = &form->dialog.view.app->state;
    if (list == FORM_HOSTS && state->host_count < 2)
        return;
    strv_add(&form_add(form, label, NULL)->choices, usual);
    EACH (template, state->templates, list == FORM_TEMPLATES ? state->template_count : 0)
        form_offer(form, template->name);
    EACH (host, state->hosts, list == FORM_HOSTS ? state->host_count : 0)
        form_offer(form, host->info.name);
    EACH (mode, state->networks.items, list == FORM_NETWORKS ? state->networks.count : 0)
        form_offer(form, *mode);
}
