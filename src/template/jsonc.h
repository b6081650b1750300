/*
 * JSON with comments and trailing commas, as the nodes of base/yaml.h: so each value has its line
 * and column, and the same encodings and limits apply. Of two equal keys the last counts.
 */
#pragma once

#include "template/diagnostic.h"

#include <jansson.h>

struct jsonc;

/* NULL after adding an error to `found`. `name` stands for the file in messages. */
struct jsonc *jsonc_parse(const char *name, const char *bytes, size_t length,
                          struct diagnostics *found);
const struct yaml_node *jsonc_root(const struct jsonc *tree);
/* For a node of such a tree that is no list or map: its typed value, which the tree owns. */
json_t *jsonc_scalar(const struct yaml_node *node);
void jsonc_free(struct jsonc *tree); /* `tree` may be NULL */
