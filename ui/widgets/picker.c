/* The dialog that picks one item from a list, which typing filters and ranks. */
#include "ui/widgets/dialog.h"

#include "base/text.h"
#include "ui/widgets/field.h"
#include "ui/widgets/fuzzy.h"

enum { WIDTH = 76, MOST_ROWS = 16, HEAD_ROWS = 1, CHROME_ROWS = 4 };

struct item {
    char *value, *label, *aside;
    size_t order;
    int score;
    bool matches;
};

struct picker {
    struct dialog dialog;
    char *title;
    dialog_fn *picked, *alternate;
    const char *alternate_label;
    json_t *data;
    struct field filter;
    struct item *items; /* those that match come first, best first */
    size_t count;
    int matching, current, top;
};

static int by_rank(const void *a, const void *b)
{
    const struct item *left = a, *right = b;
    if (left->matches != right->matches)
        return right->matches - left->matches;
    return left->score != right->score ? right->score - left->score
                                       : (int)(left->order - right->order);
}

static void rank(struct picker *picker)
{
    picker->matching = picker->current = 0;
    EACH (item, picker->items, picker->count) {
        item->score = 0;
        item->matches =
            fuzzy_match(buf_text(&picker->filter.text), item->label, &item->score, NULL);
        picker->matching += item->matches;
    }
    if (picker->count)
        qsort(picker->items, picker->count, sizeof *picker->items, by_rank);
}

static void draw_item(const struct picker *picker, const struct item *item, struct canvas line)
{
    int room = line.cols - (item->aside ? MIN(text_width(item->aside), line.cols / 2) + 3 : 0);
    struct canvas label = draw_part(line, 1, 0, room - 1, 1);
    AUTO_FREE bool *matched = mem_alloc(strlen(item->label) + 1);
    fuzzy_match(buf_text(&picker->filter.text), item->label, NULL, matched);
    int col = 0;
    for (size_t at = 0, end; item->label[at]; at = end) {
        for (end = at; item->label[end] && matched[end] == matched[at];)
            end++;
        AUTO_FREE char *run = mem_strndup(item->label + at, end - at);
        col = draw_text(label, col, 0, matched[at] ? ROLE_KEY : ROLE_TEXT, run);
    }
    struct canvas aside = draw_part(line, room + 1, 0, line.cols - room - 2, 1);
    if (item->aside)
        draw_right(aside, aside.cols, 0, ROLE_MUTED, item->aside);
}

static void picker_draw(struct view *view, struct canvas canvas)
{
    struct picker *picker = (struct picker *)view;
    struct canvas box = draw_box(canvas, picker->title, true);
    struct canvas list = draw_part(box, 0, HEAD_ROWS, box.cols, box.rows - HEAD_ROWS - 1);
    field_draw(&picker->filter, draw_part(box, 1, 0, box.cols - 2, 1), true);
    picker->top = draw_scroll_to(picker->top, picker->current, picker->matching, list.rows);
    for (int i = picker->top; i < MIN(picker->matching, picker->top + list.rows); i++) {
        struct canvas line = draw_line(list, i - picker->top);
        draw_item(picker, &picker->items[i],
                  i == picker->current ? draw_backdrop(line, ROLE_CURRENT) : line);
    }
    if (!picker->matching)
        draw_text(list, 1, 0, ROLE_MUTED, "Nothing matches.");
    dialog_draw_keys(&picker->dialog, draw_part(box, 1, 0, box.cols, box.rows), &form_context,
                     "choose", picker->alternate_label);
}

static void picker_size(struct view *view, int *cols, int *rows)
{
    *cols = MIN(*cols, WIDTH);
    *rows = CHROME_ROWS + CLAMP((int)((struct picker *)view)->count, 1, MOST_ROWS);
}

static void picker_answer(struct dialog *dialog, enum answer answer)
{
    struct picker *picker = (struct picker *)dialog;
    dialog_fn *done = answer == ANSWER_ACCEPT      ? picker->picked
                      : answer == ANSWER_ALTERNATE ? picker->alternate
                                                   : NULL;
    if (answer == ANSWER_CANCEL || (done && picker->matching))
        view_close(&dialog->view);
    if (!picker->matching)
        return;
    if (done)
        done(dialog->view.app, picker->data, picker->items[picker->current].value);
    else if (answer == ANSWER_NEXT || answer == ANSWER_PREVIOUS)
        picker->current = (picker->current + (answer == ANSWER_NEXT ? 1 : picker->matching - 1)) %
                          picker->matching;
}

static void picker_input(struct view *view, const struct input_event *event)
{
    struct picker *picker = (struct picker *)view;
    int clicked = picker->top + event->mouse.row - 1 - HEAD_ROWS;
    if (field_input(&picker->filter, view->app, event)) {
        rank(picker);
    } else if (event->kind == INPUT_MOUSE && event->mouse.action == MOUSE_PRESS &&
               clicked >= picker->top &&
               clicked < MIN(picker->matching, picker->top + view->rows - CHROME_ROWS) &&
               event->mouse.col >= 0 && event->mouse.col < view->cols) {
        picker->current = clicked;
        picker_answer(&picker->dialog, ANSWER_ACCEPT);
    }
}

static void picker_move(struct view *view, enum motion motion)
{
    struct picker *picker = (struct picker *)view;
    picker->current = view_apply_motion(motion, picker->current, picker->matching, view->rows);
}

static void picker_contexts(struct view *view UNUSED, const struct context **contexts)
{
    contexts[0] = &form_context;
}

static void picker_free(struct view *view)
{
    struct picker *picker = (struct picker *)view;
    for (size_t i = 0; i < picker->count; i++) {
        free(picker->items[i].value);
        free(picker->items[i].label);
        free(picker->items[i].aside);
    }
    free(picker->items);
    free(picker->title);
    buf_free(&picker->filter.text);
    json_decref(picker->data);
}

struct picker *dialog_pick(struct app *app, const char *title, dialog_fn *picked, json_t *data)
{
    static const struct view_ops ops = {.draw = picker_draw,
                                        .contexts = picker_contexts,
                                        .input = picker_input,
                                        .move = picker_move,
                                        .size = picker_size,
                                        .free = picker_free};
    struct picker *picker = view_push(app, &ops, sizeof *picker);
    picker->dialog.answer = picker_answer;
    picker->title = mem_strdup(title);
    picker->picked = picked;
    picker->data = data;
    return picker;
}

void picker_add(struct picker *picker, const char *value, const char *label, const char *aside)
{
    struct item item = {mem_strdup(value), text_safe(label, TEXT_ONE_LINE),
                        aside && *aside ? text_safe(aside, TEXT_ONE_LINE) : NULL, picker->count,
                        .matches = true};
    ARRAY_PUSH(picker->items, picker->count) = item;
    picker->matching++;
}

void picker_alternate(struct picker *picker, const char *label, dialog_fn *picked)
{
    picker->alternate_label = label;
    picker->alternate = picked;
}
