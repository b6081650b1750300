/*
 * Layers that are made for a branch on top of its template, and kept for the next one that needs
 * the same: the user's packages, and a project's set-up. DATA/derived/DIGEST.json names the image,
 * where DIGEST is of the image below and of the layer's key. The file's time says when it was last
 * used.
 */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

struct derived_layer {
    const char *kind;  /* a word for its machine's name */
    const char *key;   /* all that goes into it */
    const char *group; /* of layers that take each other's place: the last few are kept */
    /* As part of the current step, works in the booted machine. See build_machine_run(). */
    void (*fill)(struct job *job, struct branch *machine, void *user, struct error *failure);
    void *user;
};

/*
 * As part of the current step, changes the image of a branch whose machine is not made yet to that
 * layer, made now if need be. If that fails, so does the step, and the machine stays as the branch
 * TEMPLATE-failed-KIND. `kind`, `user` and the recipe must outlive the step.
 */
void derived_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                 struct derived_layer layer);
/* Adds the layers on these images that are worth keeping, and removes the records of the rest. */
void derived_sweep(const struct core *core, struct strv *images);
