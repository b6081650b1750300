/*
 * Which files a review folds at first. The rules are data: folds.yaml here, then the user's own in
 * CONFIG/folds.yaml, then the checkout's git attributes. The last that applies counts.
 *
 * An agent chooses the names of the files that it makes, so a name alone folds only a plain file
 * that was there before, unless the rule says otherwise. Nothing that it writes can add a rule.
 */
#pragma once

#include "base/error.h"
#include "review/patch.h"

struct fold_rules;

/* What the user's attributes say of a file. */
enum fold_wish { FOLD_BY_RULES, FOLD_WANTED, FOLD_UNWANTED };
#define FOLD_ATTRIBUTES "diff", "linguist-generated"

struct fold_rules *fold_load(const char *config_dir, struct error *error);
void fold_free(struct fold_rules *rules); /* it may be NULL */

/* Why the file is folded, safe to show, or NULL. The caller frees it. */
char *fold_judge(const struct fold_rules *rules, const struct patch *patch,
                 const struct patch_file *file, enum fold_wish wish);
/*
 * Reads one file's part of what `git check-attr -z FOLD_ATTRIBUTES` printed, from *at on, and
 * moves that on.
 */
enum fold_wish fold_read_wish(const struct buf *printed, size_t *at);
