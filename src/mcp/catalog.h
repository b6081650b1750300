/* The tools of tools.yaml, as MCP lists them, and checking arguments against their schemas. */
#pragma once

#include "base/error.h"

#include <jansson.h>

json_t *mcp_catalog_load(void);                                          /* {instructions, tools} */
const json_t *mcp_catalog_find(const json_t *catalog, const char *name); /* or NULL */

/* First removes null and empty arguments, which models send for those that they leave out. */
bool mcp_catalog_check(const json_t *tool, json_t *arguments, struct error *error);
