/* A dialog of labelled rows, each a text or a choice. */
#pragma once

#include "ui/widgets/dialog.h"
#include "ui/widgets/field.h"

struct form_row {
    char *label;
    const char *blank; /* shown for an empty text, or NULL */
    struct field field;
    struct strv choices; /* with any, it is a choice */
    size_t chosen;
    bool shows_all; /* of its choices, side by side */
};

struct form;

/* A second way to answer. */
struct form_alternate {
    const char *label;
    void (*run)(struct form *form);
};

struct form {
    struct dialog dialog;
    const char *title, *verb;
    void (*submit)(struct form *form); /* closes the view, or else sets `problem` */
    struct form_alternate alternate;   /* optional */
    void (*chosen)(struct form *form); /* optional: a choice has changed */
    char *summary, *problem;           /* above and below the rows; the form frees them */
    json_t *data;                      /* for the caller; the form releases it */
    struct form_row *rows;
    size_t count, current;
};

struct form *form_open(struct app *app, const char *title, const char *verb,
                       void (*submit)(struct form *form));
/* The pointer lasts until the next row is added. */
struct form_row *form_add(struct form *form, const char *label, const char *blank);
/* A choice of `usual` or of what the server lists. With just the local host, there is no such row.
 */
enum form_list { FORM_TEMPLATES, FORM_NETWORKS, FORM_HOSTS };
void form_add_choice(struct form *form, const char *label, const char *usual, enum form_list list);
void form_offer(struct form *form, const char *choice);       /* one more, in the last row */
void form_truncate(struct form *form, size_t count);          /* drops the rows after that many */
size_t form_find(const struct form *form, const char *label); /* past the end if it has none */
const char *form_value(const struct form *form, size_t row);
/* A choice's value; NULL if it is the first, or if the form has no such row. */
const char *form_change(const struct form *form, size_t row);

extern const struct context prose_context; /* in a multiline field */
