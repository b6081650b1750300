/* Walks parent chains and tools' requirements, and settles the values of parameters. */
#include "template/resolve.h"

#include "base/nearest.h"
#include "base/text.h"
#include "template/memory_need.h"
#include "template/parameter.h"
#include "template/support.h"

#include <sys/utsname.h>

enum { MAX_CHAIN = 32, MAX_TOOLS = 256 };

/* One layer's walk through its tools. */
struct tool_walk {
    struct recipe *recipe;
    const struct catalog *catalog;
    const struct definition *layer;
    size_t first;     /* this layer's first install */
    struct strv path; /* the tools being visited */
    struct diagnostics *found;
};

static bool is_usable(const struct definition *definition, struct diagnostics *found)
{
    diagnostics_extend(found, &definition->diagnostics);
    return !definition->diagnostics.errors;
}

/* The usable definition that `at` names, or NULL after saying why there is none. */
static const struct definition *follow(const struct catalog *catalog, enum definition_kind kind,
                                       const char *name, const struct yaml_node *at,
                                       struct diagnostics *found)
{
    const struct definition *definition = catalog_find(catalog, kind, name);
    const struct definition *broken = catalog_find_broken(catalog, kind, name);
    if (broken && definition)
        diagnostics_warn(found, at, NULL, "using %s, because %s cannot be read", definition->file,
                         broken->file);
    if (broken || definition) {
        definition = definition ? definition : broken;
        return is_usable(definition, found) ? definition : NULL;
    }
    if (kind == DEFINITION_TOOL && support_is_isx_tool(name)) {
        diagnostics_warn(found, at, "To have it, define a tool of that name.",
                         "\"%s\" is built into isx but not into Coppice, and is left out", name);
        return NULL;
    }
    AUTO_STRV struct strv names = {0};
    catalog_names(catalog, kind, &names);
    AUTO_FREE char *hint = nearest_hint(name, strv_list(&names));
    diagnostics_error(found, at, NULL, "there is no %s \"%s\"%s", definition_kind_name(kind), name,
                      hint);
    return NULL;
}

/* Reports it if going on to `name` would close a circle. */
static bool closes_cycle(const struct strv *path, const char *name, const struct yaml_node *at,
                         const char *what, struct diagnostics *found)
{
    AUTO_BUF struct buf cycle = {0};
    EACH (step, path->items, path->count)
        if (cycle.length || text_equal(*step, name))
            buf_printf(&cycle, "%s -> ", *step);
    if (cycle.length)
        diagnostics_error(found, at, NULL, "%s form a cycle: %s%s", what, cycle.data, name);
    return cycle.length;
}

bool resolve_chain(struct recipe *recipe, const struct catalog *catalog, struct diagnostics *found)
{
    const struct definition *upward[MAX_CHAIN], *current = recipe->definition;
    AUTO_STRV struct strv path = {0};
    if (!is_usable(current, found))
        return false;
    for (;;) {
        upward[path.count] = current;
        strv_add(&path, current->name);
        const char *parent = current->tpl.parent;
        const struct yaml_node *at = yaml_get(current->tpl.node, "parent");
        if (!parent)
            break;
        if (closes_cycle(&path, parent, at, "the parents", found))
            return false;
        if (path.count == MAX_CHAIN)
            return diagnostics_error(found, at, NULL, "a chain of more than %d templates",
                                     MAX_CHAIN);
        current = follow(catalog, DEFINITION_TEMPLATE, parent, at, found);
        if (!current)
            return false;
    }
    for (size_t i = path.count; i-- > 0;)
        ARRAY_PUSH(recipe->chain.items, recipe->chain.count) = upward[i];
    return true;
}

/* The last install of the tool among those from `first` up to `end`, or NULL. */
static struct install *find_install(const struct recipe *recipe, size_t first, size_t end,
                                    const char *name)
{
    for (size_t i = end; i-- > first;)
        if (text_equal(recipe->installs.items[i].definition->name, name))
            return &recipe->installs.items[i];
    return NULL;
}

static struct install *find_own_install(const struct tool_walk *walk, const char *name)
{
    return find_install(walk->recipe, walk->first, walk->recipe->installs.count, name);
}

static void check_architecture(const struct tool_def *tool, const struct yaml_node *at,
                               struct diagnostics *found)
{
    struct utsname system = {0};
    uname(&system);
    const char *ours = system.machine;
    bool has_download = !tool->downloads.count;
    EACH (download, tool->downloads.items, tool->downloads.count)
        has_download |= text_equal(text_or(download->arch, ours), ours);
    if (tool->architectures.count && !strv_contains(&tool->architectures, ours))
        diagnostics_error(found, at, NULL, "%s is only for %s, and this machine is %s", tool->name,
                          tool->architectures.items[0], ours);
    else if (!tool->architectures.count && !has_download)
        diagnostics_warn(found, at, NULL, "none of the downloads of %s is for %s", tool->name,
                         ours);
}

/* Gives the tool, and before it all that it requires, an install in this layer. */
static void visit(struct tool_walk *walk, const struct tool_ref *ref)
{
    struct recipe *recipe = walk->recipe;
    if (closes_cycle(&walk->path, ref->name, ref->node, "the tools", walk->found) ||
        find_own_install(walk, ref->name))
        return;
    if (recipe->installs.count + walk->path.count >= MAX_TOOLS) {
        diagnostics_error(walk->found, ref->node, NULL, "more than %d tools", MAX_TOOLS);
        return;
    }
    const struct definition *definition =
        follow(walk->catalog, DEFINITION_TOOL, ref->name, ref->node, walk->found);
    if (!definition)
        return;
    check_architecture(&definition->tool, ref->node, walk->found);

    /* What an ancestor's tool requires was settled with it. */
    if (!find_install(recipe, 0, walk->first, ref->name)) {
        strv_add(&walk->path, ref->name);
        EACH (required, definition->tool.required.items, definition->tool.required.count)
            visit(walk, required);
        free(walk->path.items[--walk->path.count]);
        walk->path.items[walk->path.count] = NULL;
    }
    ARRAY_PUSH(recipe->installs.items, recipe->installs.count) =
        (struct install){.definition = definition, .layer = walk->layer};
}

static void report_unknown(struct tool_walk *walk, const struct definition *definition,
                           const struct pair *given)
{
    AUTO_STRV struct strv names = {0};
    EACH (parameter, definition->tool.parameters.items, definition->tool.parameters.count)
        strv_add(&names, parameter->name);
    AUTO_FREE char *hint = nearest_hint(given->key, strv_list(&names));
    /* Ours stands in for isx's tool of that name, which may well have it. */
    if (definition->origin == ORIGIN_BUILT_IN)
        diagnostics_warn(walk->found, given->node, NULL,
                         "\"%.80s\" is ignored: Coppice's %s has no such parameter%s", given->key,
                         definition->name, hint);
    else
        diagnostics_error(walk->found, given->node, NULL, "%s has no parameter \"%.80s\"%s",
                          definition->name, given->key, hint);
}

static bool is_from_layer(const struct tool_walk *walk, const struct pair *value)
{
    return value->node->file == yaml_root(walk->layer->tree)->file;
}

/* The layer's own values come first and beat those of tools. Among equals they must agree. */
static void give_values(struct tool_walk *walk, const struct tool_ref *ref)
{
    struct install *install = find_own_install(walk, ref->name);
    for (size_t i = 0; install && i < ref->values.count; i++) {
        const struct pair *given = &ref->values.items[i];
        const struct parameter *parameter = parameter_find(&install->definition->tool, given->key);
        if (!parameter) {
            report_unknown(walk, install->definition, given);
            continue;
        }
        AUTO_FREE char *value = mem_strdup(given->value);
        parameter_check(parameter, &value, given->node, walk->found);
        const struct pair *old = pairs_find(&install->values, given->key);
        if (!old)
            pairs_set(&install->values, given->node, given->key, value);
        else if (!text_equal(old->value, value) &&
                 is_from_layer(walk, old) == is_from_layer(walk, given))
            diagnostics_error(walk->found, given->node, "Set it once, in the template.",
                              "%s's \"%s\" is \"%.80s\" here, and \"%.80s\" at %s:%d", ref->name,
                              given->key, value, old->value, old->node->file, old->node->line);
    }
}

/* Where the layer names the tool, or else its list of tools. */
static const struct yaml_node *place_of(const struct tool_walk *walk, const char *name)
{
    const struct template_def *tpl = &walk->layer->tpl;
    EACH (tool, tpl->tools.items, tpl->tools.count)
        if (text_equal(tool->name, name))
            return tool->node;
    return yaml_get(tpl->node, "tools");
}

static void give_defaults(struct tool_walk *walk, struct install *install)
{
    const struct tool_def *tool = &install->definition->tool;
    EACH (parameter, tool->parameters.items, tool->parameters.count) {
        if (pairs_find(&install->values, parameter->name))
            continue;
        if (parameter->fallback)
            pairs_set(&install->values, parameter->node, parameter->name, parameter->fallback);
        else if (!parameter->optional && !parameter->reconfigurable &&
                 walk->layer->kind == DEFINITION_TEMPLATE)
            diagnostics_error(walk->found, place_of(walk, tool->name), NULL,
                              "%s needs a value for \"%s\"", tool->name, parameter->name);
    }
}

/* Returns whether the install changes anything that the ancestor's did. */
static bool inherit_values(struct tool_walk *walk, struct install *install,
                           struct install *ancestor)
{
    EACH (given, install->values.items, install->values.count) {
        const struct pair *old = pairs_find(&ancestor->values, given->key);
        if (old && text_equal(old->value, given->value))
            continue;
        bool fixed = !parameter_find(&install->definition->tool, given->key)->reconfigurable;
        if (fixed && old && !is_from_layer(walk, given) &&
            old->node->file == yaml_root(ancestor->layer->tree)->file) {
            diagnostics_warn(walk->found, given->node, NULL,
                             "this is ignored: %s has set %s's \"%s\" to \"%.80s\"",
                             ancestor->layer->name, install->definition->name, old->key,
                             old->value);
            mem_replace(&given->value, old->value);
            continue;
        }
        if (fixed)
            diagnostics_error(walk->found, given->node, "Set it there instead.",
                              "%s installs %s, and its \"%s\" is not reconfigurable",
                              ancestor->layer->name, install->definition->name, given->key);
        install->reconfigures = ancestor->superseded = true;
    }
    EACH (old, ancestor->values.items, ancestor->values.count)
        if (!pairs_find(&install->values, old->key))
            pairs_set(&install->values, old->node, old->key, old->value);
    return install->reconfigures;
}

static void settle(struct tool_walk *walk)
{
    struct recipe *recipe = walk->recipe;
    for (size_t i = walk->first; i < recipe->installs.count; i++) {
        const struct tool_def *tool = &recipe->installs.items[i].definition->tool;
        if (!find_install(recipe, 0, walk->first, tool->name))
            EACH (required, tool->required.items, tool->required.count)
                give_values(walk, required);
    }
    for (size_t i = walk->first; i < recipe->installs.count;) {
        struct install *install = &recipe->installs.items[i];
        struct install *ancestor = find_install(recipe, 0, walk->first, install->definition->name);
        if (!ancestor) {
            give_defaults(walk, install);
        } else if (!inherit_values(walk, install, ancestor)) {
            install_free(install);
            ARRAY_REMOVE(recipe->installs.items, recipe->installs.count, i);
            continue;
        }
        i++;
    }
}

void resolve_tools(struct recipe *recipe, const struct catalog *catalog,
                   const struct definition *layer, struct diagnostics *found)
{
    bool is_tool = layer->kind == DEFINITION_TOOL;
    const struct tool_ref *refs = is_tool ? layer->tool.required.items : layer->tpl.tools.items;
    size_t count = is_tool ? layer->tool.required.count : layer->tpl.tools.count;
    struct tool_walk walk = {recipe, catalog, layer, recipe->installs.count, .found = found};
    if (is_tool)
        strv_add(&walk.path, layer->name);
    for (size_t i = 0; i < count; i++)
        visit(&walk, &refs[i]);
    for (size_t i = 0; i < count; i++)
        give_values(&walk, &refs[i]);
    settle(&walk);
    strv_free(&walk.path);
    AUTO_FREE char *shortage =
        layer == recipe->definition ? memory_need_warning(recipe, recipe->limits.memory) : NULL;
    if (shortage)
        diagnostics_warn(found, layer->tpl.node, NULL, "%s", shortage);
}
