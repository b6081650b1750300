/* A tool as one template installs it: with values for its parameters, and those filled in. */
#pragma once

#include "template/definition.h"

/* Owns everything but the definitions. Packages, downloads and the rest are in definition->tool. */
struct install {
    const struct definition *definition;
    const struct definition *layer; /* the template that installs it */
    bool reconfigures;              /* an ancestor installed it, with other values */
    bool superseded;                /* a descendant reconfigures it */
    struct pairs values;            /* by parameter; one that has no value is left out */

    struct strv run, run_as_user;
    char *verify, *ready;
    ARRAY_OF(struct tool_file) files; /* `content` is never NULL */
    ARRAY_OF(struct env_entry) env;
};

/* Sets the members after `values`. */
void install_fill(struct install *install, struct diagnostics *found);
/* Adds param_NAME for each parameter, empty if it has no value. */
void install_variables(const struct install *install, struct pairs *variables);
void install_free(struct install *install);
