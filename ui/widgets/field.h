/* Text being typed. */
#pragma once

#include "ui/core/view.h"

struct field {
    struct buf text;
    size_t cursor;
    bool suggested; /* the first thing typed replaces it */
    bool secret;    /* it is drawn as stars */
    bool multiline; /* it keeps what is pasted as it is, and is drawn on every row of its canvas */
};

void field_set(struct field *field, const char *text, bool suggested);
/* Takes characters, pastes and the keys of the "edit" context. False for any other event. */
bool field_input(struct field *field, const struct app *app, const struct input_event *event);
void field_insert(struct field *field, const char *text);
void field_draw(const struct field *field, struct canvas canvas, bool focused);

/* Only names the keys: a view does not list it, as field_input() looks them up. */
extern const struct context edit_context;
