/*
 * What the user must approve before a recipe with a project's definitions in it is built, branched
 * from or acted on.
 *
 * A project's scripts get everything that the recipe has, whichever file asked for it. So once any
 * part of a recipe is a project's, the requests of the trusted parts are listed too: neither naming
 * a trusted template or tool nor taking its name passes on its trust.
 */
#pragma once

#include "template/recipe.h"

struct approval_request {
    enum approval_kind kind;
    const struct definition *definition;
    const char *file; /* the definition's, or one that it names */
    int line;
    char *text;           /* "mounts ~/.m2 at /home/agentuser/.m2"; safe to print */
    const char *own_path; /* if it only copies this file or folder of the project */
};

/* Owns the requests, which point into the catalog. */
struct approval {
    ARRAY_OF(struct approval_request) requests; /* with none, no approval is needed */
    /* What to store as approved. It covers each project file's path and bytes, and the requests. */
    struct digest digest;
};

#define AUTO_APPROVAL __attribute__((cleanup(approval_free)))

void approval_list(struct approval *approval, const struct recipe *recipe);
void approval_free(struct approval *approval);
