/* A tool's file as plain data. definition.h has the conventions. */
#pragma once

#include "template/definition_shared.h"

#include <stdint.h>

enum parameter_type { PARAMETER_STRING, PARAMETER_INTEGER, PARAMETER_BOOLEAN, PARAMETER_ENUM };

struct parameter {
    const struct yaml_node *node;
    char *name, *description, *fallback, *pattern;
    enum parameter_type type;
    long min, max;
    struct strv options;
    bool optional, reconfigurable;
};

struct tool_download {
    const struct yaml_node *node;
    char *url, *sha256;
    char *arch;                       /* "x86_64", "aarch64", or NULL for any */
    char *extract, *destination_file; /* at least one */
    bool extract_in_container;
    struct pairs links; /* the key is the target, and the value is the symlink to make */
};

enum file_merge { MERGE_NONE, MERGE_JSON };

struct tool_file {
    const struct yaml_node *node;
    char *path; /* absolute only once its parameters are filled in */
    char *content, *owner;
    enum file_merge merge;
};

enum tool_action_type {
    TOOL_ACTION_URL,
    TOOL_ACTION_COMMAND, /* on the host */
    TOOL_ACTION_SHELL,   /* in a terminal in the branch */
    TOOL_ACTION_COPY,
};

enum tool_action_expand { EXPAND_NONE, EXPAND_REPOS };

struct tool_action {
    const struct yaml_node *node;
    char *id, *label;
    enum tool_action_type type;
    char *url, *command, *text; /* the one that the type uses is set */
    enum tool_action_expand expand;
    bool requires_running, auto_return, shell_menu;
    char *shortcut;
};

enum proxy_setting_type { PROXY_SETTING_STRING, PROXY_SETTING_CONFIRM };

struct proxy_setting {
    const struct yaml_node *node;
    char *name, *description, *config_path, *value;
    enum proxy_setting_type type;
    bool secret;
    struct strv help;
    struct pairs check;
    /* If there are any, it is a list of servers with these settings, each named LIST.FIELD. */
    struct {
        struct proxy_setting *items;
        size_t count;
    } fields;
};

enum proxy_auth_type { PROXY_BEARER, PROXY_BASIC, PROXY_HEADER, PROXY_ANTHROPIC };

struct proxy_auth {
    const struct yaml_node *node;
    struct strv domains, paths;
    enum proxy_auth_type type;
    char *token, *username, *password, *name, *value; /* may refer to a setting as ${NAME} */
    char *list;           /* the setting for each of whose servers it is repeated, or NULL */
    bool model;           /* these are a model's API, even if the rest of the service is none */
    struct strv withheld; /* paths whose answer is a credential */
};

struct proxy_placeholder {
    const struct yaml_node *node;
    char *env, *prefix;
};

struct tool_proxy {
    const struct yaml_node *node;
    char *config_namespace;
    ARRAY_OF(struct proxy_setting) configuration;
    ARRAY_OF(struct proxy_auth) auth;
    ARRAY_OF(struct proxy_placeholder) placeholders;
    bool model; /* the service is a model's API */
};

struct mcp_server {
    const struct yaml_node *node;
    char *name, *description;
    struct strv command; /* this with `env`, or else `url` and the members after it */
    struct pairs env;
    char *url, *token_env;
    char *list; /* as in struct proxy_auth */
};

/* The sum of the size that the parameter holds, if one is named, and `plus`. */
struct memory_amount {
    const struct yaml_node *node;
    char *parameter;
    uint64_t plus;
};

struct tool_memory {
    const struct yaml_node *node;
    struct memory_amount resident, peak; /* the second comes on top, for a moment */
};

struct tool_resources {
    const struct yaml_node *node;
    struct tool_memory memory;
};

/* Scripts, files, env and MCP servers still hold ${param_NAME} here: struct install has them ready
 * for use. */
struct tool_def {
    const struct yaml_node *node;
    char *name, *description, *feature, *agent_note;
    ARRAY_OF(struct tool_ref) required;
    ARRAY_OF(struct parameter) parameters;
    struct packages packages;
    ARRAY_OF(struct package_repo) package_repos;
    ARRAY_OF(struct tool_download) downloads;
    struct strv run, run_as_user;
    ARRAY_OF(struct tool_file) files;
    ARRAY_OF(struct env_entry) env;
    char *verify, *ready;
    bool verify_as_root;
    ARRAY_OF(struct tool_action) actions;
    struct skills skills;
    struct tool_proxy proxy;
    ARRAY_OF(struct mcp_server) mcp;
    struct strv architectures; /* none for any */
    struct tool_resources resources;
};
