/*
 * Layers that hold a large checkout on top of a template, so that later branches get only new
 * commits. DATA/checkouts/IMAGE has a layer's record, and hard links to the objects that the
 * checkout's store had, which spare a new store the copy.
 *
 * A layer serves only commits that descend from its own: no branch gets history that the user has
 * since rewritten, or that belongs to another git branch.
 */
#pragma once

#include "review/checkout.h"

/* As part of the current step, gives a new and empty store the objects of a layer, if any. */
void checkout_cache_seed(struct job *job, const struct core *core, const struct branch_repo *repo);
/*
 * For a branch whose machine is not made yet and whose image is its template's. Changes that to a
 * layer, made now if need be, and sets checkout->cached. Small checkouts get none.
 */
void checkout_cache_use(struct job *job, struct branch *branch, struct checkout *checkout);
/* Adds the layers on these images that are worth keeping, and removes the records of the rest. */
void checkout_cache_sweep(struct job *job, const struct core *core, struct strv *images);
