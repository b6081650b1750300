/*
 * The common dialogs. Each takes `data`, which may be NULL, and hands it to the callback. That runs
 * after the dialog has closed, and not at all if the user cancels.
 */
#pragma once

#include "ui/core/app.h"

typedef void dialog_fn(struct app *app, json_t *data, const char *answer);

void dialog_message(struct app *app, const char *title, const char *text);
/* False if `error` is NULL. Over a pane or a dialog it is only said, and so swallows no typing. */
bool dialog_error(struct app *app, const struct error *error);
/* Takes `args`. Shows the error or the notes that come back, or else `success`, if there is one. */
void dialog_request(struct app *app, const char *op, json_t *args, const char *success);
void dialog_confirm(struct app *app, const char *title, const char *question, dialog_fn *yes,
                    json_t *data);
void dialog_prompt(struct app *app, const char *title, const char *suggestion, dialog_fn *entered,
                   json_t *data);

struct reply {
    const char *label;
    dialog_fn *run;
};
#define NO_REPLY ((struct reply){0})

/* A question with up to two ways to say yes. Returns its view, which suits app_call(). */
struct question *dialog_ask(struct app *app, const char *title, const char *text, struct reply yes,
                            struct reply alternate, json_t *data);
/*
 * Its list of what is at stake, to add to; lines that start with a space are details. `awaited` is
 * a literal that stands in for those still to come, or NULL.
 */
struct strv *dialog_lines(struct question *question, const char *awaited);
json_t *dialog_data(const struct question *question);

struct picker;

/* A list that typing filters. The callback gets the chosen item's value. */
struct picker *dialog_pick(struct app *app, const char *title, dialog_fn *picked, json_t *data);
void picker_add(struct picker *picker, const char *value, const char *label, const char *aside);
/* A second thing to do with the item, by the key of "alternate". */
void picker_alternate(struct picker *picker, const char *label, dialog_fn *picked);

/* A dialog of one's own starts with `struct dialog`, and uses one of these contexts. */
enum answer { ANSWER_ACCEPT, ANSWER_CANCEL, ANSWER_NEXT, ANSWER_PREVIOUS, ANSWER_ALTERNATE };
struct dialog {
    struct view view;
    void (*answer)(struct dialog *dialog, enum answer answer);
};
extern const struct context form_context;    /* leaves characters to fields */
extern const struct context confirm_context; /* yes or no */
/* The keys for accepting and cancelling, with their labels, on the canvas's last row. */
void dialog_draw_keys(const struct dialog *dialog, struct canvas canvas,
                      const struct context *context, const char *accept, const char *alternate);
