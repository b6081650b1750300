/* The result of an engine's compare(), as engine.h describes it. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <sys/types.h>

json_t *changes_new(void);
/* For a folder, `size` and `files` sum up what is in it. Past a limit, changes are only counted. */
void changes_add(json_t *result, const char *path, const char *change, mode_t mode, int64_t size,
                 int64_t files);
void changes_add_text(json_t *result, const char *path, const char *before, const char *after);
/* Whether a new folder counts as one change. One that may hold configuration does not. */
bool changes_sum_up(const char *new_folder);
