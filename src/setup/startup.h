/* What a template has each branch do or remember: start commands, panes, and the test command. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

extern const struct setting startup_setting, startup_panes_setting;

void startup_configure(struct branch *branch, const struct recipe *recipe, bool with_panes);
const char *startup_test(const struct branch *branch); /* NULL if there is none */
/* Opens the panes once the branch can run them. */
void startup_branch_changed(struct branch *branch);
void startup_branch_restoring(struct branch *branch, const char *name); /* its panes were closed */

bool startup_has_commands(const struct branch *branch, const struct recipe *recipe);
/* As part of the current step. The helper must answer; unless it runs alone, they run now too. */
void startup_install(struct job *job, struct branch *branch, const struct recipe *recipe);
