/* Choosing the templates that a build covers, and building them, parents first. */
#pragma once

#include "branch/site.h"
#include "template/recipe.h"

/*
 * `args` are those of "template.build": "template" or "templates"; "folder", where the user is;
 * "host"; and the switches vm, all, missing, out_of_sync, with_parents and with_descendants.
 */

/* An object with the "templates" that it would build, in order. */
json_t *build_preview(struct core *core, const json_t *args, struct error *error);
/* Starts a job for them. Its result lists those that were "built". */
struct job *build_start(struct core *core, const json_t *args, struct error *error);
/* A job that builds what is missing of one template's chain. */
struct job *build_missing(struct site site, const char *name, const char *folder,
                          struct error *error);
