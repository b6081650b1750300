/* Folds a chain of templates, root first, into a recipe. */
#include "template/recipe.h"

#include "base/nearest.h"
#include "base/text.h"
#include "template/env.h"
#include "template/format.h"
#include "template/resolve.h"
#include "template/tool_action.h"

#define INHERIT(target, value) ((target) = (value) ? (value) : (target))

static void inherit_settings(struct recipe *recipe, const struct template_def *tpl)
{
    INHERIT(recipe->workdir, tpl->workdir);
    INHERIT(recipe->shell_command, tpl->shell_command);
    INHERIT(recipe->test, tpl->test);
    INHERIT(recipe->default_action, tpl->default_action);
    INHERIT(recipe->limits.millicpus, tpl->limits.millicpus);
    INHERIT(recipe->limits.memory, tpl->limits.memory);
    INHERIT(recipe->limits.disk, tpl->limits.disk);
    INHERIT(recipe->limits.processes, tpl->limits.processes);
    if (tpl->vm || schema_given(tpl->node, "type"))
        recipe->type = tpl->type;
    if (schema_given(tpl->node, "gui"))
        recipe->gui = tpl->gui;
    if (schema_given(tpl->network.node, "mode"))
        recipe->network.mode = tpl->network.mode;
    strv_extend(&recipe->network.allow, strv_list(&tpl->network.allow));
    strv_extend(&recipe->network.ask, strv_list(&tpl->network.ask));
    EACH (step, tpl->setup.items, tpl->setup.count)
        ARRAY_PUSH(recipe->setup.items, recipe->setup.count) = step;
    EACH (pane, tpl->panes.items, tpl->panes.count)
        ARRAY_PUSH(recipe->panes.items, recipe->panes.count) = pane;
    strv_extend(&recipe->start, strv_list(&tpl->start));
    strv_extend(&recipe->ports, strv_list(&tpl->ports));
    EACH (account, tpl->accounts.items, tpl->accounts.count)
        pairs_set(&recipe->accounts, account->node, account->key, account->value);
}

static void gather_repo(struct recipe *recipe, const struct repo *repo, struct diagnostics *found)
{
    for (size_t i = 0; i < recipe->repos.count; i++) {
        const struct repo *old = recipe->repos.items[i];
        if (text_equal(old->path, repo->path)) {
            diagnostics_warn(found, repo->node, NULL, "%s:%d also puts a repository at %s",
                             old->node->file, old->node->line, repo->path);
            recipe->repos.items[i] = repo;
            return;
        }
    }
    ARRAY_PUSH(recipe->repos.items, recipe->repos.count) = repo;
}

static void gather_resource(struct recipe *recipe, const struct host_resource *resource)
{
    for (size_t i = 0; i < recipe->host_resources.count; i++) {
        if (text_equal(recipe->host_resources.items[i]->path, resource->path)) {
            recipe->host_resources.items[i] = resource;
            return;
        }
    }
    ARRAY_PUSH(recipe->host_resources.items, recipe->host_resources.count) = resource;
}

/* As in isx, all templates' entries come before all tools'. */
static void merge_env(struct recipe *recipe, struct diagnostics *found)
{
    AUTO_FREE const struct env_entry **entries = NULL;
    size_t count = 0;
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct template_def *tpl = &recipe->chain.items[i]->tpl;
        EACH (entry, tpl->env.items, tpl->env.count)
            ARRAY_PUSH(entries, count) = entry;
    }
    EACH (install, recipe->installs.items, recipe->installs.count)
        for (size_t j = 0; !install->superseded && j < install->env.count; j++)
            ARRAY_PUSH(entries, count) = &install->env.items[j];
    recipe->env_script = env_merge(entries, count, found);
}

static void warn_deprecated(const struct recipe *recipe, struct diagnostics *found)
{
    const struct template_def *own = &recipe->definition->tpl;
    for (size_t i = MAX(recipe->chain.count, 2) - 2; i < recipe->chain.count; i++) {
        const struct template_def *tpl = &recipe->chain.items[i]->tpl;
        if (tpl->deprecated)
            diagnostics_warn(found, yaml_get(own->node, tpl == own ? "deprecated" : "parent"), NULL,
                             "%s is deprecated%s%s", tpl->name, *tpl->deprecated ? ": " : "",
                             tpl->deprecated);
    }
}

static void check_default_action(struct recipe *recipe, struct diagnostics *found)
{
    AUTO_ERROR struct error error = {0};
    if (!recipe->default_action || tool_action_check(recipe, recipe->default_action, &error))
        return;
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct template_def *tpl = &recipe->chain.items[i]->tpl;
        if (tpl->default_action == recipe->default_action)
            diagnostics_warn(found, yaml_get(tpl->node, "default-action"), error.remedy,
                             "%s; a shell opens instead", error.message);
    }
    recipe->default_action = NULL;
}

/* A project's definition never passes for a trusted one, or another project's, however alike. */
static void describe(const struct definition *definition, struct buf *out)
{
    AUTO_BUF struct buf meaning = {0};
    if (definition->kind == DEFINITION_TOOL)
        schema_describe(&format_tool, &definition->tool, &meaning);
    else
        schema_describe(&format_template, &definition->tpl, &meaning);
    buf_add(&meaning, buf_text(&definition->attached.built), definition->attached.built.length);
    digest_add_text(out, buf_text(&meaning));
    digest_add_text(out, definition->origin == ORIGIN_PROJECT ? definition->root : NULL);
}

static void describe_values(const struct install *install, struct buf *out)
{
    static const struct schema_field fields[] = {
        {"values", FIELD_PAIRS, offsetof(struct install, values)},
        {0},
    };
    schema_describe(&(struct schema){sizeof *install, fields}, install, out);
    buf_add_char(out, ';');
}

static struct digest fingerprint(const struct recipe *recipe)
{
    AUTO_BUF struct buf input = {0};
    describe(recipe->definition, &input);
    EACH (install, recipe->installs.items, recipe->installs.count) {
        if (install->layer == recipe->definition) {
            describe(install->definition, &input);
            describe_values(install, &input);
        }
    }
    return digest_of(input.data, input.length);
}

bool recipe_resolve(struct recipe *recipe, const struct catalog *catalog,
                    const struct definition *definition, struct diagnostics *found)
{
    size_t errors = found->errors;
    *recipe = (struct recipe){.definition = definition, .network.mode = EGRESS_ALLOWLIST};
    if (!resolve_chain(recipe, catalog, found))
        return false;

    const char *first_repo = NULL;
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct definition *layer = recipe->chain.items[i];
        const struct template_def *tpl = &layer->tpl;
        recipe->from_project |= layer->origin == ORIGIN_PROJECT;
        inherit_settings(recipe, tpl);
        first_repo = tpl->repos.count ? tpl->repos.items[0].path : first_repo;
        EACH (repo, tpl->repos.items, tpl->repos.count)
            gather_repo(recipe, repo, found);
        EACH (resource, tpl->host_resources.items, tpl->host_resources.count)
            gather_resource(recipe, resource);
        resolve_tools(recipe, catalog, layer, found);
    }
    recipe->names_workdir = recipe->workdir;
    recipe->workdir = text_or(recipe->workdir, first_repo);
    EACH (install, recipe->installs.items, recipe->installs.count) {
        recipe->from_project |= install->definition->origin == ORIGIN_PROJECT;
        install_fill(install, found);
    }
    merge_env(recipe, found);
    warn_deprecated(recipe, found);
    check_default_action(recipe, found);
    recipe->fingerprint = fingerprint(recipe);
    return errors == found->errors;
}

/* For a template that was not found. */
static char *suggest_place(const struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++) {
        const struct definition *definition = catalog->all[i];
        AUTO_ERROR struct error error = {0};
        if (definition->kind == DEFINITION_TEMPLATE && !definition->name &&
            !diagnostics_pass(&definition->diagnostics, &error))
            return mem_printf("It may be in a file that cannot be read: %s", error.message);
    }
    return mem_strdup("`coppice templates` lists them.");
}

bool recipe_find(struct recipe *recipe, const struct catalog *catalog, const char *name,
                 struct diagnostics *found, struct error *error)
{
    *recipe = (struct recipe){0};
    const struct definition *definition = catalog_find(catalog, DEFINITION_TEMPLATE, name);
    const struct definition *broken = catalog_find_broken(catalog, DEFINITION_TEMPLATE, name);
    if (!definition && !broken) {
        AUTO_STRV struct strv names = {0};
        catalog_names(catalog, DEFINITION_TEMPLATE, &names);
        AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
        AUTO_FREE char *safe = text_safe(name, TEXT_ONE_LINE);
        AUTO_FREE char *remedy = suggest_place(catalog);
        return error_set(error, remedy, "there is no template \"%s\"%s", safe, hint);
    }
    AUTO_DIAGNOSTICS struct diagnostics own = {0};
    if (definition && broken)
        diagnostics_warn(&own, yaml_root(definition->tree), NULL,
                         "using this file, because %s cannot be read", broken->file);
    recipe_resolve(recipe, catalog, definition ? definition : broken, &own);
    if (found)
        diagnostics_extend(found, &own);
    return diagnostics_pass(&own, error);
}

bool recipe_check(const struct catalog *catalog, const struct definition *definition,
                  struct diagnostics *found)
{
    AUTO_RECIPE struct recipe recipe = {0};
    if (definition->kind == DEFINITION_TEMPLATE)
        return recipe_resolve(&recipe, catalog, definition, found);
    size_t errors = found->errors;
    diagnostics_extend(found, &definition->diagnostics);
    if (!definition->diagnostics.errors)
        resolve_tools(&recipe, catalog, definition, found);
    return errors == found->errors;
}

void recipe_free(struct recipe *recipe)
{
    EACH (install, recipe->installs.items, recipe->installs.count)
        install_free(install);
    free(recipe->installs.items);
    free(recipe->chain.items);
    free(recipe->repos.items);
    free(recipe->host_resources.items);
    free(recipe->env_script);
    free(recipe->setup.items);
    free(recipe->panes.items);
    strv_free(&recipe->start);
    strv_free(&recipe->ports);
    pairs_free(&recipe->accounts);
    strv_free(&recipe->network.allow);
    strv_free(&recipe->network.ask);
    *recipe = (struct recipe){0};
}

bool recipe_installs(const struct recipe *recipe, const char *tool)
{
    EACH (install, recipe->installs.items, recipe->installs.count)
        if (text_equal(install->definition->name, tool))
            return true;
    return false;
}
