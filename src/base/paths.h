/* Where Coppice keeps things: the XDG base directories, or all under COPPICE_HOME. */
#pragma once

#include "base/error.h"

struct paths {
    char *config; /* config.yaml, templates/, tools/, themes/, keymaps/ */
    char *data;   /* branches, built templates, fetched work, layouts */
    char *state;  /* logs */
    char *cache;
    char *run;  /* sockets and locks */
    char *self; /* this program */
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
