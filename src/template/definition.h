/*
 * One template or tool file as plain data; doc/templates.md describes the keys. A definition owns
 * everything in it. Text that is not given is NULL, and a guest path is absolute. Every record
 * starts with the node that it came from, which is NULL if the file left the record out.
 */
#pragma once

#include "base/digest.h"
#include "template/diagnostic.h"

#include <stdint.h>

#define DEFINITION_HOME "/home/agentuser"

#define ARRAY_OF(type)           \
    struct {                     \
        __typeof__(type) *items; \
        size_t count;            \
    }

struct pair {
    const struct yaml_node *node;
    char *key, *value;
};

struct pairs {
    struct pair *items;
    size_t count;
};

enum package_family { FAMILY_APT, FAMILY_DNF };

struct packages {
    const struct yaml_node *node;
    struct strv any, apt, dnf;
};

enum package_repo_type { PACKAGE_REPO_COPR };

struct package_repo {
    const struct yaml_node *node;
    enum package_repo_type type;
    char *name;
};

struct tool_ref {
    const struct yaml_node *node;
    char *name;
    struct pairs values;
};

enum env_strategy { ENV_SET, ENV_SET_IF_UNSET, ENV_PREPEND, ENV_APPEND };

struct env_entry {
    const struct yaml_node *node;
    char *line; /* the older form, a line of shell; the members below are then unused */
    char *name, *value, *separator;
    enum env_strategy strategy;
};

struct skills {
    const struct yaml_node *node;
    char *repo;
    char *ref, *commit, *path; /* where in `repo` the skills are */
    struct strv list;
};

struct repo {
    const struct yaml_node *node;
    char *url, *host_source; /* exactly one; the second may start with "~/" */
    char *path;              /* never NULL */
    char *branch, *prime;
    long depth; /* 0 for all history */
};

enum resource_mode { RESOURCE_READONLY, RESOURCE_OVERLAY, RESOURCE_COPY };

struct host_resource {
    const struct yaml_node *node;
    char *source; /* as written: absolute, "~/...", relative to the definition's root, or a URL */
    char *path;   /* never NULL */
    enum resource_mode mode;
};

enum template_type { TEMPLATE_CONTAINER, TEMPLATE_VM, TEMPLATE_KVM };

/* From the strictest to the widest. */
enum egress_mode { EGRESS_AIRGAP, EGRESS_PROXY_ONLY, EGRESS_ALLOWLIST, EGRESS_OPEN };

struct template_network {
    const struct yaml_node *node;
    enum egress_mode mode;
    struct strv allow;
};

/* 0 is no limit. */
struct template_limits {
    const struct yaml_node *node;
    long cpu, processes;
    uint64_t memory, disk;
};

struct template_def {
    const struct yaml_node *node;
    char *name, *description, *parent;
    char *deprecated; /* a note, which may be empty; NULL if it is not */
    char *image;      /* never NULL without a parent */
    char *image_url, *image_tag, *vm_image_url;
    struct pairs image_sha256, vm_image_sha256; /* by architecture, or under "*" for any */
    bool pinned, vm, gui;
    enum template_type type;
    struct packages packages, remove_packages;
    ARRAY_OF(struct package_repo) package_repos;
    ARRAY_OF(struct tool_ref) tools;
    ARRAY_OF(struct repo) repos;
    ARRAY_OF(struct host_resource) host_resources;
    ARRAY_OF(struct env_entry) env;
    struct strv mask_services;
    struct skills skills;
    char *agent_note, *workdir, *shell_command, *default_action;
    struct pairs accounts;
    struct template_network network;
    struct template_limits limits;
};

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

enum definition_kind { DEFINITION_TEMPLATE, DEFINITION_TOOL, DEFINITION_EITHER };

/* Only the last is not trusted. */
enum definition_origin { ORIGIN_BUILT_IN, ORIGIN_ISX, ORIGIN_USER, ORIGIN_SEARCH, ORIGIN_PROJECT };

struct definition {
    enum definition_kind kind;
    const char *name;               /* NULL if the file is too broken to say */
    char *file;                     /* for one that is built in, the asset's name */
    struct digest content;          /* of the file's exact bytes */
    struct diagnostics diagnostics; /* with errors here, rely on nothing below but `origin` */
    struct yaml_tree *tree;
    union {
        struct template_def tpl;
        struct tool_def tool;
    };

    /* The catalog sets these. */
    enum definition_origin origin;
    char *root; /* the project, search path or configuration folder; NULL if built in */
    const struct definition *replaces;
};

#define AUTO_DEFINITION __attribute__((cleanup(definition_cleanup)))

/* Never NULL: what is wrong is in its diagnostics. DEFINITION_EITHER judges by the keys. */
struct definition *definition_parse(enum definition_kind kind, const char *file, const char *bytes,
                                    size_t length);
struct definition *definition_load(enum definition_kind kind, const char *path);
void definition_free(struct definition *definition);
void definition_cleanup(struct definition **definition);

const char *definition_kind_name(enum definition_kind kind); /* "template" or "tool" */
bool definition_is_url(const char *text);                    /* http or https */
bool definition_is_host_path(const char *source);            /* for the source of a skill */
/* Adds the names for that package manager that `names` does not have yet. */
void definition_packages(const struct packages *packages, enum package_family family,
                         struct strv *names);

const struct pair *pairs_find(const struct pairs *pairs, const char *key); /* or NULL */
/* Adds or replaces, with copies of the text. */
void pairs_set(struct pairs *pairs, const struct yaml_node *node, const char *key,
               const char *value);
void pairs_free(struct pairs *pairs);
