/* Writing a project's template, as a person would, from what a survey has found. */
#pragma once

#include "setup/survey.h"

#define DRAFT_PARENT "tpl-dev"

struct draft {
    const char *name;
    const char *devcontainer; /* its path in the project, or NULL */
    bool host;                /* that may reach the host */
    char *commands;           /* with which it sets the project up, or NULL */
};

char *draft_write(const struct draft *draft, const struct survey *survey);
