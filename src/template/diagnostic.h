/* Errors and warnings about definitions, each with its place. Their text is safe to print. */
#pragma once

#include "base/buf.h"
#include "base/yaml.h"

enum severity { SEVERITY_WARNING, SEVERITY_ERROR };

struct diagnostic {
    enum severity severity;
    char *file;
    int line, column;
    char *message;
    char *remedy; /* or NULL */
};

/* Owns its items, and {0} is empty. It drops repeats, and all past a hundred of each severity. */
struct diagnostics {
    struct diagnostic *items;
    size_t count;
    size_t errors; /* goes up with every error, also one that is dropped */
};

#define AUTO_DIAGNOSTICS __attribute__((cleanup(diagnostics_free)))

/* Returns false, as error_set() does. */
bool diagnostics_error(struct diagnostics *list, const struct yaml_node *at, const char *remedy,
                       const char *format, ...) PRINTF(4, 5);
void diagnostics_warn(struct diagnostics *list, const struct yaml_node *at, const char *remedy,
                      const char *format, ...) PRINTF(4, 5);
/* Adds an error from base/yaml.h, or one with no place, which then counts as the file's start. */
void diagnostics_add_error(struct diagnostics *list, const char *file, const struct error *error);
void diagnostics_extend(struct diagnostics *list, const struct diagnostics *more);

/* Appends "FILE:LINE:COLUMN: error: MESSAGE" for each, and its remedy on an indented line. */
void diagnostics_format(const struct diagnostics *list, struct buf *out);
/* True if there is no error. Otherwise `error` is set to the first. */
bool diagnostics_pass(const struct diagnostics *list, struct error *error);
void diagnostics_free(struct diagnostics *list);
