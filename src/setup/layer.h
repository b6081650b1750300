/* A template's set-up steps, run once in a checkout and kept as a layer; see setup.sh. */
#pragma once

#include "review/checkout.h"
#include "template/recipe.h"

/* In a branch that lies on such a layer. */
#define SETUP_SCRIPT "/var/lib/coppice/setup/setup.sh"

/* As derived_use(), for a branch that has been given its checkout. Most recipes need no layer. */
void setup_layer_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                     const struct checkout *checkout, const char *include);
/* Whether a dev container or an OCI image goes into it, which can bring commands of its own. */
bool setup_has_image(const struct branch *branch, const struct recipe *recipe);
