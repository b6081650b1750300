/*
 * Builds the tree from libyaml's events. An alias shares its anchor's node and is charged that
 * node's whole size, so that no walk of the tree can exceed the limits. libyaml exports names such
 * as yaml_free() and yaml_parser_*(): this module must not define them.
 */
#include "base/yaml.h"

#include "base/file.h"
#include "base/text.h"
#include "base/yaml_text.h"

#include <errno.h>
#include <jansson.h>
#include <yaml.h>

#define NO_BREAK_SPACE "\u00a0"
#define AUTO_EVENT __attribute__((cleanup(yaml_event_delete)))

struct entry {
    struct yaml_node node;
    size_t nodes, bytes; /* with everything below it */
    int height;
    bool plain; /* a scalar with no quotes and no tag */
};

struct yaml_tree {
    char *file;
    const struct yaml_node *root;
    struct entry **entries;
    size_t count;
};

struct loader {
    yaml_parser_t parser;
    const char *text;
    struct yaml_tree *tree;
    json_t *anchors;     /* name to index in the tree's entries */
    size_t nodes, bytes; /* charged so far */
    struct error *error;
};

static PRINTF(4, 5) bool fail(struct loader *loader, yaml_mark_t mark, const char *remedy,
                              const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    BUF_ADD_FORMATTED(&message, format);
    return yaml_text_error(loader->tree->file, (int)mark.line + 1, (int)mark.column + 1,
                           buf_text(&message), remedy, loader->error);
}

static const char *line_at(const char *text, size_t line)
{
    for (; line && *text; text++)
        line -= *text == '\n';
    return text;
}

/* Text copied from a web page has these where YAML needs a space. */
static bool has_no_break_space(const char *text)
{
    const char *first = text + strspn(text, " ");
    return text_starts(first, NO_BREAK_SPACE) || text_starts(first, "-" NO_BREAK_SPACE) ||
           strstr(text, ":" NO_BREAK_SPACE);
}

static bool fail_no_break_space(struct loader *loader, yaml_mark_t mark)
{
    return fail(loader, mark, "Use ordinary spaces.", "a no-break space where YAML needs a space");
}

static bool fail_syntax(struct loader *loader)
{
    const yaml_parser_t *parser = &loader->parser;
    yaml_mark_t mark = parser->problem_mark;
    const char *line = line_at(loader->text, mark.line);
    size_t indent = strspn(line, " -");
    if (line[indent] == '\t') {
        mark.column = indent;
        return fail(loader, mark, "Indent with spaces.", "a tab, which YAML does not indent with");
    }
    if (text_starts(line, "```"))
        return fail(loader, mark, "Remove the lines with \"```\".", "a Markdown code fence");
    /* The parser may notice only on the next line. */
    for (size_t number = MAX(mark.line, 1) - 1; number <= mark.line; number++) {
        const char *start = line_at(loader->text, number);
        AUTO_FREE char *suspect = mem_strndup(start, strcspn(start, "\n"));
        if (has_no_break_space(suspect))
            return fail_no_break_space(loader, (yaml_mark_t){.line = number});
    }
    const char *problem = text_or(parser->problem, "cannot parse this");
    const char *remedy = "Check the indentation, and quote text that has \": \" in it or starts "
                         "with punctuation.";
    if (!parser->context)
        return fail(loader, mark, remedy, "%s", problem);
    return fail(loader, mark, remedy, "%s (%s from line %zu)", problem, parser->context,
                parser->context_mark.line + 1);
}

static bool next_event(struct loader *loader, yaml_event_t *event)
{
    yaml_event_delete(event);
    return yaml_parser_parse(&loader->parser, event) || fail_syntax(loader);
}

static struct entry *add_entry(struct yaml_tree *tree, enum yaml_kind kind, yaml_mark_t mark)
{
    struct entry *entry = mem_alloc(sizeof *entry);
    entry->node = (struct yaml_node){kind, tree->file, (int)mark.line + 1, (int)mark.column + 1};
    ARRAY_PUSH(tree->entries, tree->count) = entry;
    return entry;
}

static bool charge(struct loader *loader, yaml_mark_t mark, size_t nodes, size_t bytes, int depth)
{
    loader->nodes += nodes;
    loader->bytes += bytes;
    if (depth > YAML_MAX_DEPTH)
        return fail(loader, mark, NULL, "nested more than %d deep", YAML_MAX_DEPTH);
    if (loader->nodes > YAML_MAX_NODES || loader->bytes > YAML_MAX_TEXT)
        return fail(loader, mark, "Split the file, or use fewer aliases.",
                    "more than %d values or %d MiB of text, counting what aliases stand for",
                    YAML_MAX_NODES, YAML_MAX_TEXT >> 20);
    return true;
}

static void append(struct yaml_node *node, const struct yaml_node *key,
                   const struct yaml_node *value)
{
    size_t key_count = node->count;
    if (key)
        ARRAY_PUSH(node->keys, key_count) = key;
    ARRAY_PUSH(node->items, node->count) = value;
}

static struct entry *load_node(struct loader *loader, const yaml_event_t *event, int depth);

static struct entry *load_child(struct loader *loader, struct entry *parent,
                                const yaml_event_t *event, int depth)
{
    struct entry *child = load_node(loader, event, depth + 1);
    if (child)
        parent->height = MAX(parent->height, child->height + 1);
    return child;
}

static bool load_scalar(struct loader *loader, struct entry *entry, const yaml_event_t *event)
{
    const char *text = (const char *)event->data.scalar.value;
    size_t length = event->data.scalar.length;
    if (strlen(text) != length)
        return fail(loader, event->start_mark, NULL, "text cannot hold a NUL character");
    entry->node.text = mem_strdup(text);
    entry->plain = event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE && !event->data.scalar.tag;
    if (entry->plain && has_no_break_space(text))
        return fail_no_break_space(loader, event->start_mark);
    bool spells_null = !length || text_equal(text, "~") || text_equal(text, "null") ||
                       text_equal(text, "Null") || text_equal(text, "NULL");
    if ((entry->plain && spells_null) ||
        text_equal((const char *)event->data.scalar.tag, YAML_NULL_TAG))
        entry->node.kind = YAML_NULL;
    return charge(loader, event->start_mark, 0, length, 0);
}

static bool load_list(struct loader *loader, struct entry *list, int depth)
{
    AUTO_EVENT yaml_event_t event = {0};
    while (next_event(loader, &event)) {
        if (event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        struct entry *item = load_child(loader, list, &event, depth);
        if (!item)
            return false;
        append(&list->node, NULL, &item->node);
    }
    return false;
}

/* Adds the keys of `source`, a map or a list of maps, that are not in `seen` yet. */
static bool merge(struct loader *loader, struct yaml_node *map, const struct yaml_node *source,
                  json_t *seen)
{
    bool several = source->kind == YAML_LIST;
    for (size_t i = 0; i < (several ? source->count : 1); i++) {
        const struct yaml_node *from = several ? source->items[i] : source;
        if (from->kind != YAML_MAP)
            return yaml_error(from, loader->error, NULL, "\"<<\" can only merge maps");
        for (size_t j = 0; j < from->count; j++) {
            if (json_object_get(seen, from->keys[j]->text))
                continue;
            json_object_set_new_nocheck(seen, from->keys[j]->text, json_true());
            append(map, from->keys[j], from->items[j]);
        }
    }
    return true;
}

static bool check_key(struct loader *loader, const struct yaml_node *key, json_t *seen)
{
    if (!key->text)
        return yaml_error(key, loader->error, "Quote text that starts with a bracket or a brace.",
                          "a key must be text");
    const json_t *first = json_object_get(seen, key->text);
    if (first)
        return yaml_error(key, loader->error, "Keep one of the two.",
                          "duplicate key \"%s\", first on line %d", key->text,
                          (int)json_integer_value(first));
    json_object_set_new_nocheck(seen, key->text, json_integer(key->line));
    return true;
}

static bool load_map(struct loader *loader, struct entry *map, int depth)
{
    json_auto_t *seen = json_object();
    const struct yaml_node *merged = NULL;
    AUTO_EVENT yaml_event_t event = {0};
    while (next_event(loader, &event)) {
        if (event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(loader, &map->node, merged, seen);
        struct entry *key = load_child(loader, map, &event, depth);
        if (!key || !check_key(loader, &key->node, seen) || !next_event(loader, &event))
            return false;
        struct entry *value = load_child(loader, map, &event, depth);
        if (!value)
            return false;
        if (key->plain && text_equal(key->node.text, "<<"))
            merged = &value->node;
        else
            append(&map->node, &key->node, &value->node);
    }
    return false;
}

static struct entry *load_alias(struct loader *loader, const yaml_event_t *event, int depth)
{
    const char *name = (const char *)event->data.alias.anchor;
    const json_t *index = json_object_get(loader->anchors, name);
    if (!index) {
        fail(loader, event->start_mark, "Quote text that starts with \"*\".",
             "no anchor \"&%s\" ends before this alias", name);
        return NULL;
    }
    struct entry *entry = loader->tree->entries[json_integer_value(index)];
    if (!charge(loader, event->start_mark, entry->nodes, entry->bytes, depth + entry->height))
        return NULL;
    return entry;
}

static struct entry *load_node(struct loader *loader, const yaml_event_t *event, int depth)
{
    if (event->type == YAML_ALIAS_EVENT)
        return load_alias(loader, event, depth);

    enum yaml_kind kind = event->type == YAML_SCALAR_EVENT           ? YAML_SCALAR
                          : event->type == YAML_SEQUENCE_START_EVENT ? YAML_LIST
                                                                     : YAML_MAP;
    /* The three kinds of event all begin with these two members. */
    const char *anchor = (const char *)event->data.scalar.anchor;
    const char *tag = (const char *)event->data.scalar.tag;
    if (tag && !text_starts(tag, "tag:yaml.org,2002:")) {
        fail(loader, event->start_mark, "Quote text that starts with \"!\".", "unknown tag \"%s\"",
             tag);
        return NULL;
    }

    size_t index = loader->tree->count, nodes = loader->nodes, bytes = loader->bytes;
    struct entry *entry = add_entry(loader->tree, kind, event->start_mark);
    bool loaded = charge(loader, event->start_mark, 1, 0, depth) &&
                  (kind == YAML_SCALAR ? load_scalar(loader, entry, event)
                   : kind == YAML_LIST ? load_list(loader, entry, depth)
                                       : load_map(loader, entry, depth));
    if (!loaded)
        return NULL;
    entry->nodes = loader->nodes - nodes;
    entry->bytes = loader->bytes - bytes;
    if (anchor)
        json_object_set_new_nocheck(loader->anchors, anchor, json_integer((json_int_t)index));
    return entry;
}

/* Empty documents, as a stray "---" makes, do not count. */
static bool load_stream(struct loader *loader)
{
    struct yaml_tree *tree = loader->tree;
    tree->root = &add_entry(tree, YAML_NULL, (yaml_mark_t){0})->node;
    tree->entries[0]->node.text = mem_strdup("");
    AUTO_EVENT yaml_event_t event = {0};
    while (next_event(loader, &event)) {
        if (event.type == YAML_STREAM_END_EVENT)
            return true;
        if (event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        yaml_mark_t start = event.start_mark;
        struct entry *root = next_event(loader, &event) ? load_node(loader, &event, 0) : NULL;
        if (!root)
            return false;
        if (root->node.kind == YAML_NULL)
            continue;
        if (tree->root->kind != YAML_NULL)
            return fail(loader, start, "Give each document a file of its own.",
                        "a second document starts here");
        tree->root = &root->node;
    }
    return false;
}

static void fail_too_large(const char *name, struct error *error)
{
    AUTO_FREE char *message = mem_printf("the file is larger than %d MiB", YAML_MAX_BYTES >> 20);
    yaml_text_error(name, 1, 1, message, NULL, error);
}

struct yaml_tree *yaml_parse(const char *name, const char *bytes, size_t length,
                             struct error *error)
{
    if (length > YAML_MAX_BYTES) {
        fail_too_large(name, error);
        return NULL;
    }
    AUTO_BUF struct buf text = {0};
    if (!yaml_text_clean(name, bytes, length, &text, error))
        return NULL;

    json_auto_t *anchors = json_object();
    struct yaml_tree *tree = mem_alloc(sizeof *tree);
    tree->file = mem_strdup(name);
    struct loader loader = {
        .text = buf_text(&text), .tree = tree, .anchors = anchors, .error = error};
    if (!yaml_parser_initialize(&loader.parser))
        abort();
    yaml_parser_set_input_string(&loader.parser, (const unsigned char *)loader.text, text.length);
    bool loaded = load_stream(&loader);
    yaml_parser_delete(&loader.parser);
    if (loaded)
        return tree;
    yaml_tree_free(tree);
    return NULL;
}

struct yaml_tree *yaml_load(const char *path, struct error *error)
{
    AUTO_BUF struct buf content = {0};
    if (file_read(path, YAML_MAX_BYTES, &content, error))
        return yaml_parse(path, buf_text(&content), content.length, error);
    if (errno == EFBIG)
        fail_too_large(path, error);
    return NULL;
}

const struct yaml_node *yaml_root(const struct yaml_tree *tree)
{
    return tree->root;
}

void yaml_tree_free(struct yaml_tree *tree)
{
    if (!tree)
        return;
    for (size_t i = 0; i < tree->count; i++) {
        struct yaml_node *node = &tree->entries[i]->node;
        free((char *)node->text);
        free(node->items);
        free(node->keys);
        free(tree->entries[i]);
    }
    free(tree->entries);
    free(tree->file);
    free(tree);
}

void yaml_tree_cleanup(struct yaml_tree **tree)
{
    yaml_tree_free(*tree);
}
