/* Choosing the templates that a build covers, and building them, parents first. */
#pragma once

#include "branch/platform.h"
#include "builder/messages.h"
#include "template/recipe.h"

/* An object with the "templates" that it would build, in order. */
json_t *build_preview(struct core *core, const struct template_request *args, struct error *error);
/* Starts a job for them. Its result lists those that were "built". */
struct job *build_start(struct core *core, const struct template_request *args,
                        struct error *error);
/* A job that builds what is missing of one template's chain. */
struct job *build_missing(struct platform platform, const char *name, const char *folder,
                          struct error *error);
