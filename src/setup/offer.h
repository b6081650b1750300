/* Noticing that a checkout says what it needs, although `coppice setup` has not been run in it. */
#pragma once

#include "base/job.h"
#include "template/project_record.h"
#include "template/recipe.h"

/*
 * The files that say so, such as "package-lock.json", for a sentence. NULL if there are none at its
 * top, if it is set up, or if the user has declined. The caller frees the text.
 */
char *offer_evidence(const struct paths *paths, const struct project_record *project);
/* For a new branch of that recipe: says so, or that the project's template has gone. */
void offer_note(struct job *job, const struct paths *paths, const char *folder,
                const struct catalog *catalog, const struct recipe *recipe);
