/* The MCP servers that a template's tools declare, and how each agent is told of them. */
#pragma once

#include "base/paths.h"
#include "template/recipe.h"

#include <jansson.h>

/* An object of {command, args, env} or {url, token_env} by name, with all variables filled in. */
json_t *mcp_servers_list(const struct paths *paths, const struct recipe *recipe,
                         struct strv *notes);
/* JSON or TOML to add to an agent's settings, by the checked `mcp-servers` of its file. */
char *mcp_servers_format(json_t *servers, const struct yaml_node *format);
