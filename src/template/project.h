/* The files that a template names beside itself, and what is kept of them with its definition. */
#pragma once

#include "template/definition.h"

struct project {
    char *checkout; /* where the definition's root is in a branch */

    /* Of devcontainer.json. */
    struct jsonc *tree;
    char *workspace;          /* where its commands run, in a branch */
    char *link, *link_target; /* a symlink that makes that path lead to the checkout, or NULL */
    char *user;               /* whom its commands expect to be; NULL if the image says */
    struct strv volumes;      /* folders that they expect */
    struct strv local_names;  /* the host's variables that a branch gets */
    bool asks_host;

    /* Of Compose's files. */
    ARRAY_OF(struct yaml_tree *) compose_trees;
    struct strv images; /* that the services need */
    char *services;     /* JSON for services.py, or NULL if none runs */
};

struct project *project_of(struct definition *definition); /* made at the first call */
void project_free(struct project *project);                /* `project` may be NULL */

/* `written` as seen from `folder`, without "." and, but at its start, "..". The caller frees it. */
char *project_join(const char *folder, const char *written);
/* The same for a path from the root, or an absolute one, which stays so if it lies outside. */
char *project_relative(const struct definition *definition, const char *path);
char *project_folder_of(const char *path); /* "." for a bare name; the caller frees it */

/*
 * Appends a regular file inside the root, and has an approval cover its bytes. Returns its whole
 * path, which the caller frees, or NULL after adding an error at `at`.
 */
char *project_read(struct definition *definition, const char *path, const struct yaml_node *at,
                   struct buf *content);
void project_request(struct definition *definition, enum approval_kind kind,
                     const struct yaml_node *at, const char *format, ...) PRINTF(4, 5);

bool project_has_base(const struct definition *definition); /* that the template itself names */
void project_take_image(struct definition *definition, const struct yaml_node *at,
                        const char *name);

/* Moves an array's items from `first` on to its front, before the template's own. */
#define PROJECT_TO_FRONT(array, first) \
    project_rotate((array).items, sizeof *(array).items, first, (array).count)
void project_rotate(void *items, size_t size, size_t first, size_t count);
