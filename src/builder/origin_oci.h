/* A base system from an OCI image, a Dockerfile, or either with a dev container's features. */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

bool origin_oci_is(const struct paths *paths, const struct definition *root);
/*
 * As part of the current step, writes the root filesystem to the tar file `archive`. The recipe is
 * the root template's, and must outlive the step.
 */
void origin_oci_make(struct job *job, struct platform platform, const struct recipe *recipe,
                     const char *archive);
