/* Keys and tools of isx that Coppice ignores, and the warnings about them. */
#pragma once

#include "template/schema.h"

/* Warns if the key, one of the schema's, has no effect although its value asks for one. */
void support_check_key(const struct schema *schema, const struct yaml_node *key,
                       const struct yaml_node *value, struct diagnostics *found);

/* Whether isx has a tool of this name built in, so that definitions may take it for granted. */
bool support_is_isx_tool(const char *name);
