/* Building one template on its parent. It is replaced only when that has succeeded. */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

/*
 * As part of the current step; the catalog and its folder must outlive it. If another job is
 * building the same, it waits for that first. With `if_missing`, a template that is built by then
 * is left alone. Each template that it does build is added to the job's result "built".
 */
void layer_build(struct job *job, struct platform platform, const struct catalog *catalog,
                 const char *folder, const char *name, bool if_missing);
