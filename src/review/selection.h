/* The files and hunks of a diff that an accept has chosen. Pure. */
#pragma once

#include "base/error.h"
#include "base/strv.h"
#include "review/messages.h"
#include "review/patch.h"

#include <jansson.h>

/*
 * `listing` is the output of `git diff-tree -r -z -M`. Whole files are taken by their ids, so that
 * size does not matter: `entries` gets them for `git update-index -z --index-info`. `split` gets
 * the old and new paths of the files that are chosen by hunks.
 */
bool selection_files(const struct chosen_file *choices, size_t count, const struct buf *listing,
                     struct buf *entries, struct strv *split, struct error *error);
/* Appends a patch of the chosen hunks. `patch` is the diff of the paths in `split`. */
bool selection_hunks(const struct chosen_file *choices, size_t count, const struct patch *patch,
                     struct buf *out, struct error *error);
