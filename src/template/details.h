/* Definitions as JSON for `templates show`, `tools` and the dashboard. */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

/* What a listing has, and what the whole chain adds up to. A broken template has only the first. */
json_t *details_of_template(struct platform platform, const char *name, const char *folder,
                            struct error *error);
json_t *details_of_tool(const struct definition *definition);
/* The branch's "actions", with the one that `reference` or else the template names as "chosen". */
json_t *details_of_actions(const struct branch *branch, const char *reference, struct error *error);

/* Adds a label and a safe value, in turn, for each field that has one and each item of a list. */
void details_rows(const json_t *details, struct strv *rows);

/* For details_server.c. */
void details_set_list(json_t *object, const char *key, struct strv *list);

void details_add_packages(struct strv *list, const struct packages *packages);
