/*
 * Where a root template's base system comes from: mmdebstrap, an image server, a tarball, or
 * an OCI image.
 */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

/* As part of the current step, makes `image` of it. The recipe must outlive the step. */
void origin_import(struct job *job, struct platform platform, const struct recipe *recipe,
                   const char *image);
const char *origin_arch(void); /* "x86_64" or "aarch64", where definitions know it */
