/* A file of rules: a built-in one of this folder, which the user's own of that name adds to. */
#pragma once

#include "base/yaml.h"

typedef bool rules_read_fn(void *rules, const struct yaml_node *rule, struct error *error);

/* Calls `read` for each rule, the built-in ones first. */
bool rules_load(const char *config_dir, const char *name, rules_read_fn *read, void *rules,
                struct error *error);
