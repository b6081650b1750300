#include "review/rules.h"

#include "base/asset.h"
#include "base/file.h"

enum { FORMAT = 1 };

/* Takes the tree, which is NULL if it could not be parsed. */
static bool read_tree(struct yaml_tree *parsed, rules_read_fn *read, void *rules,
                      struct error *error)
{
    AUTO_YAML struct yaml_tree *tree = parsed;
    const struct yaml_node *root = tree ? yaml_root(tree) : NULL, *list = yaml_get(root, "rules");
    if (!tree || !yaml_expect(root, YAML_MAP, error) ||
        !yaml_only_keys(root, LIST("version", "rules"), error) ||
        !yaml_read_int(yaml_get(root, "version"), 1, FORMAT, &(long){0}, error) ||
        !yaml_expect(list, YAML_LIST, error))
        return false;
    for (size_t i = 0; list && i < list->count; i++)
        if (!yaml_expect(list->items[i], YAML_MAP, error) || !read(rules, list->items[i], error))
            return false;
    return true;
}

bool rules_load(const char *config_dir, const char *name, rules_read_fn *read, void *rules,
                struct error *error)
{
    AUTO_FREE char *asset = mem_printf("src/review/%s", name);
    AUTO_FREE char *path = mem_printf("%s/%s", config_dir, name);
    const char *built_in = asset_text(asset);
    return read_tree(yaml_parse(name, built_in, strlen(built_in), error), read, rules, error) &&
           (!file_exists(path) || read_tree(yaml_load(path, error), read, rules, error));
}
