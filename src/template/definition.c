/* Turns a file into a definition, by way of its YAML tree and its format's schema. */
#include "template/definition.h"

#include "base/file.h"
#include "base/text.h"
#include "template/format.h"
#include "template/project.h"

#include <errno.h>
#include <sys/stat.h>

static const struct schema *schema_of(const struct definition *definition)
{
    return definition->kind == DEFINITION_TOOL ? &format_tool : &format_template;
}

static enum definition_kind judge_kind(const struct yaml_node *root)
{
    long lead = 0;
    for (size_t i = 0; root && root->kind == YAML_MAP && i < root->count; i++)
        lead += schema_has_key(&format_template, root->keys[i]->text) -
                schema_has_key(&format_tool, root->keys[i]->text);
    const char *name = "tpl-";
    yaml_read_text(yaml_get(root, "name"), &name, NULL);
    return lead > 0 || (!lead && text_starts(name, "tpl-")) ? DEFINITION_TEMPLATE : DEFINITION_TOOL;
}

static struct definition *create(enum definition_kind kind, const char *file,
                                 struct yaml_tree *tree)
{
    struct definition *definition = mem_alloc(sizeof *definition);
    definition->kind = kind == DEFINITION_EITHER ? judge_kind(tree ? yaml_root(tree) : NULL) : kind;
    definition->file = mem_strdup(file);
    definition->tree = tree;
    definition->origin = ORIGIN_PROJECT;
    return definition;
}

struct definition *definition_parse(enum definition_kind kind, const char *file, const char *bytes,
                                    size_t length)
{
    AUTO_ERROR struct error error = {0};
    struct definition *definition = create(kind, file, yaml_parse(file, bytes, length, &error));
    definition->content = digest_of(bytes, length);
    if (!definition->tree) {
        diagnostics_add_error(&definition->diagnostics, file, &error);
        return definition;
    }
    const struct yaml_node *root = yaml_root(definition->tree);
    if (root->kind != YAML_MAP) {
        diagnostics_error(&definition->diagnostics, root, "Start with a line \"name: NAME\".",
                          "expected the keys of a %s", definition_kind_name(definition->kind));
        return definition;
    }
    schema_read(schema_of(definition), root, &definition->tpl, &definition->diagnostics);
    definition->name =
        definition->kind == DEFINITION_TOOL ? definition->tool.name : definition->tpl.name;
    return definition;
}

struct definition *definition_parse_part(const char *file, const struct buf *source,
                                         const char *key, const char *name)
{
    struct definition *definition =
        create(DEFINITION_TOOL, file, yaml_parse(file, buf_text(source), source->length, NULL));
    const struct yaml_node *part = yaml_get(yaml_root(definition->tree), key);
    definition->content = digest_of(buf_text(source), source->length);
    definition->tool.name = mem_strdup(name);
    schema_read(&format_tool, part, &definition->tool, &definition->diagnostics);
    mem_replace(&definition->tool.name, name);
    definition->name = definition->tool.name;
    return definition;
}

struct definition *definition_load(enum definition_kind kind, const char *path)
{
    AUTO_ERROR struct error error = {0};
    AUTO_BUF struct buf content = {0};
    struct stat status;
    /* A repository can hold a symlink to a device, which even opening may disturb. */
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        error_set(&error, NULL, "not a regular file");
    else if (file_read(path, YAML_MAX_BYTES, &content, &error) || errno == EFBIG)
        return definition_parse(kind, path, buf_text(&content), content.length);
    struct definition *definition = create(kind, path, NULL);
    diagnostics_add_error(&definition->diagnostics, path, &error);
    return definition;
}

void definition_free(struct definition *definition)
{
    if (!definition)
        return;
    schema_free(schema_of(definition), &definition->tpl);
    diagnostics_free(&definition->diagnostics);
    yaml_tree_free(definition->tree);
    free(definition->file);
    free(definition->root);
    strv_free(&definition->services);
    buf_free(&definition->attached.built);
    buf_free(&definition->attached.approved);
    EACH (request, definition->attached.requests.items, definition->attached.requests.count) {
        free(request->text);
        free(request->own_path);
    }
    free(definition->attached.requests.items);
    project_free(definition->attached.project);
    free(definition);
}

void definition_cleanup(struct definition **definition)
{
    definition_free(*definition);
}

const char *definition_kind_name(enum definition_kind kind)
{
    return kind == DEFINITION_TOOL ? "tool" : "template";
}

bool definition_is_url(const char *text)
{
    return strncasecmp(text, "http://", 7) == 0 || strncasecmp(text, "https://", 8) == 0;
}

bool definition_is_host_path(const char *source)
{
    return strspn(source, "/~.") || text_starts(source, "file:");
}

void definition_packages(const struct packages *packages, enum package_family family,
                         struct strv *names)
{
    const struct strv *lists[] = {&packages->any,
                                  family == FAMILY_APT ? &packages->apt : &packages->dnf};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (size_t j = 0; j < lists[i]->count; j++)
            if (!strv_contains(names, lists[i]->items[j]))
                strv_add(names, lists[i]->items[j]);
}

const struct pair *pairs_find(const struct pairs *pairs, const char *key)
{
    EACH (pair, pairs->items, pairs->count)
        if (text_equal(pair->key, key))
            return pair;
    return NULL;
}

void pairs_set(struct pairs *pairs, const struct yaml_node *node, const char *key,
               const char *value)
{
    struct pair *pair = (struct pair *)pairs_find(pairs, key);
    if (!pair)
        pair = &ARRAY_PUSH(pairs->items, pairs->count);
    pair->node = node;
    mem_replace(&pair->key, key);
    mem_replace(&pair->value, value);
}

void pairs_free(struct pairs *pairs)
{
    EACH (pair, pairs->items, pairs->count) {
        free(pair->key);
        free(pair->value);
    }
    free(pairs->items);
    *pairs = (struct pairs){0};
}
