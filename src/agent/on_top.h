/* Which agents are the user's, and putting them on top of a project's template. */
#pragma once

#include "template/project_record.h"

/*
 * Adds the tools of the `named` agents. With none named, adds those of the agents that the user has
 * an account for, has installed on the host, or has in their default template.
 */
bool on_top_choose_tools(const struct paths *paths, const struct catalog *catalog,
                         const struct strv *named, struct strv *tools, struct error *error);
/* Removes the tools that the template has already. */
void on_top_drop_installed(const struct catalog *catalog, const char *template, struct strv *tools);
/*
 * Defines PARENT+SUFFIX with those tools, for the project, or for all if that is NULL. Returns that
 * name; NULL after an error.
 */
char *on_top_add_template(const struct paths *paths, const struct project_record *project,
                          const char *parent, const char *suffix, const struct strv *tools,
                          struct error *error);
