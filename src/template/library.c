#include "template/library.h"

#include "base/config.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "template/image.h"
#include "template/tidy.h"

#include <time.h>

#define FEDORA_IMAGE "images:fedora/44"

bool library_read_base(const struct yaml_tree *config, struct base_setting *base,
                       struct error *error)
{
    const struct yaml_node *node = config_get(config, "base-image");
    const char *image = NULL, *sha256 = NULL, *server = NULL;
    bool is_map = node && node->kind == YAML_MAP;
    if (!yaml_only_keys(node, LIST("image", "sha256", "server"), error))
        return false;
    if (!yaml_read_text(is_map ? yaml_get(node, "image") : node, &image, error) ||
        !yaml_read_text(yaml_get(node, "sha256"), &sha256, error) ||
        !yaml_read_text(yaml_get(node, "server"), &server, error))
        return false;
    *base = (struct base_setting){mem_strdup(text_equal(image, "fedora") ? FEDORA_IMAGE : image),
                                  mem_strdup(sha256), mem_strdup(server)};
    const char *wanted = sha256 ? tidy_sha256(&base->sha256) : NULL;
    if (wanted)
        return yaml_error(yaml_get(node, "sha256"), error, NULL, "this must be %s", wanted);
    wanted = server ? tidy_url(&base->server) : NULL;
    return !wanted || yaml_error(yaml_get(node, "server"), error, NULL, "this must be %s", wanted);
}

void library_free_base(struct base_setting *base)
{
    free(base->image);
    free(base->sha256);
    free(base->server);
}

static bool has(const char *folder, const char *name)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder, name);
    return file_exists(path);
}

char *library_find_project(const char *folder)
{
    AUTO_FREE char *path = folder ? realpath(folder, NULL) : NULL;
    for (char *end = path ? path + strlen(path) : NULL; end; end = strrchr(path, '/')) {
        *end = '\0';
        if (has(path, ".coppice") || has(path, ".incus-spawn"))
            return mem_strdup(path);
        if (has(path, ".git"))
            break;
    }
    return NULL;
}

void library_read(const struct paths *paths, const char *folder, struct catalog *catalog)
{
    AUTO_ERROR struct error error = {0};
    AUTO_YAML struct yaml_tree *config = config_load(paths, NULL, &error);
    AUTO_STRV struct strv search = {0};
    AUTO_BASE_SETTING struct base_setting base = {0};
    if (config && yaml_read_texts(config_get(config, "searchPaths"), &search, &error))
        library_read_base(config, &base, &error);
    const char *xdg = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *isx = xdg && *xdg == '/' ? mem_printf("%s/incus-spawn", xdg)
                                             : mem_printf("%s/.config/incus-spawn", paths_home());
    AUTO_FREE char *project = library_find_project(folder);
    catalog_load(catalog, &(struct catalog_places){isx, paths->config, strv_list(&search), project,
                                                   base.image, folder ? folder : "/nonexistent"});
    if (error.message)
        strv_add(&catalog->problems, error.message);
}

void library_keep_folder(struct branch *branch, const char *folder)
{
    json_object_set_new(branch->settings, "template",
                        json_pack("{so}", "folder", record_pack_bytes(folder)));
}

char *library_folder_of(const struct branch *branch)
{
    return record_unpack_bytes(
        json_object_get(json_object_get(branch->settings, "template"), "folder"));
}

json_t *library_source(const struct definition *definition)
{
    AUTO_FREE char *file = text_safe(definition->file, TEXT_ONE_LINE);
    return json_string(definition->origin == ORIGIN_BUILT_IN ? "built-in" : file);
}

static json_t *mark(bool built, bool value)
{
    return built ? json_boolean(value) : json_null();
}

static json_t *describe_hosts(struct core *core, const struct recipe *recipe)
{
    AUTO_STRV struct strv hosts = {0};
    struct site site;
    for (size_t i = 0; (site = site_at(core, i)).engine; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (image_find(site, recipe, recipe->definition, &record) &&
            !strv_contains(&hosts, site.engine->host))
            strv_add(&hosts, site.engine->host);
    }
    return record_pack_list(strv_list(&hosts));
}

json_t *library_describe_one(struct site site, const struct catalog *catalog,
                             const struct definition *definition)
{
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_ERROR struct error error = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    bool sound = recipe_find(&recipe, catalog, definition->name, NULL, &error);
    recipe.definition = definition;
    bool built = image_find(site, &recipe, definition, &record);
    unsigned changes = built && sound ? image_changes(site, &recipe, &record) : 0;
    int64_t size = built ? image_own_size(site, &record) : 0;
    const char *state = !sound    ? "broken"
                        : !built  ? "not built"
                        : changes ? "out of date"
                                  : "built";
    return json_pack("{ss ss? so ss? sb ss? so so so sb so ss ss? so}", "name", definition->name,
                     "parent", definition->tpl.parent, "source", library_source(definition),
                     "description", definition->tpl.description, "built", built, "built_at",
                     built ? text_format_time(record.built).text : NULL, "version_outdated",
                     mark(built, changes & IMAGE_OTHER_VERSION), "definition_changed",
                     mark(built, changes & IMAGE_DEFINITION_CHANGED), "parent_rebuilt",
                     mark(built, changes & IMAGE_PARENT_REBUILT), "outdated", changes != 0, "size",
                     size ? json_integer(size) : json_null(), "state", state, "error",
                     error.message, "hosts", describe_hosts(site.core, &recipe));
}

json_t *library_describe(struct site site, const char *folder)
{
    AUTO_CATALOG struct catalog catalog = {0};
    library_read(site.core->paths, folder, &catalog);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, DEFINITION_TEMPLATE, &names);
    json_t *templates = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(
            templates,
            library_describe_one(site, &catalog,
                                 catalog_find(&catalog, DEFINITION_TEMPLATE, names.items[i])));
    return templates;
}
