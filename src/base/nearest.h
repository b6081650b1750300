/* The known word that a misspelt one most likely meant. */
#pragma once

/*
 * Returns one of `known`, which ends with NULL, or NULL if none is close. Case does not count,
 * nor does the difference between "-" and "_".
 */
const char *nearest_word(const char *word, const char *const *known);

/* "; did you mean "WORD"?" or an empty string, to end a message with. The caller frees it. */
char *nearest_hint(const char *word, const char *const *known);
