/*
 * The one error type: what failed and why, and what to do next. A function that can fail takes
 * one as its last argument and returns false, NULL or -1. {0} means no error.
 */
#pragma once

#include "base/mem.h"

struct error {
    char *message; /* lower case, no full stop */
    char *remedy;  /* a sentence, or NULL */
};

#define AUTO_ERROR __attribute__((cleanup(error_clear)))

/* These return false, so that `return error_set(...)` reads well. `error` may be NULL. */
bool error_set(struct error *error, const char *remedy, const char *format, ...) PRINTF(3, 4);
/* Appends errno's text, and gives the remedy for errors that have only one, like a full disk. */
bool error_errno(struct error *error, const char *format, ...) PRINTF(2, 3);
bool error_copy(struct error *error, const struct error *source);
/* Puts "CONTEXT: " before the message. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF(2, 3);

/* The remedy for a message from another program that quotes such an errno's text, or NULL. */
const char *error_remedy_for(const char *message);
void error_clear(struct error *error);
