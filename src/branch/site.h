/*
 * Where a template is built: a host, and on an engine whose virtual machines cannot share its
 * containers' images, one of those two kinds.
 */
#pragma once

#include "branch/branch.h"

struct site {
    struct core *core;
    struct engine *engine;
    bool vm;
};

struct site site_on(struct core *core, struct engine *engine, bool vm);
struct site site_of(const struct branch *branch);
/* By a request's "host" and "vm". The engine is NULL if there is no such host, or none is known. */
struct site site_choose(struct core *core, const json_t *args, struct error *error);
/* Only for showing things: the default host, or the local one if that is unknown. */
struct site site_usual(struct core *core);
/* Every site in turn, the local one first. The engine is NULL past the last. */
struct site site_at(struct core *core, size_t index);
bool site_equal(struct site a, struct site b);
/* A new internal branch there. */
struct branch *site_new_machine(struct site site, const char *name);
