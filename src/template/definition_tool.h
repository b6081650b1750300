/* A tool's file as plain data. definition.h has the conventions. */
#pragma once

#include "template/definition_shared.h"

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

struct tool_file {
    const struct yaml_node *node;
    char *path; /* absolute only once its parameters are filled in */
    char *content, *owner;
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
};

enum proxy_auth_type { PROXY_BEARER, PROXY_BASIC, PROXY_HEADER, PROXY_ANTHROPIC };

struct proxy_auth {
    const struct yaml_node *node;
    struct strv domains, paths;
    enum proxy_auth_type type;
    char *token, *username, *password, *name, *value; /* may refer to a setting as ${NAME} */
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
};

/* Scripts, files and env still hold ${param_NAME} here: struct install has them ready for use. */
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
};
