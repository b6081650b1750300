/* The templates as the server has them: definitions, and the images built from them. */
#pragma once

#include "branch/platform.h"
#include "template/recipe.h"

/* `folder` is where the user works, or NULL. A bad config.yaml is among the catalog's problems. */
struct catalog library_read(const struct paths *paths, const char *folder);
/* The nearest folder, up to the top of its checkout, that has definitions; or NULL. */
char *library_find_project(const char *folder);
/* Keeps with a branch where its template was looked up, and gives that back; NULL if unknown. */
extern const struct setting library_setting;
void library_keep_folder(struct branch *branch, const char *folder);
char *library_folder_of(const struct branch *branch);

/* One object for each template. */
json_t *library_describe(struct platform platform, const char *folder);
json_t *library_describe_one(struct platform platform, const struct catalog *catalog,
                             const struct definition *definition);
/* "built-in", or the file. Safe to print. */
json_t *library_source(const struct definition *definition);

/* config.yaml's `base-image`. The texts may be NULL, and are the owner's to free. */
struct base_setting {
    char *image, *sha256, *server;
};

#define AUTO_BASE_SETTING __attribute__((cleanup(library_free_base)))

bool library_read_base(const struct paths *paths, struct base_setting *base, struct error *error);
void library_free_base(struct base_setting *base);
/* The collection of templates that Coppice has defined, to put agents on top of others. */
char *library_made_folder(const struct paths *paths);
