/*
 * Where a template is built: a host, and on an engine whose virtual machines cannot share its
 * containers' images, one of those two kinds.
 */
#pragma once

#include "branch/branch.h"

struct platform {
    struct core *core;
    struct engine *engine;
    bool vm;
};

struct platform platform_on(struct core *core, struct engine *engine, bool vm);
struct platform platform_of(const struct branch *branch);
/* A NULL host is the default one. The engine is NULL if there is no such host. */
struct platform platform_choose(struct core *core, const char *host, bool vm, struct error *error);
/* Only for showing things: the default host, or the local one if that is unknown. */
struct platform platform_usual(struct core *core);
/* Every platform in turn, the local one first. The engine is NULL past the last. */
struct platform platform_at(struct core *core, size_t index);
bool platform_equal(struct platform a, struct platform b);
/* A new internal branch there. */
struct branch *platform_new_machine(struct platform platform, const char *name);
