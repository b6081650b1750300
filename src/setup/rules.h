/*
 * What `coppice setup` knows of package managers: rules.yaml, after the user's CONFIG/setup.yaml.
 * doc/setup.md describes the format. The records follow the conventions of template/definition.h.
 */
#pragma once

#include "base/paths.h"
#include "template/definition.h"

/* A look at one file of a folder. */
struct probe {
    const struct yaml_node *node;
    char *file;           /* a name, with wildcards */
    char *key;            /* in it, as JSON: names with dots between them */
    char *match, *unless; /* POSIX extended regular expressions */
    long group;           /* of `match`, that is the value; 0 for the first */
    char *value;          /* in place of that */
};

struct probes {
    struct probe *items;
    size_t count;
};

struct version_rule {
    const struct yaml_node *node;
    char *tool, *parameter; /* the second is NULL for "version" */
    struct probes from;
};

struct setup_rule {
    const struct yaml_node *node;
    char *name, *kind;
    struct probes when, needs; /* it fits if one of each holds; `needs` may be empty */
    struct probes unless;      /* and none of these */
    bool locked;               /* such a folder is a project of its own, also inside another */
    struct strv tools, run, files;
    char *program; /* without which, in a dev container, `run` is left out */
    char *path, *test;
    struct probes test_when;
};

struct setup_rules {
    const struct yaml_node *node;
    long version;
    struct strv skip;
    ARRAY_OF(struct version_rule) versions;
    struct setup_rule *items;
    size_t count;
    struct yaml_tree *trees[2];
};

#define AUTO_SETUP_RULES __attribute__((cleanup(setup_rules_free)))

/* They must be freed also after a failure. */
bool setup_rules_load(struct setup_rules *rules, const struct paths *paths, struct error *error);
void setup_rules_free(struct setup_rules *rules);
