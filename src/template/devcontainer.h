/* Reading a devcontainer.json into the template that names it. */
#pragma once

#include "template/definition.h"

/* For a template without errors, whose root is set. Also reads the template's Compose files. */
void devcontainer_attach(struct definition *definition);
/* Whether its file has keys that take effect only with `host: true`. */
bool devcontainer_asks_host(const struct definition *definition);

/* The paths of a project's files, from `root`, the usual one first. The caller frees them. */
struct strv devcontainer_find(const char *root);
/* A project's template that names only that file, with the file read into it. Never NULL. */
struct definition *devcontainer_load(const char *path) __attribute__((returns_nonnull));
