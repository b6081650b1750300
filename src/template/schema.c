/* Reads, frees and describes records by their schemas. */
#include "template/schema.h"

#include "base/nearest.h"
#include "base/text.h"
#include "template/support.h"

#include <limits.h>

/* Any ARRAY_OF(), whatever its items are. */
struct __attribute__((may_alias)) array {
    char *items;
    size_t count;
};

bool schema_has_key(const struct schema *schema, const char *key)
{
    for (const struct schema_field *field = schema->fields; field->key; field++)
        if (!(field->flags & FIELD_HIDDEN) && text_equal(field->key, key))
            return true;
    return false;
}

bool schema_given(const struct yaml_node *node, const char *key)
{
    return !yaml_is_absent(yaml_get(node, key));
}

static bool has_control(const char *text)
{
    AUTO_FREE char *safe = text_safe(text, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
    return !text_equal(safe, text);
}

/* Leaves *text alone for a value that is absent, or that is blank and not verbatim. */
static bool read_text(const struct schema_field *field, const struct yaml_node *node, char **text,
                      struct error *error)
{
    const char *raw = NULL;
    bool verbatim = field->flags & FIELD_VERBATIM;
    if (!yaml_read_text(node, &raw, error))
        return false;
    if (!raw || (!verbatim && !raw[strspn(raw, " \t\n")]))
        return true;
    AUTO_FREE char *value = mem_strdup(raw);
    const char *wanted = !verbatim && has_control(raw) ? "text without control characters"
                         : field->tidy                 ? field->tidy(&value)
                                                       : NULL;
    if (wanted)
        return yaml_error(node, error, NULL, "\"%.80s\" is not %s", raw, wanted);
    mem_replace(text, value);
    return true;
}

/* Where a list is expected, a single value counts as a list of one. */
static size_t item_count(const struct yaml_node *node)
{
    return node->kind == YAML_LIST ? node->count : 1;
}

static const struct yaml_node *item_at(const struct yaml_node *node, size_t index)
{
    return node->kind == YAML_LIST ? node->items[index] : node;
}

static bool read_texts(const struct schema_field *field, const struct yaml_node *node,
                       struct strv *texts, struct error *error)
{
    for (size_t i = 0; i < item_count(node); i++) {
        AUTO_FREE char *text = NULL;
        if (!read_text(field, item_at(node, i), &text, error))
            return false;
        if (text)
            strv_add(texts, text);
    }
    return true;
}

static bool read_pairs(const struct schema_field *field, const struct yaml_node *node,
                       struct pairs *pairs, struct error *error)
{
    /* A field with a choice takes a lone value, and keeps it under that key. */
    bool lone = field->choices && node->kind == YAML_SCALAR;
    if (!lone && !yaml_expect(node, YAML_MAP, error))
        return false;
    for (size_t i = 0; i < (lone ? 1 : node->count); i++) {
        struct pair pair = {.node = lone ? node : node->items[i]};
        if (!read_text(field, pair.node, &pair.value, error))
            return false;
        if (pair.value) {
            pair.key = mem_strdup(lone ? field->choices[0] : node->keys[i]->text);
            ARRAY_PUSH(pairs->items, pairs->count) = pair;
        }
    }
    return true;
}

static bool read_size(const struct yaml_node *node, uint64_t *size, struct error *error)
{
    return (node->text && text_parse_size(node->text, size) && *size >= 1 << 20) ||
           yaml_error(node, error, NULL, "expected a size of 1M or more, such as 512M or 8G");
}

static bool read_thousandths(const struct yaml_node *node, long *value, struct error *error)
{
    char *end = NULL;
    double number = node->text ? strtod(node->text, &end) : 0;
    if (!end || *end || !(number >= 0.01 && number <= INT_MAX))
        return yaml_error(node, error, NULL, "expected a number of 0.01 or more, such as 2 or 0.5");
    *value = (long)(number * 1000 + 0.5);
    return true;
}

static void *push(struct array *array, size_t size)
{
    array->items = mem_grow(array->items, array->count, size);
    return array->items + size * array->count++;
}

static void read_records(const struct schema_field *field, const struct yaml_node *node,
                         struct array *array, struct diagnostics *found)
{
    const struct schema *schema = field->schema;
    bool named = field->kind == FIELD_NAMED;
    for (size_t i = 0; i < (named ? node->count : item_count(node)); i++) {
        const struct yaml_node *item = named ? node->items[i] : item_at(node, i);
        if (!named && yaml_is_absent(item))
            continue;
        void *record = push(array, schema->size);
        if (named)
            schema_read_field(&schema->fields[0], node->keys[i], record, found);
        schema_read(schema, item, record, found);
    }
}

static bool read_member(const struct schema_field *field, const struct yaml_node *node,
                        void *member, struct diagnostics *found, struct error *error)
{
    if (node->count > SCHEMA_MAX_ITEMS)
        return yaml_error(node, error, NULL, "more than %d entries", SCHEMA_MAX_ITEMS);
    switch (field->kind) {
    case FIELD_TEXT:
        return read_text(field, node, member, error);
    case FIELD_BOOL:
        return yaml_read_bool(node, member, error);
    case FIELD_NUMBER:
        return yaml_read_int(node, field->flags & FIELD_POSITIVE ? 1 : INT_MIN, INT_MAX, member,
                             error);
    case FIELD_THOUSANDTHS:
        return read_thousandths(node, member, error);
    case FIELD_SIZE:
        return read_size(node, member, error);
    case FIELD_CHOICE:
        return yaml_read_choice(node, field->choices, member, error);
    case FIELD_TEXTS:
        return read_texts(field, node, member, error);
    case FIELD_PAIRS:
        return read_pairs(field, node, member, error);
    case FIELD_RECORD:
        schema_read(field->schema, node, member, found);
        return true;
    case FIELD_NAMED:
    case FIELD_LIST:
        if (field->kind == FIELD_NAMED && !yaml_expect(node, YAML_MAP, error))
            return false;
        read_records(field, node, member, found);
        return true;
    }
    return true;
}

void schema_read_field(const struct schema_field *field, const struct yaml_node *node, void *record,
                       struct diagnostics *found)
{
    AUTO_ERROR struct error error = {0};
    if (!yaml_is_absent(node) &&
        !read_member(field, node, (char *)record + field->offset, found, &error))
        diagnostics_add_error(found, node->file, &error);
}

static void warn_unknown(const struct schema *schema, const struct yaml_node *key,
                         struct diagnostics *found)
{
    AUTO_STRV struct strv known = {0};
    for (const struct schema_field *field = schema->fields; field->key; field++)
        if (!(field->flags & FIELD_HIDDEN))
            strv_add(&known, field->key);
    AUTO_FREE char *hint = nearest_hint(key->text, strv_list(&known));
    diagnostics_warn(found, key, NULL, "unknown key \"%.80s\" is ignored%s", key->text, hint);
}

static bool is_missing(const struct schema_field *field, const struct yaml_node *node,
                       const void *record)
{
    const void *member = (const char *)record + field->offset;
    if (field->kind == FIELD_TEXT)
        return !*(char *const *)member;
    if (field->kind == FIELD_TEXTS)
        return !((const struct strv *)member)->count;
    return !schema_given(node, field->key);
}

static void read_keys(const struct schema *schema, const struct yaml_node *node, void *record,
                      struct diagnostics *found)
{
    AUTO_ERROR struct error error = {0};
    if (!yaml_expect(node, YAML_MAP, &error)) {
        diagnostics_add_error(found, node->file, &error);
        return;
    }
    for (size_t i = 0; i < node->count; i++) {
        if (schema_has_key(schema, node->keys[i]->text))
            support_check_key(schema, node->keys[i], node->items[i], found);
        else
            warn_unknown(schema, node->keys[i], found);
    }
    for (const struct schema_field *field = schema->fields; field->key; field++) {
        size_t errors = found->errors;
        if (!(field->flags & FIELD_HIDDEN))
            schema_read_field(field, yaml_get(node, field->key), record, found);
        if (field->flags & FIELD_REQUIRED && errors == found->errors &&
            is_missing(field, node, record))
            diagnostics_error(found, node, NULL, "\"%s\" is missing or empty", field->key);
    }
}

void schema_read(const struct schema *schema, const struct yaml_node *node, void *record,
                 struct diagnostics *found)
{
    size_t errors = found->errors;
    *(const struct yaml_node **)record = node;
    if (!schema->read_short || !schema->read_short(record, node, found))
        read_keys(schema, node, record, found);
    if (schema->finish && errors == found->errors)
        schema->finish(record, found);
}

void schema_free(const struct schema *schema, void *record)
{
    for (const struct schema_field *field = schema->fields; field->key; field++) {
        void *member = (char *)record + field->offset;
        if (field->kind == FIELD_TEXT) {
            free(*(char **)member);
        } else if (field->kind == FIELD_TEXTS) {
            strv_free(member);
        } else if (field->kind == FIELD_PAIRS) {
            pairs_free(member);
        } else if (field->kind == FIELD_RECORD) {
            schema_free(field->schema, member);
        } else if (field->kind == FIELD_LIST || field->kind == FIELD_NAMED) {
            struct array *array = member;
            for (size_t i = 0; i < array->count; i++)
                schema_free(field->schema, array->items + i * field->schema->size);
            free(array->items);
        }
    }
}

static void describe_set(struct strv *texts, struct buf *out)
{
    strv_sort(texts, 0);
    for (size_t i = 0; i < texts->count; i++)
        if (!i || !text_equal(texts->items[i - 1], texts->items[i]))
            digest_add_text(out, texts->items[i]);
}

/* Appends nothing for a default, so that a key added to a format leaves old builds up to date. */
static void describe_member(const struct schema_field *field, const void *member, struct buf *out)
{
    AUTO_STRV struct strv set = {0};
    const struct strv *texts = member;
    const struct pairs *pairs = member;
    const struct array *array = member;
    switch (field->kind) {
    case FIELD_TEXT:
        if (*(char *const *)member)
            digest_add_text(out, *(char *const *)member);
        break;
    case FIELD_BOOL:
        buf_add_text(out, *(const bool *)member ? "true" : "");
        break;
    case FIELD_NUMBER:
    case FIELD_THOUSANDTHS:
        if (*(const long *)member)
            buf_printf(out, "%ld", *(const long *)member);
        break;
    case FIELD_SIZE:
        if (*(const uint64_t *)member)
            buf_printf(out, "%ju", (uintmax_t)(*(const uint64_t *)member));
        break;
    case FIELD_CHOICE:
        buf_add_text(out, *(const int *)member ? field->choices[*(const int *)member] : "");
        break;
    case FIELD_TEXTS:
        EACH (text, texts->items, texts->count) {
            if (field->flags & FIELD_UNORDERED)
                strv_add(&set, *text);
            else
                digest_add_text(out, *text);
        }
        break;
    case FIELD_PAIRS:
        EACH (pair, pairs->items, pairs->count)
            strv_printf(&set, "%zu:%s%s", strlen(pair->key), pair->key, pair->value);
        break;
    case FIELD_RECORD:
        schema_describe(field->schema, member, out);
        break;
    case FIELD_LIST:
    case FIELD_NAMED:
        for (size_t i = 0; i < array->count; i++) {
            schema_describe(field->schema, array->items + i * field->schema->size, out);
            buf_add_char(out, ';');
        }
        break;
    }
    describe_set(&set, out);
}

void schema_describe(const struct schema *schema, const void *record, struct buf *out)
{
    for (const struct schema_field *field = schema->fields; field->key; field++) {
        AUTO_BUF struct buf value = {0};
        if (!(field->flags & FIELD_UNBUILT))
            describe_member(field, (const char *)record + field->offset, &value);
        if (value.length) {
            digest_add_text(out, field->key);
            digest_add_text(out, value.data);
        }
    }
}
