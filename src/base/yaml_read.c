/* Look-ups and typed reads in a YAML tree. */
#include "base/yaml.h"

#include "base/nearest.h"
#include "base/text.h"
#include "base/yaml_text.h"

const struct yaml_node *yaml_get(const struct yaml_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++)
        if (text_equal(map->keys[i]->text, key))
            return map->items[i];
    return NULL;
}

bool yaml_is_absent(const struct yaml_node *node)
{
    return !node || node->kind == YAML_NULL;
}

bool yaml_error(const struct yaml_node *node, struct error *error, const char *remedy,
                const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    return yaml_text_error(node->file, node->line, node->column, buf_text(&message), remedy, error);
}

bool yaml_expect(const struct yaml_node *node, enum yaml_kind kind, struct error *error)
{
    static const char *const names[] = {"nothing", "text", "a list", "a map"};
    if (yaml_is_absent(node) || node->kind == kind)
        return true;
    const char *remedy =
        kind == YAML_SCALAR ? "Quote text that has \": \" in it or starts with a bracket." : NULL;
    return yaml_error(node, error, remedy, "expected %s, found %s", names[kind], names[node->kind]);
}

bool yaml_read_text(const struct yaml_node *node, const char **value, struct error *error)
{
    if (!yaml_expect(node, YAML_SCALAR, error))
        return false;
    if (!yaml_is_absent(node))
        *value = node->text;
    return true;
}

static int find_choice(const char *text, const char *const *choices)
{
    for (int i = 0; choices[i]; i++)
        if (strcasecmp(text, choices[i]) == 0)
            return i;
    return -1;
}

bool yaml_read_bool(const struct yaml_node *node, bool *value, struct error *error)
{
    if (yaml_is_absent(node))
        return true;
    const char *text = text_or(node->text, "");
    int index = find_choice(text, LIST("false", "true", "no", "yes", "off", "on"));
    if (index < 0)
        return yaml_error(node, error, NULL, "expected true or false");
    *value = index % 2;
    return true;
}

bool yaml_read_int(const struct yaml_node *node, long low, long high, long *value,
                   struct error *error)
{
    return yaml_is_absent(node) || (node->text && text_parse_int(node->text, low, high, value)) ||
           yaml_error(node, error, NULL, "expected a whole number from %ld to %ld", low, high);
}

bool yaml_read_choice(const struct yaml_node *node, const char *const *choices, int *value,
                      struct error *error)
{
    if (yaml_is_absent(node))
        return true;
    const char *text = text_or(node->text, "");
    int index = find_choice(text, choices);
    if (index >= 0) {
        *value = index;
        return true;
    }
    struct strv all = strv_borrow(choices);
    AUTO_FREE char *list = strv_join(&all, ", ");
    AUTO_FREE char *hint = nearest_hint(text, choices);
    return yaml_error(node, error, NULL, "\"%s\" is not one of %s%s", text, list, hint);
}

bool yaml_read_texts(const struct yaml_node *node, struct strv *values, struct error *error)
{
    if (yaml_is_absent(node))
        return true;
    if (node->kind == YAML_SCALAR) {
        strv_add(values, node->text);
        return true;
    }
    if (!yaml_expect(node, YAML_LIST, error))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const char *text = NULL;
        if (!yaml_read_text(node->items[i], &text, error))
            return false;
        if (text)
            strv_add(values, text);
    }
    return true;
}

void yaml_check_keys(const struct yaml_node *map, const char *const *known, struct strv *warnings)
{
    struct strv names = strv_borrow(known);
    for (size_t i = 0; map && map->kind == YAML_MAP && i < map->count; i++) {
        const struct yaml_node *key = map->keys[i];
        if (strv_contains(&names, key->text))
            continue;
        AUTO_FREE char *hint = nearest_hint(key->text, known);
        AUTO_ERROR struct error warning = {0};
        yaml_error(key, &warning, NULL, "unknown key \"%s\"%s", key->text, hint);
        strv_add(warnings, warning.message);
    }
}

bool yaml_only_keys(const struct yaml_node *map, const char *const *known, struct error *error)
{
    AUTO_STRV struct strv unknown = {0};
    yaml_check_keys(map, known, &unknown);
    return !unknown.count || error_set(error, NULL, "%s", unknown.items[0]);
}
