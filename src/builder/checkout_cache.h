/*
 * Layers that hold a large checkout on top of a template, so that later branches get only new
 * commits. review/cached.h keeps their records.
 *
 * A layer serves only commits that descend from its own: no branch gets history that the user has
 * since rewritten, or that belongs to another git branch.
 */
#pragma once

#include "review/checkout.h"

/*
 * For a branch whose machine is not made yet and whose image is its template's. Changes that to a
 * layer, made now if need be, and sets checkout->cached. Small checkouts get none.
 */
void checkout_cache_use(struct job *job, struct branch *branch, struct checkout *checkout);
/* Adds the layers on these images that are worth keeping, and removes the records of the rest. */
void checkout_cache_sweep(struct job *job, const struct core *core, struct strv *images);
