/*
 * What a template means once its parents and tools are resolved. A recipe points into its
 * catalog, which must outlive it.
 */
#pragma once

#include "template/catalog.h"
#include "template/install.h"

struct recipe {
    const struct definition *definition;
    ARRAY_OF(const struct definition *) chain; /* from the root to `definition` */
    /* The tools of the whole chain, in order. This layer's have `layer == definition`. */
    ARRAY_OF(struct install) installs;

    /* Gathered along the chain. Of those with one path, the nearest counts. */
    ARRAY_OF(const struct repo *) repos;
    ARRAY_OF(const struct host_resource *) host_resources;
    char *env_script; /* for /etc/profile.d; replaces the parent's */

    /* Those of all the chain, the root's first. */
    ARRAY_OF(const struct setup_step *) setup;
    ARRAY_OF(const struct template_pane *) panes;
    struct strv start, ports;

    /* Each from the nearest template that sets it; `allow` adds up. Text may be NULL. */
    const char *workdir, *shell_command, *default_action, *test;
    bool names_workdir; /* it is not just the first repository */
    enum template_type type;
    bool gui;
    struct pairs accounts;
    struct template_network network;
    struct template_limits limits;

    bool from_project; /* some definition in it is not trusted: see approval.h */
    /* Of what goes into this layer. It changes when a build is due, but not with the parent. */
    struct digest fingerprint;
};

#define AUTO_RECIPE __attribute__((cleanup(recipe_free)))

/*
 * Adds to `found` all that is wrong with the template, its parents and their tools, and returns
 * whether it can be built. The recipe must be freed either way.
 */
bool recipe_resolve(struct recipe *recipe, const struct catalog *catalog,
                    const struct definition *definition, struct diagnostics *found);
/* The same by name, with the first error in `error`. `found` may be NULL. */
bool recipe_find(struct recipe *recipe, const struct catalog *catalog, const char *name,
                 struct diagnostics *found, struct error *error);
/* Checks a template, or a tool with those that it requires. */
bool recipe_check(const struct catalog *catalog, const struct definition *definition,
                  struct diagnostics *found);
void recipe_free(struct recipe *recipe);
bool recipe_installs(const struct recipe *recipe, const char *tool); /* which may be NULL */
