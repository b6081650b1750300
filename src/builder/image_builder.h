/*
 * The throw-away machine that builds a Dockerfile and a dev container's features. Its image is that
 * of a template which no listing shows, and is kept like any other's.
 */
#pragma once

#include "branch/platform.h"
#include "template/image_inputs.h"
#include "template/recipe.h"

#define IMAGE_BUILDER_CONFIG "config.json"
#define IMAGE_BUILDER_FILES "files.tar"

/*
 * As part of the current step, builds that template for `tpl`, if it is missing or out of
 * date. This may wait for other jobs, so the job must not have a machine yet.
 */
void image_builder_prepare(struct job *job, struct platform platform,
                           const struct template_def *tpl);
/*
 * As part of a later step. The inputs' images are in FOLDER/0 and on, as oci_fetch_folder() leaves
 * them, and the result is the two files above, in that folder. All must outlive the step.
 */
void image_builder_run(struct job *job, struct platform platform, const struct recipe *recipe,
                       const struct image_inputs *inputs, const char *folder);
