/* Printing results for people and for scripts. No value reaches a terminal as anything but text. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum format { FORMAT_TABLE, FORMAT_PLAIN, FORMAT_JSON };
enum column_kind { COLUMN_TEXT, COLUMN_SIZE, COLUMN_PERCENT };

/* Plain output has every column, in order, so add at the end. A table has those with a title. */
struct column {
    const char *field;
    const char *title;
    enum column_kind kind;
};

#define COLUMNS(...) ((const struct column[]){__VA_ARGS__, {0}})

/* An array of records, or one. JSON output has all of their fields. `columns` ends with {0}. */
void output_records(enum format format, const json_t *records, const struct column *columns);
/* The same for an array, but in place of an empty table it says `none` on stderr. */
void output_list(enum format format, const json_t *records, const struct column *columns,
                 const char *none);

bool output_is_rich(int fd); /* a terminal that may be sent colours and redrawn lines */

enum paint { PAINT_GOOD, PAINT_WARNING, PAINT_BAD, PAINT_STRONG, PAINT_ACCENT, PAINT_PLAIN };
const char *output_paint_code(enum paint paint);
struct painted {
    char text[48];
};
struct painted output_paint(int fd, enum paint paint, const char *short_literal);

/* A line on stderr, after a coloured "note:" or the like. */
void output_warn(const char *lead, const char *text);
