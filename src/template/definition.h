/*
 * One template or tool file as plain data; doc/templates.md describes the keys. A definition owns
 * everything in it. Text that is not given is NULL, and a guest path is absolute. Every record
 * starts with the node that it came from, which is NULL if the file left the record out.
 */
#pragma once

#include "base/digest.h"
#include "template/definition_tool.h"

#include <stdint.h>

struct repo {
    const struct yaml_node *node;
    char *url, *host_source; /* exactly one; the second may start with "~/" */
    char *path;              /* never NULL */
    char *branch;
    struct strv prime;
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
    struct strv allow, ask;
};

/* 0 is no limit. */
struct template_limits {
    const struct yaml_node *node;
    long millicpus, processes;
    uint64_t memory, disk;
};

/* Runs in the checkout. Without `files`, it depends on every kind that setup/rules.h knows. */
struct setup_step {
    const struct yaml_node *node;
    char *run;
    struct strv files; /* as git's glob pathspecs */
};

struct template_pane {
    const struct yaml_node *node;
    char *command;
};

/* The paths in these four are as written, and relative to the definition's root. */
struct dockerfile {
    const struct yaml_node *node;
    char *file, *context, *target;
    struct pairs args;
};

struct image_features {
    const struct yaml_node *node;
    char *json; /* devcontainer.json's "features" and "overrideFeatureInstallOrder", as an object */
    char *folder; /* where that file is, for those that are named by a path */
};

struct compose {
    const struct yaml_node *node;
    struct strv files;
    char *service;        /* the one that the branch stands in for, or NULL */
    struct strv services; /* those to run; by default all the others */
};

struct devcontainer {
    const struct yaml_node *node;
    char *file;
    bool host;        /* its initializeCommand, mounts and localEnv take effect */
    char *initialize; /* that command, if so */
};

/* isx's, with no effect. */
struct coordinator {
    const struct yaml_node *node;
    struct strv control_over;
    bool capability;
};

struct template_def {
    const struct yaml_node *node;
    char *name, *description, *parent;
    char *deprecated; /* a note, which may be empty; NULL if it is not */
    char *image;      /* never NULL without a parent */
    char *image_url, *image_tag, *vm_image_url;
    struct pairs image_sha256, vm_image_sha256; /* by architecture, or under "*" for any */
    struct dockerfile dockerfile;
    struct image_features features;
    struct compose compose;
    struct devcontainer devcontainer;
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
    ARRAY_OF(struct setup_step) setup;
    struct strv start, ports;
    char *test;
    ARRAY_OF(struct template_pane) panes;
    struct pairs accounts;
    struct template_network network;
    struct template_limits limits;
    struct coordinator coordinator;
};

enum definition_kind { DEFINITION_TEMPLATE, DEFINITION_TOOL, DEFINITION_EITHER };

/* Only the last is not trusted. */
enum definition_origin { ORIGIN_BUILT_IN, ORIGIN_ISX, ORIGIN_USER, ORIGIN_SEARCH, ORIGIN_PROJECT };

enum approval_kind {
    APPROVAL_HOST_FILES,
    APPROVAL_CREDENTIALS,
    APPROVAL_NETWORK,
    APPROVAL_HOST_ACTION,
    APPROVAL_ISOLATION, /* a device, the display, or a container in place of a VM */
    APPROVAL_NAME,      /* taking the name of a trusted definition */
};

struct attached_request {
    enum approval_kind kind;
    const struct yaml_node *node;
    char *text, *own_path; /* as in approval.h */
};

/* What comes of other files that a template names, such as a Dockerfile. */
struct attached {
    struct buf built;    /* a change in this text makes the build out of date */
    struct buf approved; /* a change in this text needs a new approval */
    ARRAY_OF(struct attached_request) requests;
    struct project *project; /* see template/project.h; or NULL */
};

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
    struct attached attached;
    struct strv services; /* of a tool: those that the agents which it installs can use */
};

#define AUTO_DEFINITION __attribute__((cleanup(definition_cleanup)))

/* Never NULL: what is wrong is in its diagnostics. DEFINITION_EITHER judges by the keys. */
struct definition *definition_parse(enum definition_kind kind, const char *file, const char *bytes,
                                    size_t length);
/* A tool of that name, from one key of a file that is known to parse and to have it. */
struct definition *definition_parse_part(const char *file, const struct buf *source,
                                         const char *key, const char *name);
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
