/*
 * The records of layers that hold a checkout. DATA/checkouts/IMAGE has layer.json, and hard links
 * to the objects that the checkout's store had, which spare a new store the copy.
 */
#pragma once

#include "branch/branch.h"

char *cached_path(const struct core *core, const char *image, const char *file);
/* The records, newest first, each with its "image". One that cannot be read has only that. */
json_t *cached_load(const struct core *core);
bool cached_save(const struct core *core, const char *image, const char *parent_image,
                 const struct branch_repo *repo, const char *shape, bool has_objects,
                 struct error *error);
/* Whether it is of that repository's store, with the history cut off at the same place. */
bool cached_suits(const json_t *layer, const struct core *core, const struct branch_repo *repo);

/* These are part of the current step. The second gives a new, empty store a layer's objects. */
void cached_link_objects(struct job *job, const char *from, const char *to, int *status);
void cached_seed(struct job *job, const struct core *core, const struct branch_repo *repo);
