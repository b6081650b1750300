/*
 * Fills in ${NAME} for each NAME among the variables, and leaves everything else as it is. A value
 * is never searched for more names. Each function returns a string that the caller frees.
 */
#pragma once

#include "template/definition.h"

char *substitute_text(const char *text, const struct pairs *variables);

/* Percent-encodes the values, except one that the URL starts with. */
char *substitute_url(const char *url, const struct pairs *variables);

/*
 * For sh or bash: a value stays one piece of text, in whatever quoting its name stands. Returns
 * NULL if a value needs quoting and the script could still evaluate it.
 */
char *substitute_script(const char *script, const struct pairs *variables, struct error *error);

/* Appends the text as one shell word. */
void substitute_quote(struct buf *out, const char *text);

/* The variable whose ${NAME} the text starts with, or NULL. */
const struct pair *substitute_at(const char *text, const struct pairs *variables);
