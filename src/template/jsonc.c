/* Reads the structure, and leaves each string, number and word to jansson. */
#include "template/jsonc.h"

#include "base/text.h"
#include "base/yaml_text.h"
#include "template/schema.h"

struct value {
    struct yaml_node node;
    json_t *scalar;
};

struct jsonc {
    char *file;
    struct value **values; /* the root first */
    size_t count;
};

struct parser {
    struct jsonc *tree;
    const char *at;
    struct yaml_node place; /* of `at` */
    struct diagnostics *found;
};

static void advance(struct parser *parser, size_t length)
{
    for (; length; length--, parser->at++) {
        parser->place.line += *parser->at == '\n';
        parser->place.column =
            *parser->at == '\n' ? 1 : parser->place.column + ((*parser->at & 0xc0) != 0x80);
    }
}

static bool fail(struct parser *parser, const char *wanted)
{
    if (!*parser->at)
        return diagnostics_error(parser->found, &parser->place, NULL,
                                 "expected %s, but the file ends", wanted);
    AUTO_FREE char *rest = mem_strndup(parser->at, strcspn(parser->at, "\n"));
    return diagnostics_error(parser->found, &parser->place, NULL, "expected %s at: %.*s", wanted,
                             (int)text_clip(rest, 30), rest);
}

static bool skip_blanks(struct parser *parser)
{
    for (;;) {
        advance(parser, strspn(parser->at, " \t\n"));
        if (text_starts(parser->at, "\u00a0")) {
            advance(parser, strlen("\u00a0"));
        } else if (text_starts(parser->at, "//")) {
            advance(parser, strcspn(parser->at, "\n"));
        } else if (text_starts(parser->at, "/*")) {
            const char *end = strstr(parser->at + 2, "*/");
            if (!end)
                return diagnostics_error(parser->found, &parser->place, NULL,
                                         "this comment has no end");
            advance(parser, end + 2 - parser->at);
        } else {
            return true;
        }
    }
}

static bool take(struct parser *parser, char mark)
{
    bool there = *parser->at == mark;
    advance(parser, there);
    return there;
}

static size_t scalar_length(const char *text)
{
    if (*text != '"')
        return strcspn(text, " \t\n,:/]}\xc2");
    size_t length = 1;
    while (text[length] && text[length] != '"' && text[length] != '\n')
        length += text[length] == '\\' && text[length + 1] ? 2 : 1;
    return length + (text[length] == '"');
}

static bool read_scalar(struct parser *parser, struct value *value)
{
    size_t length = scalar_length(parser->at);
    json_error_t problem;
    value->scalar = json_loadb(parser->at, length, JSON_DECODE_ANY, &problem);
    if (!value->scalar && *parser->at == '"')
        return diagnostics_error(parser->found, &parser->place,
                                 "Text ends on its line, and has \\\\ for a backslash.",
                                 "cannot read this text: %s", problem.text);
    if (!value->scalar)
        return fail(parser, "a value");
    value->node.kind = json_is_null(value->scalar) ? YAML_NULL : YAML_SCALAR;
    value->node.text = json_is_string(value->scalar) ? mem_strdup(json_string_value(value->scalar))
                                                     : mem_strndup(parser->at, length);
    advance(parser, length);
    return true;
}

static const struct yaml_node *read_value(struct parser *parser, int depth);

static bool read_item(struct parser *parser, struct yaml_node *list, int depth)
{
    const struct yaml_node *item = read_value(parser, depth + 1);
    if (item)
        ARRAY_PUSH(list->items, list->count) = item;
    return item;
}

static bool read_member(struct parser *parser, struct yaml_node *map, int depth)
{
    if (*parser->at != '"')
        return fail(parser, "a key in double quotes");
    const struct yaml_node *key = read_value(parser, depth);
    if (!key || (!take(parser, ':') && !fail(parser, "\":\"")))
        return false;
    const struct yaml_node *item = read_value(parser, depth + 1);
    if (!item)
        return false;
    for (size_t i = 0; i < map->count; i++) {
        if (text_equal(map->keys[i]->text, key->text)) {
            diagnostics_warn(parser->found, map->keys[i], NULL,
                             "\"%.80s\" has no effect: line %d has it again", key->text, key->line);
            map->keys[i] = key;
            map->items[i] = item;
            return true;
        }
    }
    size_t key_count = map->count;
    ARRAY_PUSH(map->keys, key_count) = key;
    ARRAY_PUSH(map->items, map->count) = item;
    return true;
}

static bool read_entries(struct parser *parser, struct yaml_node *node, int depth)
{
    bool is_map = node->kind == YAML_MAP;
    char end = is_map ? '}' : ']';
    while (skip_blanks(parser)) {
        if (take(parser, end))
            return true;
        if (node->count == SCHEMA_MAX_ITEMS)
            return diagnostics_error(parser->found, node, NULL, "more than %d entries",
                                     SCHEMA_MAX_ITEMS);
        if (!(is_map ? read_member : read_item)(parser, node, depth))
            return false;
        if (!take(parser, ',') && *parser->at != end)
            return fail(parser, is_map ? "\",\" or \"}\"" : "\",\" or \"]\"");
    }
    return false;
}

/* With the blanks on both sides of it. */
static const struct yaml_node *read_value(struct parser *parser, int depth)
{
    struct jsonc *tree = parser->tree;
    if (!skip_blanks(parser))
        return NULL;
    if (depth > YAML_MAX_DEPTH || tree->count == YAML_MAX_NODES) {
        diagnostics_error(parser->found, &parser->place, NULL,
                          "more than %d values, or nested more than %d deep", YAML_MAX_NODES,
                          YAML_MAX_DEPTH);
        return NULL;
    }
    struct value *value = mem_alloc(sizeof *value);
    ARRAY_PUSH(tree->values, tree->count) = value;
    value->node = parser->place;
    value->node.kind = take(parser, '{') ? YAML_MAP : take(parser, '[') ? YAML_LIST : YAML_SCALAR;
    bool read = value->node.kind == YAML_SCALAR ? read_scalar(parser, value)
                                                : read_entries(parser, &value->node, depth);
    return read && skip_blanks(parser) ? &value->node : NULL;
}

struct jsonc *jsonc_parse(const char *name, const char *bytes, size_t length,
                          struct diagnostics *found)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUF struct buf text = {0};
    if (!yaml_text_clean(name, bytes, length, &text, &error)) {
        diagnostics_add_error(found, name, &error);
        return NULL;
    }
    struct jsonc *tree = mem_alloc(sizeof *tree);
    tree->file = mem_strdup(name);
    struct parser parser = {tree, buf_text(&text), {YAML_NULL, tree->file, 1, 1}, found};
    if (read_value(&parser, 0) && (!*parser.at || fail(&parser, "the end of the file")))
        return tree;
    jsonc_free(tree);
    return NULL;
}

const struct yaml_node *jsonc_root(const struct jsonc *tree)
{
    return &tree->values[0]->node;
}

json_t *jsonc_scalar(const struct yaml_node *node)
{
    return ((const struct value *)node)->scalar;
}

void jsonc_free(struct jsonc *tree)
{
    if (!tree)
        return;
    EACH (value, tree->values, tree->count) {
        json_decref((*value)->scalar);
        free((char *)(*value)->node.text);
        free((*value)->node.items);
        free((*value)->node.keys);
        free(*value);
    }
    free(tree->values);
    free(tree->file);
    free(tree);
}
