/* Reading review's results, for clients too. */
#pragma once

#include "base/error.h"
#include "review/messages.h"

/* "2 commits and uncommitted changes", or NULL if the checkout has it all. `work` may be NULL. */
char *results_describe_work(const struct work_summary *work);
void results_list_work(const struct work_summary *work, struct strv *lines); /* the same by name */
/* Appends the content of a diff's file, and removes that. */
bool results_take_file(const char *path, struct buf *text, struct error *error);
