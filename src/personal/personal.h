/* What makes a new branch feel like the user's own machine, and a template's `shell-command`. */
#pragma once

#include "branch/branch.h"
#include "personal/files.h"
#include "template/recipe.h"

/* {0} is nothing. */
struct personal {
    char *git_name, *git_email, *shell_command;
    struct packages packages; /* for a cached layer on the template */
    struct personal_files files;
    struct buf orders;  /* for the helper: the time zone, locale and shell */
    char *shell;        /* its name; NULL for bash */
    char *folder;       /* where the user works, which some settings depend on */
    bool user_services; /* systemctl --user */
    bool starts;        /* so asking the helper costs no boot */
    struct strv notes;  /* about what was left out */
};

/* Reads the settings and the files. Those that look like secrets are left out. */
bool personal_read(struct personal *personal, const struct paths *paths,
                   const struct create_request *args, const struct recipe *recipe,
                   struct error *error);
bool personal_is_empty(const struct personal *personal);
/* As part of the current step. The branch's helper must answer. */
void personal_send(struct job *job, struct branch *branch, const struct personal *personal);
void personal_free(struct personal *personal);
