/*
 * Every template and tool in reach, read once. A catalog owns its definitions and does not watch
 * the files: load another to see changes. recipe.h works out what a template means.
 */
#pragma once

#include "template/definition.h"

/* In the order in which they override the built-in definitions and each other. Any may be NULL. */
struct catalog_places {
    const char *isx_config;          /* ~/.config/incus-spawn */
    const char *config;              /* struct paths has it */
    const char *const *search_paths; /* ends with NULL; each may start with "~/" */
    const char *project;             /* the folder that has .incus-spawn/ or .coppice/ */
    const char *base_image;          /* replaces the `image` of the built-in chain */
    const char *folder;              /* where relative search paths start, if not here */
    const char
        *own; /* with the user's own definitions for that project; see template/project_record.h */
    const char *made; /* see library_made_folder(); it overrides only the built-in ones */
};

struct catalog {
    /* In the order of loading, with those that are broken or replaced. */
    struct definition **all;
    size_t count;
    struct strv problems; /* a message for each folder that should be readable and is not */
};

#define AUTO_CATALOG __attribute__((cleanup(catalog_free)))

/* Cannot fail: what is wrong with a file is in that definition's diagnostics. */
void catalog_load(struct catalog *catalog, const struct catalog_places *places);
void catalog_free(struct catalog *catalog);

/*
 * Adds a file that is to be checked, and the rest of its collection if it is in a templates/,
 * images/ or tools/ folder. None of them is trusted. Add all files before checking the first.
 */
const struct definition *catalog_add_file(struct catalog *catalog, const char *path);

/* The definition that has the name in the end, which may have errors, or NULL. */
const struct definition *catalog_find(const struct catalog *catalog, enum definition_kind kind,
                                      const char *name);
/* A file too broken to have a name, that seems meant to have this one in the end, or NULL. */
const struct definition *catalog_find_broken(const struct catalog *catalog,
                                             enum definition_kind kind, const char *name);
/* Adds each name once, sorted. */
void catalog_names(const struct catalog *catalog, enum definition_kind kind, struct strv *names);
