#include "base/config.h"

#include "base/file.h"
#include "base/log.h"

enum { FORMAT = 1 };

/* doc/configuration.md describes each. */
static const char *const known_keys[] = {
    "version",   "base-image",       "broker",        "personal", "searchPaths",
    "copy-keys", "default-template", "history-lines", "keymap",   "theme",
    "review",    "host-paths",       "repo-paths",    "mcp",      "notify",
    "vm",        "spares",           "default-host",  "trash",    NULL,
};

struct yaml_tree *config_load(const struct paths *paths, struct strv *warnings, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/config.yaml", paths->config);
    struct yaml_tree *config =
        file_exists(path) ? yaml_load(path, error) : yaml_parse(path, "", 0, error);
    if (!config)
        return NULL;
    long version = FORMAT;
    if (!yaml_expect(yaml_root(config), YAML_MAP, error) ||
        !yaml_read_int(config_get(config, "version"), 1, FORMAT, &version, error)) {
        yaml_tree_free(config);
        return NULL;
    }
    if (warnings)
        yaml_check_keys(yaml_root(config), known_keys, warnings);
    return config;
}

struct yaml_tree *config_load_or_log(const struct paths *paths)
{
    AUTO_ERROR struct error error = {0};
    struct yaml_tree *config = config_load(paths, NULL, &error);
    if (!config)
        log_line("%s; using the defaults", error.message);
    return config;
}

const struct yaml_node *config_get(const struct yaml_tree *config, const char *key)
{
    return config ? yaml_get(yaml_root(config), key) : NULL;
}

const char *config_default_template(const struct yaml_tree *config, struct error *error)
{
    const char *name = FIRST_TEMPLATE;
    return yaml_read_text(config_get(config, "default-template"), &name, error) ? name : NULL;
}
