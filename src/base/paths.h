/* Where Coppice keeps things: the XDG base directories, or all under COPPICE_HOME. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* For config.c: each content of config.yaml that has been parsed, the present one last. */
struct config_cache {
    struct yaml_tree **trees;
    size_t count;
    uint64_t hash;
    void (*free_tree)(struct yaml_tree *tree); /* so that only readers need libyaml */
};

struct paths {
    char *config; /* config.yaml, templates/, tools/, themes/, keymaps/ */
    char *data;   /* branches, built templates, fetched work, layouts */
    char *state;  /* logs */
    char *cache;
    char *run;  /* sockets and locks */
    char *self; /* the path of `coppice`; the server gets it as an argument */
    struct config_cache *config_cache;
    char *engine, *pane; /* in the server: two more programs; see programs.h */
};

/* Works the paths out, absolute, and creates nothing. */
bool paths_init(struct paths *paths, struct error *error);
/* Creates the data, state, cache and run folders, for their owner alone. */
bool paths_create(const struct paths *paths, struct error *error);
void paths_free(struct paths *paths);

const char *paths_home(void);
char *paths_absolute(const char *path); /* the caller frees it */
/* Whether it is that folder or lies below it, by its spelling alone. */
bool paths_within(const char *path, const char *folder);
