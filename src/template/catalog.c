/* Loads definitions place by place. Of those with one name, the last counts. */
#include "template/catalog.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/paths.h"
#include "base/text.h"
#include "template/agent_file.h"
#include "template/devcontainer.h"
#include "template/image_attach.h"
#include "template/tidy.h"

#include <errno.h>
#include <unistd.h>

static const struct {
    const char *name;
    enum definition_kind kind;
} subfolders[] = {
    {"images", DEFINITION_TEMPLATE},
    {"templates", DEFINITION_TEMPLATE},
    {"tools", DEFINITION_TOOL},
};

static const struct definition *find_from(const struct catalog *catalog, size_t first,
                                          enum definition_kind kind, const char *name)
{
    for (size_t i = catalog->count; name && i-- > first;)
        if (catalog->all[i]->kind == kind && text_equal(catalog->all[i]->name, name))
            return catalog->all[i];
    return NULL;
}

static struct definition *add(struct catalog *catalog, struct definition *definition,
                              enum definition_origin origin, const char *root)
{
    definition->origin = origin;
    definition->root = mem_strdup(root);
    if (definition->kind == DEFINITION_TEMPLATE && !definition->diagnostics.errors)
        devcontainer_attach(definition);
    if (definition->kind == DEFINITION_TEMPLATE && !definition->diagnostics.errors)
        image_attach(definition);
    definition->replaces = find_from(catalog, 0, definition->kind, definition->name);
    ARRAY_PUSH(catalog->all, catalog->count) = definition;
    return definition;
}

static void add_built_in(struct catalog *catalog, const char *base_image)
{
    for (const struct asset *asset = asset_table; asset->name; asset++) {
        if (!text_starts(asset->name, "templates/") || !text_ends(asset->name, ".yaml"))
            continue;
        bool tool = text_starts(asset->name, "templates/tools/");
        struct definition *definition =
            definition_parse(tool ? DEFINITION_TOOL : DEFINITION_TEMPLATE, asset->name, asset->data,
                             asset->end - asset->data);
        if (!tool && !definition->tpl.parent && base_image)
            mem_replace(&definition->tpl.image, base_image);
        add(catalog, definition, ORIGIN_BUILT_IN, NULL);
    }
}

static const struct definition *find_file(const struct catalog *catalog, const char *path)
{
    for (size_t i = catalog->count; i-- > 0;)
        if (text_equal(catalog->all[i]->file, path))
            return catalog->all[i];
    return NULL;
}

/* Hidden files are editors' locks and the like. */
static bool is_definition_file(const char *name)
{
    const char *suffix = strrchr(name, '.');
    return name[0] != '.' && suffix &&
           (strcasecmp(suffix, ".yaml") == 0 || strcasecmp(suffix, ".yml") == 0);
}

static void check_folder(struct catalog *catalog, const char *folder, bool may_be_missing)
{
    if (access(folder, R_OK | X_OK) == 0 || (may_be_missing && errno == ENOENT))
        return;
    const char *cause = strerror(errno);
    AUTO_FREE char *safe = text_safe(folder, TEXT_ONE_LINE);
    strv_printf(&catalog->problems, "cannot read definitions in %s: %s", safe, cause);
}

static void add_folder(struct catalog *catalog, const char *folder, enum definition_kind kind,
                       enum definition_origin origin, const char *root)
{
    AUTO_STRV struct strv names = {0};
    check_folder(catalog, folder, true);
    file_list(folder, &names);
    size_t first = catalog->count;
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        if (!is_definition_file(*name) || find_file(catalog, path))
            continue;
        struct definition *definition = definition_load(kind, path);
        const struct definition *twin = find_from(catalog, first, kind, definition->name);
        if (twin)
            diagnostics_error(&definition->diagnostics,
                              yaml_get(yaml_root(definition->tree), "name"),
                              "Rename or remove one of them.", "%s also has the name \"%s\"",
                              twin->file, definition->name);
        add(catalog, definition, origin, root);
    }
}

/* `within` is "", or the subfolder of `root` that holds the collection, with a slash before it. */
static void add_collection(struct catalog *catalog, const char *root, const char *within,
                           enum definition_origin origin)
{
    AUTO_FREE char *real = root ? realpath(root, NULL) : NULL;
    for (size_t i = 0; real && i < COUNT(subfolders); i++) {
        AUTO_FREE char *folder = mem_printf("%s%s/%s", real, within, subfolders[i].name);
        add_folder(catalog, folder, subfolders[i].kind, origin, real);
    }
}

static void add_agents_tools(struct catalog *catalog, const struct agent_files *agents,
                             enum definition_origin origin, const char *root)
{
    EACH (agent, agents->items, agents->count) {
        struct definition *tool = agent_file_define_tool(agent, origin == ORIGIN_BUILT_IN);
        if (tool)
            add(catalog, tool, origin, root);
    }
}

/* A tool with a `proxy` of its own says what it uses, unless it is part of the agent's file. */
static void attach_services(struct catalog *catalog, const struct agent_files *agents)
{
    EACH (agent, agents->items, agents->count) {
        struct definition *tool =
            (struct definition *)find_from(catalog, 0, DEFINITION_TOOL, agent->tool);
        if (tool && (!tool->tool.proxy.auth.count || tool->tool.node != yaml_root(tool->tree)))
            yaml_read_texts(agent_file_get_kept(agent, "services"), &tool->services, NULL);
    }
}

void catalog_load(struct catalog *catalog, const struct catalog_places *places)
{
    *catalog = (struct catalog){0};
    add_built_in(catalog, places->base_image);
    AUTO_AGENT_FILES struct agent_files agents = agent_files_load(places->config);
    add_agents_tools(catalog, &agents, ORIGIN_BUILT_IN, NULL);
    add_collection(catalog, places->made, "", ORIGIN_USER);
    add_collection(catalog, places->isx_config, "", ORIGIN_ISX);
    AUTO_FREE char *config = places->config ? realpath(places->config, NULL) : NULL;
    add_agents_tools(catalog, &agents, ORIGIN_USER, config);
    add_collection(catalog, places->config, "", ORIGIN_USER);
    for (const char *const *path = places->search_paths; path && *path; path++) {
        bool at_home = text_starts(*path, "~/");
        bool relative = !at_home && **path != '/';
        AUTO_FREE char *root =
            relative && places->folder
                ? mem_printf("%s/%s", places->folder, *path)
                : mem_printf("%s%s", at_home ? paths_home() : "", *path + at_home);
        check_folder(catalog, root, relative && places->folder);
        /* A relative path leads into whatever repository is the current folder. */
        add_collection(catalog, root, "", relative ? ORIGIN_PROJECT : ORIGIN_SEARCH);
    }
    add_collection(catalog, places->project, "/.incus-spawn", ORIGIN_PROJECT);
    add_collection(catalog, places->project, "/.coppice", ORIGIN_PROJECT);
    add_collection(catalog, places->own, "", ORIGIN_USER);
    attach_services(catalog, &agents);
}

const struct definition *catalog_add_file(struct catalog *catalog, const char *path)
{
    const char *name = basename(path);
    AUTO_FREE char *written = mem_printf("%.*s.", (int)(name - path), path);
    AUTO_FREE char *folder = realpath(written, NULL);
    AUTO_FREE char *file = folder ? mem_printf("%s/%s", folder, name) : mem_strdup(path);
    enum definition_kind kind = DEFINITION_EITHER;
    for (size_t i = 0; folder && i < COUNT(subfolders); i++) {
        if (text_equal(basename(folder), subfolders[i].name)) {
            AUTO_FREE char *root = mem_printf("%s/..", folder);
            add_collection(catalog, root, "", ORIGIN_PROJECT);
            kind = subfolders[i].kind;
        }
    }
    const struct definition *loaded = find_file(catalog, file);
    return loaded ? loaded : add(catalog, definition_load(kind, file), ORIGIN_PROJECT, folder);
}

void catalog_free(struct catalog *catalog)
{
    for (size_t i = 0; i < catalog->count; i++)
        definition_free(catalog->all[i]);
    free(catalog->all);
    strv_free(&catalog->problems);
    *catalog = (struct catalog){0};
}

const struct definition *catalog_find(const struct catalog *catalog, enum definition_kind kind,
                                      const char *name)
{
    AUTO_FREE char *safe = text_safe(name, TEXT_ONE_LINE);
    return tidy_name(&safe) ? NULL : find_from(catalog, 0, kind, safe);
}

const struct definition *catalog_find_broken(const struct catalog *catalog,
                                             enum definition_kind kind, const char *name)
{
    const struct definition *named = catalog_find(catalog, kind, name);
    for (size_t i = catalog->count; i-- > 0 && catalog->all[i] != named;) {
        const struct definition *definition = catalog->all[i];
        const char *base = basename(definition->file), *suffix = strrchr(base, '.');
        if (definition->kind != kind || definition->name || !suffix)
            continue;
        AUTO_FREE char *stem = mem_strndup(base, suffix - base);
        if (text_equal(stem, name) || (text_starts(name, "tpl-") && text_equal(stem, name + 4)))
            return definition;
    }
    return NULL;
}

void catalog_names(const struct catalog *catalog, enum definition_kind kind, struct strv *names)
{
    for (size_t i = 0; i < catalog->count; i++) {
        const struct definition *definition = catalog->all[i];
        if (definition->kind == kind && definition->name && !definition->replaces)
            strv_add(names, definition->name);
    }
    strv_sort(names, 0);
}
