#include "template/library.h"

#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "template/project_record.h"
#include "template/tidy.h"

#define FEDORA_IMAGE "images:fedora/44"

bool library_read_base(const struct paths *paths, struct base_setting *base, struct error *error)
{
    const struct yaml_node *node;
    if (!config_read(paths, "base-image", &node, error))
        return false;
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

char *library_made_folder(const struct paths *paths)
{
    return mem_printf("%s/on-top", paths->data);
}

struct catalog library_read(const struct paths *paths, const char *folder)
{
    struct catalog catalog = {0};
    AUTO_ERROR struct error error = {0};
    const struct yaml_node *folders;
    AUTO_STRV struct strv search = {0};
    AUTO_BASE_SETTING struct base_setting base = {0};
    if (config_read(paths, "searchPaths", &folders, &error) &&
        yaml_read_texts(folders, &search, &error))
        library_read_base(paths, &base, &error);
    const char *xdg = getenv("XDG_CONFIG_HOME");
    AUTO_FREE char *isx = xdg && *xdg == '/' ? mem_printf("%s/incus-spawn", xdg)
                                             : mem_printf("%s/.config/incus-spawn", paths_home());
    AUTO_FREE char *project = library_find_project(folder);
    AUTO_PROJECT_RECORD struct project_record chosen = project_record_load(paths, folder);
    AUTO_FREE char *own = project_record_home(paths, &chosen);
    AUTO_FREE char *made = library_made_folder(paths);
    catalog_load(&catalog,
                 &(struct catalog_places){isx, paths->config, strv_list(&search), project,
                                          base.image, text_or(folder, "/nonexistent"), own, made});
    if (error.message)
        strv_add(&catalog.problems, error.message);
    return catalog;
}

json_t *library_source(const struct definition *definition)
{
    AUTO_FREE char *file = text_safe(definition->file, TEXT_ONE_LINE);
    return json_string(definition->origin == ORIGIN_BUILT_IN ? "built-in" : file);
}
