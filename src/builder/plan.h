/* What building one template's layer takes, as a list of commands for its machine. */
#pragma once

#include "base/paths.h"
#include "template/recipe.h"

enum plan_step_kind {
    PLAN_RUN,
    PLAN_FIND_PACKAGES, /* prints the packages that do not exist */
    PLAN_RESTART,       /* has no command */
    PLAN_MERGE_JSON,    /* its stdin is the guest's file `merged`, with `input` merged into it */
};

struct plan_step {
    enum plan_step_kind kind;
    char *label;
    struct strv argv;
    bool as_user;
    /* Its stdin is one of these: text, a download, or what a host program prints. */
    char *input;
    char *url, *sha256;
    struct strv host_argv;
    char *merged;
};

struct plan {
    ARRAY_OF(struct plan_step) steps;
    struct strv notes;
};

bool plan_make(struct plan *plan, const struct paths *paths, const struct recipe *recipe,
               enum package_family family, struct error *error);
void plan_free(struct plan *plan);
