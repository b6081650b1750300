/*
 * Syntax colouring by bat, which runs confined. None of what it prints is ever shown: that is only
 * compared with the text that it was given, to learn what kind of token each byte is in.
 */
#pragma once

#include "base/proc.h"

#include <stdint.h>

#define BAT_ROLE "__highlight" /* the first argument of a program that calls bat_main() */

enum token {
    TOKEN_PLAIN,
    TOKEN_COMMENT,
    TOKEN_KEYWORD,
    TOKEN_STRING,
    TOKEN_CONSTANT,
    TOKEN_FUNCTION,
    TOKEN_TYPE,
    TOKEN_NAME,
};

char *bat_find(void); /* its path, or NULL. The caller frees it */
/*
 * Appends a line of the text, and a newline. Each byte keeps its place, but what bat would take
 * for something other than text becomes a space. A very long line is left empty.
 */
void bat_add_line(struct buf *text, const char *line, size_t length);
/* Colours the text, whose language is told by the file's path or its first line. */
struct proc *bat_start(uv_loop_t *loop, const char *path, const struct buf *text,
                       const struct proc_events *events, void *user);
int bat_main(const char *name);
/* For doctor: colours a sample. */
bool bat_check(struct error *error);

struct bat_reader {
    const struct buf *text;
    uint8_t *tokens; /* for each byte of the text */
    size_t at;
    size_t coloured; /* how many bytes were not plain */
    enum token token;
    char escape[32];
    size_t escape_length;
    bool failed;
};

/* Takes any bytes, in any pieces. False from the first that is neither a colour nor the text. */
bool bat_read(struct bat_reader *reader, const char *bytes, size_t length);
