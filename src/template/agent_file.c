#include "template/agent_file.h"

#include "base/asset.h"
#include "base/text.h"
#include "template/tidy.h"

#define BUILT_IN "built-in "

static const char *const sections[] = {
    "label",    "tool",     "install",     "services",     "unusable", "defaults",
    "quiet",    "notes",    "mcp-servers", "process",      "commands", "unattended",
    "asking",   "carried",  "prepare",     "conversation", "delegate", "prompt",
    "question", "settings", "rules",       "not-process",  NULL};

static const struct yaml_node *find(const struct layers *layers, const char *key)
{
    const struct yaml_node *node = NULL;
    for (size_t i = 0; !node && i < layers->count; i++)
        node = yaml_get(yaml_root(layers->items[i].tree), key);
    return node;
}

const struct yaml_node *agent_file_get(const struct agent_file *file, const char *key)
{
    return find(&file->layers, key);
}

const struct yaml_node *agent_file_get_kept(const struct agent_file *file, const char *key)
{
    const struct yaml_node *node = find(&file->layers, key);
    return node ? node : find(&file->replaced, key);
}

static bool is_built_in(const struct layer *layer)
{
    return text_starts(layer->file, BUILT_IN);
}

/* The built-in file of the agent's own name, or NULL. */
static const struct layer *find_built_in(const struct agent_file *file)
{
    AUTO_FREE char *name = mem_printf(BUILT_IN "agents/%s.yaml", file->name);
    EACH (layer, file->layers.items, file->layers.count)
        if (text_equal(layer->file, name))
            return layer;
    return file->replaced.items;
}

static bool check_text(const struct yaml_node *node, const char *(*tidy)(char **), char **tidied,
                       struct error *error)
{
    const char *text = NULL;
    if (!yaml_read_text(node, &text, error))
        return false;
    AUTO_FREE char *copy = mem_strdup(text);
    const char *wanted = copy ? tidy(&copy) : NULL;
    if (tidied && !wanted)
        mem_replace(tidied, copy);
    return !wanted || yaml_error(node, error, NULL, "\"%.80s\" is not %s", text, wanted);
}

char *agent_file_guest_path(const struct yaml_node *node)
{
    char *path = NULL;
    check_text(node, tidy_guest_path, &path, NULL);
    return path;
}

/* A map of texts, whose keys `tidy` leaves as they are. */
static bool check_pairs(const struct yaml_node *map, const char *(*tidy)(char **),
                        struct error *error)
{
    if (!yaml_expect(map, YAML_MAP, error))
        return false;
    for (size_t i = 0; map && i < map->count; i++)
        if (!check_text(map->keys[i], tidy, NULL, error) ||
            !yaml_read_text(map->items[i], &(const char *){0}, error))
            return false;
    return true;
}

static const char *tidy_system_file(char **path)
{
    return **path == '/' && !strchr(*path, '=') ? NULL : "an absolute path without \"=\"";
}

static bool check_mcp_servers(const struct yaml_node *node, struct error *error)
{
    if (!yaml_expect(node, YAML_MAP, error) ||
        !yaml_only_keys(node, LIST("path", "key", "local", "remote"), error))
        return false;
    if (yaml_is_absent(node))
        return true;
    const char *path = "", *key = NULL;
    return check_text(yaml_get(node, "path"), tidy_guest_path, NULL, error) &&
           yaml_read_text(yaml_get(node, "path"), &path, error) &&
           yaml_read_text(yaml_get(node, "key"), &key, error) &&
           yaml_expect(yaml_get(node, "local"), YAML_MAP, error) &&
           yaml_expect(yaml_get(node, "remote"), YAML_MAP, error) &&
           ((key && (text_ends(path, ".json") || text_ends(path, ".toml"))) ||
            yaml_error(node, error, NULL, "this needs a `key`, and a .json or .toml `path`"));
}

static bool check(const struct agent_file *file, struct error *error)
{
    const struct yaml_node *defaults = agent_file_get(file, "defaults");
    AUTO_STRV struct strv texts = {0};
    return yaml_expect(agent_file_get(file, "install"), YAML_MAP, error) &&
           yaml_read_texts(agent_file_get(file, "services"), &texts, error) &&
           yaml_read_texts(agent_file_get(file, "quiet"), &texts, error) &&
           yaml_expect(defaults, YAML_MAP, error) &&
           yaml_only_keys(defaults, LIST("env", "files"), error) &&
           check_pairs(yaml_get(defaults, "env"), tidy_variable, error) &&
           check_pairs(yaml_get(defaults, "files"), tidy_system_file, error) &&
           check_text(agent_file_get(file, "notes"), tidy_guest_path, NULL, error) &&
           check_mcp_servers(agent_file_get(file, "mcp-servers"), error);
}

/* A file with `install` and no `tool` gives the tool its own name. */
static bool name_tool(struct agent_file *file, struct error *error)
{
    EACH (layer, file->layers.items, file->layers.count) {
        const struct yaml_node *root = yaml_root(layer->tree), *install = yaml_get(root, "install");
        const char *name = NULL;
        if (!yaml_read_text(yaml_get(root, "tool"), &name, error))
            return false;
        if (!yaml_get(root, "tool") && yaml_is_absent(install))
            continue;
        const char *base = basename(layer->file);
        file->tool = name || yaml_is_absent(install) ? mem_strdup(name)
                                                     : mem_strndup(base, strrchr(base, '.') - base);
        const char *wanted = yaml_is_absent(install) ? NULL : tidy_name(&file->tool);
        return !wanted || yaml_error(install, error, "Give it one with `tool`.",
                                     "its tool's name must be %s", wanted);
    }
    return true;
}

bool agent_file_load(struct agent_file *file, const char *config_dir, const char *name,
                     struct error *error)
{
    *file = (struct agent_file){mem_strdup(name)};
    if (!layers_load(&file->layers, config_dir, "agent", name, sections, error))
        return false;
    AUTO_FREE char *asset = mem_printf("agents/%s.yaml", name);
    if (asset_find(asset) && !find_built_in(file))
        layers_load(&file->replaced, NULL, "agent", name, sections, NULL);
    return check(file, error) && name_tool(file, error);
}

void agent_file_free(struct agent_file *file)
{
    free(file->name);
    free(file->tool);
    layers_free(&file->layers);
    layers_free(&file->replaced);
    *file = (struct agent_file){0};
}

struct definition *agent_file_define_tool(const struct agent_file *file, bool built_in)
{
    const struct layer *layer = built_in ? find_built_in(file) : &file->layers.items[0];
    if (!layer || is_built_in(layer) != built_in ||
        yaml_is_absent(yaml_get(yaml_root(layer->tree), "install")))
        return NULL;
    AUTO_FREE char *name = mem_strdup(file->tool);
    const struct yaml_node *tool = yaml_get(yaml_root(layer->tree), "tool");
    if (built_in)
        mem_replace(&name, tool ? tool->text : file->name);
    return definition_parse_part(layer->file + (built_in ? strlen(BUILT_IN) : 0), &layer->source,
                                 "install", name);
}

static bool add_file(struct agent_files *files, const char *config_dir, const char *name)
{
    struct agent_file file;
    bool loaded = agent_file_load(&file, config_dir, name, NULL);
    if (loaded)
        ARRAY_PUSH(files->items, files->count) = file;
    else
        agent_file_free(&file);
    return loaded;
}

struct agent_files agent_files_load(const char *config_dir)
{
    struct agent_files files = {0};
    AUTO_STRV struct strv names = {0};
    layers_names(config_dir, "agent", &names);
    EACH (name, names.items, names.count)
        if (!add_file(&files, config_dir, *name))
            add_file(&files, NULL, *name);
    return files;
}

void agent_files_free(struct agent_files *files)
{
    EACH (file, files->items, files->count)
        agent_file_free(file);
    free(files->items);
    *files = (struct agent_files){0};
}
