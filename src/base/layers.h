/*
 * What themes, keymaps and agents share: a named YAML file, the user's or a built-in one, with the
 * files that it `extends`. `kind` is a word such as "theme", and its plural is the folder.
 */
#pragma once

#include "base/buf.h"
#include "base/yaml.h"

struct layer {
    char *file;
    struct buf source; /* as UTF-8 with plain newlines */
    struct yaml_tree *tree;
};

struct layers {
    struct layer *items; /* the named file first, then the one that it extends, and so on */
    size_t count;
};

#define AUTO_LAYERS __attribute__((cleanup(layers_free)))

/* A file may have `version`, `extends` and the `sections`. Free `layers` also after a failure. */
bool layers_load(struct layers *layers, const char *config_dir, const char *kind, const char *name,
                 const char *const *sections, struct error *error);
void layers_free(struct layers *layers);
void layers_names(const char *config_dir, const char *kind, struct strv *names); /* sorted */

/* Fails with "unknown WHAT" and the nearest known word, or else with the list of them. */
bool layers_unknown(const struct yaml_node *node, const char *what, const char *word,
                    const struct strv *known, struct error *error);
