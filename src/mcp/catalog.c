#include "mcp/catalog.h"

#include "base/asset.h"
#include "base/nearest.h"
#include "base/record.h"
#include "base/text.h"
#include "base/yaml.h"

#include <limits.h>
#include <math.h>

static json_t *convert(const struct yaml_node *node);

static json_t *object_schema(const struct yaml_node *fields)
{
    json_t *properties = json_object(), *required = json_array();
    for (size_t i = 0; fields && i < fields->count; i++) {
        const char *key = fields->keys[i]->text;
        AUTO_FREE char *name = mem_strndup(key, strcspn(key, "!"));
        json_object_set_new(properties, name, convert(fields->items[i]));
        if (text_ends(key, "!"))
            json_array_append_new(required, json_string(name));
    }
    return json_pack("{ss so so sb}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *convert(const struct yaml_node *node)
{
    long number;
    if (node->text)
        return text_parse_int(node->text, 0, LONG_MAX, &number) ? json_integer(number)
                                                                : json_string(node->text);
    if (yaml_get(node, "fields"))
        return object_schema(yaml_get(node, "fields"));
    json_t *value = node->kind == YAML_LIST ? json_array() : json_object();
    for (size_t i = 0; i < node->count; i++) {
        if (node->kind == YAML_LIST)
            json_array_append_new(value, convert(node->items[i]));
        else
            json_object_set_new(value, node->keys[i]->text, convert(node->items[i]));
    }
    return value;
}

static json_t *describe_tool(const char *name, const struct yaml_node *tool)
{
    AUTO_STRV struct strv hints = {0};
    yaml_read_texts(yaml_get(tool, "hints"), &hints, NULL);
    bool open_world = strv_contains(&hints, "open-world");
    return json_pack("{ss ss ss so so s{sb sb sb sb}}", "name", name, "title",
                     yaml_get(tool, "title")->text, "description",
                     yaml_get(tool, "description")->text, "inputSchema",
                     object_schema(yaml_get(tool, "input")), "outputSchema",
                     object_schema(yaml_get(tool, "output")), "annotations", "readOnlyHint",
                     strv_contains(&hints, "read-only"), "destructiveHint",
                     open_world || strv_contains(&hints, "destructive"), "idempotentHint",
                     strv_contains(&hints, "idempotent"), "openWorldHint", open_world);
}

json_t *mcp_catalog_load(void)
{
    const char *text = asset_text("src/mcp/tools.yaml");
    AUTO_YAML struct yaml_tree *tree = yaml_parse("tools.yaml", text, strlen(text), NULL);
    const struct yaml_node *tools = yaml_get(yaml_root(tree), "tools");
    json_t *list = json_array();
    for (size_t i = 0; i < tools->count; i++)
        json_array_append_new(list, describe_tool(tools->keys[i]->text, tools->items[i]));
    return json_pack("{ss so}", "instructions", yaml_get(yaml_root(tree), "instructions")->text,
                     "tools", list);
}

const json_t *mcp_catalog_find(const json_t *catalog, const char *name)
{
    EACH_ITEM (tool, json_object_get(catalog, "tools"))
        if (text_equal(record_text(tool, "name"), name))
            return tool;
    return NULL;
}

static bool is_within(const json_t *schema, const char *low, const char *high, double value)
{
    return (!json_object_get(schema, low) || value >= record_number(schema, low)) &&
           (!json_object_get(schema, high) || value <= record_number(schema, high));
}

static bool check_text(const json_t *schema, const json_t *value, const char *name,
                       struct error *error)
{
    const char *text = json_string_value(value), *pattern = record_text(schema, "pattern");
    size_t characters = 0;
    for (size_t i = 0; i < json_string_length(value); i++)
        characters += (text[i] & 0xc0) != 0x80;
    AUTO_STRV struct strv choices = {0};
    record_unpack_list(json_object_get(schema, "enum"), &choices);
    AUTO_FREE char *listed = strv_join(&choices, ", ");
    if (strlen(text) != json_string_length(value) && !text_equal(name, "stdin"))
        return error_set(error, NULL, "%s contains a NUL character", name);
    if (!is_within(schema, "minLength", "maxLength", (double)characters))
        return error_set(error, NULL, "%s is longer than %d characters", name,
                         (int)record_int(schema, "maxLength"));
    if (pattern && !text_matches(text, pattern))
        return error_set(error, NULL, "%s must match %s", name, pattern);
    return !choices.count || strv_contains(&choices, text) ||
           error_set(error, NULL, "%s must be one of %s", name, listed);
}

static bool check(const json_t *schema, json_t *value, const char *name, struct error *error);

static bool refuse_member(json_t *properties, const char *key, struct error *error)
{
    AUTO_STRV struct strv known = {0};
    for (void *at = json_object_iter(properties); at; at = json_object_iter_next(properties, at))
        strv_add(&known, json_object_iter_key(at));
    AUTO_FREE char *shown = mem_strndup(key, MIN(strlen(key), 80));
    AUTO_FREE char *hint = nearest_hint(shown, strv_list(&known));
    return error_set(error, NULL, "there is no argument \"%s\"%s", shown, hint);
}

static bool check_members(const json_t *schema, json_t *object, const char *name,
                          struct error *error)
{
    json_t *properties = json_object_get(schema, "properties");
    const json_t *others = json_object_get(schema, "additionalProperties");
    const json_t *names = json_object_get(schema, "propertyNames");
    EACH_MEMBER (key, member, object) {
        const json_t *own = json_is_object(others) ? others : json_object_get(properties, key);
        AUTO_FREE char *inner = names ? mem_printf("%s.%.80s", name, key) : mem_strdup(key);
        AUTO_FREE char *its_name = mem_printf("the name %s", inner);
        json_auto_t *as_value = json_string(key);
        if (!own)
            return refuse_member(properties, key, error);
        if ((names && !check(names, as_value, its_name, error)) ||
            !check(own, member, inner, error))
            return false;
    }
    size_t i;
    json_array_foreach (json_object_get(schema, "required"), i, member)
        if (!json_object_get(object, json_string_value(member)))
            return error_set(error, NULL, "%s is missing", json_string_value(member));
    return true;
}

static bool check(const json_t *schema, json_t *value, const char *name, struct error *error)
{
    const char *type = record_text(schema, "type");
    double number = json_number_value(value);
    if (text_equal(type, "string") && json_is_string(value))
        return check_text(schema, value, name, error);
    if (text_equal(type, "object") && json_is_object(value))
        return check_members(schema, value, name, error);
    if (text_equal(type, "boolean") && json_is_boolean(value))
        return true;
    if (text_equal(type, "integer") && json_is_number(value) && number == floor(number))
        return is_within(schema, "minimum", "maximum", number) ||
               error_set(error, NULL, "%s cannot be %g", name, number);
    if (!text_equal(type, "array") || !json_is_array(value))
        return error_set(error, NULL, "%s must be of the type %s", name, type);
    AUTO_FREE char *inner = mem_printf("each item of %s", name);
    for (size_t i = 0; i < json_array_size(value); i++)
        if (!check(json_object_get(schema, "items"), json_array_get(value, i), inner, error))
            return false;
    return true;
}

bool mcp_catalog_check(const json_t *tool, json_t *arguments, struct error *error)
{
    const char *key;
    json_t *value;
    void *next;
    json_object_foreach_safe(arguments, next, key, value)
    {
        if (json_is_null(value) || (json_is_string(value) && !json_string_length(value)))
            json_object_del(arguments, key);
    }
    return check(json_object_get(tool, "inputSchema"), arguments, "arguments", error);
}
