/* What the user lets agents do: `mcp` in config.yaml. It is read anew for every call. */
#pragma once

#include "base/paths.h"
#include "base/strv.h"

#define MCP_HOW_TO_APPROVE "The user can approve one under `mcp: templates:` in config.yaml."

struct mcp_policy {
    struct strv templates;
    long max_instances, max_tasks;
    bool checkout; /* instances get a copy of the checkout in which the session began */
    char *summary_model;
};

/* Any mistake in that section fails, so that a misspelt limit is never just left out. */
bool mcp_policy_load(struct mcp_policy *policy, const struct paths *paths, struct error *error);
void mcp_policy_free(struct mcp_policy *policy);
