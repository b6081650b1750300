#include "base/config.h"

#include "base/file.h"
#include "base/log.h"
#include "base/text.h"

enum { FORMAT = 1 };

/* NULL if the file is broken. */
static const struct yaml_node *load(const struct paths *paths, struct error *error)
{
    struct config_cache *cache = paths->config_cache;
    AUTO_FREE char *path = mem_printf("%s/config.yaml", paths->config);
    AUTO_BUF struct buf text = {0};
    bool exists = file_exists(path);
    bool known = (!exists || file_read(path, YAML_MAX_BYTES, &text, NULL)) && cache->count &&
                 cache->hash == text_hash(buf_text(&text), text.length);
    if (!known) {
        AUTO_YAML struct yaml_tree *tree =
            exists ? yaml_load(path, error) : yaml_parse(path, "", 0, error);
        if (!tree || !yaml_expect(yaml_root(tree), YAML_MAP, error) ||
            !yaml_read_int(yaml_get(yaml_root(tree), "version"), 1, FORMAT, &(long){0}, error))
            return NULL;
        cache->hash = text_hash(buf_text(&text), text.length);
        cache->free_tree = yaml_tree_free;
        ARRAY_PUSH(cache->trees, cache->count) = tree;
        tree = NULL;
    }
    return yaml_root(cache->trees[cache->count - 1]);
}

bool config_read(const struct paths *paths, const char *key, const struct yaml_node **node,
                 struct error *error)
{
    const struct yaml_node *root = load(paths, error);
    *node = yaml_get(root, key);
    return root;
}

bool config_read_text(const struct paths *paths, const char *key, const char **text,
                      struct error *error)
{
    const struct yaml_node *node;
    return config_read(paths, key, &node, error) && yaml_read_text(node, text, error);
}

const struct yaml_node *config_read_or_log(const struct paths *paths, const char *key)
{
    AUTO_ERROR struct error error = {0};
    const struct yaml_node *node;
    if (!config_read(paths, key, &node, &error))
        log_line("%s; using the defaults", error.message);
    return node;
}

bool config_check_keys(const struct paths *paths, const char *const *known, struct strv *warnings,
                       struct error *error)
{
    const struct yaml_node *root = load(paths, error);
    if (root)
        yaml_check_keys(root, known, warnings);
    return root;
}

const char *config_default_template(const struct paths *paths, struct error *error)
{
    const char *name = FIRST_TEMPLATE;
    return config_read_text(paths, "default-template", &name, error) ? name : NULL;
}
