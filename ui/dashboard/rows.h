/* The list of branches as rows: grouped by project and by task, filtered, sorted and folded. */
#pragma once

#include "ui/dashboard/columns.h"

enum list_kind {
    LISTED_BRANCH,
    LISTED_PROJECT, /* its heading */
    LISTED_TASK,    /* in place of its attempts, while it is folded */
};

/* Its pointers last until the next state arrives. */
struct branch_row {
    enum list_kind kind;
    char *key;                           /* a branch's name, or that of a group, for `folded` */
    const char *checkout;                /* "" for the branches that have none */
    const struct branch_listing *branch; /* of a group, the most urgent; NULL if it is empty */
    int count, waiting; /* of a group: its branches, and those that need the user */
    bool is_folded;
    const char *bracket; /* joins the attempts of a task; or NULL */
    char *git_branch;    /* that a project has checked out, or NULL */
};

enum { ORDER_URGENCY = COLUMNS, ORDER_AGE };

struct row_options {
    const char *filter;
    int order; /* a column, or one of the two above */
    bool reversed;
    struct strv folded;
    struct strv projects; /* checkouts to list even without a branch */
};

struct branch_rows {
    struct branch_row *items;
    size_t count;
    struct strv names; /* of the branches that pass the filter, folded or not */
    struct column_needs needs;
};

void rows_list(struct branch_rows *rows, const struct app *app, const struct row_options *options);
void rows_free(struct branch_rows *rows);
/* The cursor passes over the heading of a project whose branches are in sight. */
bool row_takes_cursor(const struct branch_row *row);
bool row_holds(const struct branch_row *group, const struct branch_listing *branch);
const char *row_project_name(const struct app *app, const char *checkout);
const char *row_checkout_of(const struct branch_listing *branch);
char *row_project_key(const char *checkout);
char *row_task_key(const char *task);
