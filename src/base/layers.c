/*
 * Finds the file of that kind and name and follows its `extends`. A user's file hides the built-in
 * of its name from everything but itself and other built-ins, so built-ins always mean the same.
 */
#include "base/layers.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/text.h"
#include "base/yaml_text.h"

#include <limits.h>

enum { FORMAT_VERSION = 1, MAX_LAYERS = 16 };

static const char *const suffixes[] = {".yaml", ".yml"};

struct layer_search {
    const char *config_dir; /* NULL for built-ins only */
    const char *kind;
    const char *name;
    const struct yaml_node *wanted_by; /* an `extends`, or NULL */
    struct strv users;                 /* the names of the user's files so far */
};

static bool is_name(const char *name)
{
    return name[0] && name[0] != '.' && !strchr(name, '/');
}

static void add_name(struct strv *names, const char *file)
{
    for (size_t i = 0; i < COUNT(suffixes); i++) {
        if (!is_name(file) || !text_ends(file, suffixes[i]))
            continue;
        AUTO_FREE char *name = mem_strndup(file, strlen(file) - strlen(suffixes[i]));
        if (!strv_contains(names, name))
            strv_add(names, name);
    }
}

void layers_names(const char *config_dir, const char *kind, struct strv *names)
{
    size_t first = names->count;
    AUTO_FREE char *prefix = mem_printf("%ss/", kind);
    for (const struct asset *asset = asset_table; asset->name; asset++)
        if (text_starts(asset->name, prefix))
            add_name(names, asset->name + strlen(prefix));
    AUTO_STRV struct strv files = {0};
    if (config_dir) {
        AUTO_FREE char *folder = mem_printf("%s/%ss", config_dir, kind);
        file_list(folder, &files);
    }
    for (size_t i = 0; i < files.count; i++)
        add_name(names, files.items[i]);
    strv_sort(names, first);
}

bool layers_unknown(const struct yaml_node *node, const char *what, const char *word,
                    const struct strv *known, struct error *error)
{
    AUTO_FREE char *hint = nearest_hint(word, strv_list(known));
    AUTO_FREE char *list = strv_join(known, ", ");
    AUTO_FREE char *remedy = *hint || !*list ? NULL : mem_printf("Use one of: %s.", list);
    if (node)
        return yaml_error(node, error, remedy, "unknown %s \"%s\"%s", what, word, hint);
    return error_set(error, remedy, "unknown %s \"%s\"%s", what, word, hint);
}

static char *find_users_file(const struct layer_search *search)
{
    for (size_t i = 0; search->config_dir && is_name(search->name) && i < COUNT(suffixes); i++) {
        char *path =
            mem_printf("%s/%ss/%s%s", search->config_dir, search->kind, search->name, suffixes[i]);
        if (file_exists(path))
            return path;
        free(path);
    }
    return NULL;
}

static bool read_layer(struct layer_search *search, struct layer *layer, struct error *error)
{
    AUTO_FREE char *asset_name = mem_printf("%ss/%s.yaml", search->kind, search->name);
    const struct asset *asset = asset_find(asset_name);
    struct strv *users = &search->users;
    bool own_name = users->count && text_equal(users->items[users->count - 1], search->name);
    layer->file = own_name && asset ? NULL : find_users_file(search);
    if (layer->file) {
        bool again = strv_contains(users, search->name);
        strv_add(users, search->name);
        if (!again)
            return file_read(layer->file, YAML_MAX_BYTES, &layer->source, error);
        AUTO_FREE char *cycle = strv_join(users, " -> ");
        return yaml_error(search->wanted_by, error, "Let one of them extend a built-in instead.",
                          "%ss extend each other in a cycle: %s", search->kind, cycle);
    }
    if (!asset) {
        AUTO_STRV struct strv names = {0};
        layers_names(search->config_dir, search->kind, &names);
        return layers_unknown(search->wanted_by, search->kind, search->name, &names, error);
    }
    search->config_dir = NULL;
    layer->file = mem_printf("built-in %s", asset_name);
    buf_add(&layer->source, asset->data, asset->end - asset->data);
    return true;
}

/* The version comes first: a newer file may well have keys that are unknown here. */
static bool check_root(const struct yaml_node *root, const char *const *sections,
                       struct error *error)
{
    const struct yaml_node *node = yaml_get(root, "version");
    long version = FORMAT_VERSION;
    if (!yaml_expect(root, YAML_MAP, error) || !yaml_read_int(node, 1, INT_MAX, &version, error))
        return false;
    if (version > FORMAT_VERSION)
        return yaml_error(node, error, "Upgrade Coppice to use this file.",
                          "version %ld is newer than this Coppice, which reads version %d", version,
                          FORMAT_VERSION);
    AUTO_STRV struct strv known = STRV_OF("version", "extends");
    strv_extend(&known, sections);
    for (size_t i = 0; i < root->count; i++)
        if (!strv_contains(&known, root->keys[i]->text))
            return layers_unknown(root->keys[i], "section", root->keys[i]->text, &known, error);
    return true;
}

static bool load_layer(struct layer_search *search, struct layer *layer,
                       const char *const *sections, struct error *error)
{
    if (!read_layer(search, layer, error))
        return false;
    AUTO_BUF struct buf bytes = layer->source;
    layer->source = (struct buf){0};
    layer->tree = yaml_parse(layer->file, buf_text(&bytes), bytes.length, error);
    if (!layer->tree ||
        !yaml_text_clean(layer->file, buf_text(&bytes), bytes.length, &layer->source, error))
        return false;
    const struct yaml_node *root = yaml_root(layer->tree);
    if (yaml_is_absent(root))
        return yaml_error(root, error, "Start it with `extends:` and the name of a built-in.",
                          "the %s is empty", search->kind);
    search->name = NULL;
    search->wanted_by = yaml_get(root, "extends");
    return check_root(root, sections, error) &&
           yaml_read_text(search->wanted_by, &search->name, error);
}

bool layers_load(struct layers *layers, const char *config_dir, const char *kind, const char *name,
                 const char *const *sections, struct error *error)
{
    struct layer_search search = {config_dir, kind, name};
    bool loaded = true;
    while (loaded && search.name) {
        if (layers->count == MAX_LAYERS && search.wanted_by)
            loaded = yaml_error(search.wanted_by, error, "Merge some of them.",
                                "more than %d %ss extend one another", MAX_LAYERS, kind);
        else
            loaded =
                load_layer(&search, &ARRAY_PUSH(layers->items, layers->count), sections, error);
    }
    strv_free(&search.users);
    return loaded;
}

void layers_free(struct layers *layers)
{
    EACH (layer, layers->items, layers->count) {
        free(layer->file);
        buf_free(&layer->source);
        yaml_tree_free(layer->tree);
    }
    free(layers->items);
    *layers = (struct layers){0};
}
