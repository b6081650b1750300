/*
 * A YAML file as a read-only tree. Scalars stay text, keys keep their order, and aliases and `<<`
 * merges are already resolved. The tree owns every node and string.
 *
 * The encoding (UTF-8 or UTF-16), a BOM, the kind of line end, blanks at the ends of lines and the
 * final newline make no difference. Errors read "FILE:LINE:COLUMN: ...", and are safe to print.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
    YAML_MAX_BYTES = 1 << 20,
    YAML_MAX_DEPTH = 32,
    /* These two count what an alias stands for each time that it is used. */
    YAML_MAX_NODES = 50000,
    YAML_MAX_TEXT = 4 << 20,
};

enum yaml_kind { YAML_NULL, YAML_SCALAR, YAML_LIST, YAML_MAP };

struct yaml_node {
    enum yaml_kind kind;
    const char *file;
    int line, column; /* from 1 */
    const char *text; /* UTF-8; for a null, its spelling ("", "~", "null"); else NULL */
    size_t count;
    const struct yaml_node **items; /* a list's items, or a map's values */
    const struct yaml_node **keys;  /* a map's keys, which all have text */
};

struct yaml_tree;

#define AUTO_YAML __attribute__((cleanup(yaml_tree_cleanup)))

struct yaml_tree *yaml_load(const char *path, struct error *error);
/* `name` stands for the file in messages. */
struct yaml_tree *yaml_parse(const char *name, const char *bytes, size_t length,
                             struct error *error);
const struct yaml_node *yaml_root(const struct yaml_tree *tree); /* of an empty file: a null */
void yaml_tree_free(struct yaml_tree *tree);                     /* `tree` may be NULL */
void yaml_tree_cleanup(struct yaml_tree **tree);

/* The key's value. NULL if the key is missing, or if `map` is NULL or no map. */
const struct yaml_node *yaml_get(const struct yaml_node *map, const char *key);
bool yaml_is_absent(const struct yaml_node *node); /* NULL, or a null */

/* error_set(), with the node's place in front. */
bool yaml_error(const struct yaml_node *node, struct error *error, const char *remedy,
                const char *format, ...) PRINTF(4, 5);

/* Typed reads. For an absent node each succeeds and leaves *value, the default, as it is. */
bool yaml_expect(const struct yaml_node *node, enum yaml_kind kind, struct error *error);
bool yaml_read_text(const struct yaml_node *node, const char **value, struct error *error);
/* Takes true, false, yes, no, on and off, in any case. */
bool yaml_read_bool(const struct yaml_node *node, bool *value, struct error *error);
bool yaml_read_int(const struct yaml_node *node, long low, long high, long *value,
                   struct error *error);
/* Gives the index in `choices`, which ends with NULL. Case does not count. */
bool yaml_read_choice(const struct yaml_node *node, const char *const *choices, int *value,
                      struct error *error);
/* Adds a list of scalars, or a single one. */
bool yaml_read_texts(const struct yaml_node *node, struct strv *values, struct error *error);

/* Adds a message, with the nearest known key, for each key of the map that is not in `known`. */
void yaml_check_keys(const struct yaml_node *map, const char *const *known, struct strv *warnings);
/* Fails with the first such message. What is no map has no keys. */
bool yaml_only_keys(const struct yaml_node *map, const char *const *known, struct error *error);
