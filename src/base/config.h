/* CONFIG/config.yaml. Each part of the program reads its own keys from the tree. */
#pragma once

#include "base/paths.h"
#include "base/yaml.h"

/* A missing file is an empty one. Unknown keys are added to `warnings`, which may be NULL. */
struct yaml_tree *config_load(const struct paths *paths, struct strv *warnings,
                              struct error *error);
/* For a setting of mere comfort, whose default will do: a broken file is logged, and is NULL. */
struct yaml_tree *config_load_or_log(const struct paths *paths);
/* NULL if it is not set. */
const struct yaml_node *config_get(const struct yaml_tree *config, const char *key);

#define FIRST_TEMPLATE "tpl-minimal"
/* What a branch starts from unless it says. It lives as long as `config`. NULL if it is no text. */
const char *config_default_template(const struct yaml_tree *config, struct error *error);
