/* The records that templates and tools have in common. definition.h has their conventions. */
#pragma once

#include "template/diagnostic.h"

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
