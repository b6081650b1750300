/*
 * CONFIG/config.yaml. This is the only code that loads it; each feature reads its own keys. The
 * file is looked at anew for every read, so that an edit takes effect at once, and is parsed only
 * when it has changed. Nodes and texts stay valid as long as `paths`.
 */
#pragma once

#include "base/paths.h"
#include "base/yaml.h"

/* Sets *node, to NULL if the key is not set. Fails if the file is broken; a missing one is empty.
 */
bool config_read(const struct paths *paths, const char *key, const struct yaml_node **node,
                 struct error *error);
/* Leaves *text, the default, as it is if the key is not set. */
bool config_read_text(const struct paths *paths, const char *key, const char **text,
                      struct error *error);
/* For a setting whose default will do: a broken file is logged, and reads as NULL. */
const struct yaml_node *config_read_or_log(const struct paths *paths, const char *key);
/* Adds a warning for each key that is not among the `known`. */
bool config_check_keys(const struct paths *paths, const char *const *known, struct strv *warnings,
                       struct error *error);

#define FIRST_TEMPLATE "tpl-minimal"
/* What a branch starts from unless it says. NULL after an error. */
const char *config_default_template(const struct paths *paths, struct error *error);
