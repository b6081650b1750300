/* The columns of the list of branches: what each says, how it sorts, and which give way. */
#pragma once

#include "ui/core/app.h"
#include "ui/widgets/phrase.h"

/* In the order in which they stand. */
enum column {
    COLUMN_NAME,
    COLUMN_STATE,
    COLUMN_AGENT,
    COLUMN_TOPIC,
    COLUMN_WORK,
    COLUMN_TEST,
    COLUMN_NOTES,
    COLUMN_HOST,
    COLUMN_ACCESS,
    COLUMN_GRAPH,
    COLUMN_CPU,
    COLUMN_MEMORY,
    COLUMN_DISK,
    COLUMN_TEMPLATE,
    COLUMNS
};

struct column_kind {
    const char *name;  /* in the stored settings, and for choosing the order */
    const char *title; /* NULL if it cannot be sorted by */
    void (*say)(const struct app *app, const struct branch_listing *branch, struct phrase *phrase);
    /* If set, the largest come first. Otherwise it sorts by what it says. */
    double (*rank)(const struct app *app, const struct branch_listing *branch);
    bool is_figure; /* right-aligned, and ever changing */
};

extern const struct column_kind column_kinds[COLUMNS];

/* The widths that a column needs over some branches: for its first word, and for all. */
struct column_need {
    int least, most;
};

struct column_needs {
    struct column_need of[COLUMNS];
    bool has_warning; /* some branch has more access than usual */
};

void columns_measure(const struct app *app, const struct branch_listing *branch,
                     struct column_needs *needs);
/* Each width includes a gap at its right, and is 0 for a column that is left out. */
void columns_fit(const struct column_needs *needs, int cols, int widths[COLUMNS]);

int column_urgency(const struct app *app,
                   const struct branch_listing *branch); /* 0 if it can wait */
const json_t *column_samples(const struct app *app, const struct branch_listing *branch);
