/* The schemas of the two formats, and of the records that they share. They are isx's, and more. */
#pragma once

#include "template/schema.h"

/* A row of a schema, for a member of the type that RECORD names at that point. */
#define FIELD(key, member, kind, ...) {key, FIELD_##kind, offsetof(RECORD, member), __VA_ARGS__}

extern const struct schema format_template, format_tool, format_action;
extern const struct schema format_proxy, format_proxy_setting, format_mcp_server;
extern const struct schema format_packages, format_package_repo, format_tool_ref, format_env,
    format_skills;
extern const struct schema format_setup_step, format_pane, format_dockerfile, format_features,
    format_compose, format_devcontainer;

/* Checks of a tool that its schemas cannot make alone. */
void format_check_merge(const struct tool_file *file, struct diagnostics *found);
void format_check_mcp_server(const struct mcp_server *server, const struct tool_proxy *proxy,
                             struct diagnostics *found);
