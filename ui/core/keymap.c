/*
 * Reads a keymap's bindings. A file is read before the one that it extends, and the first binding
 * of a key counts. So a user's own keys both win and come first in hints.
 */
#include "ui/core/keymap.h"

#include "base/layers.h"
#include "base/nearest.h"
#include "base/text.h"
#include "term/script.h"

/* The strings and nodes belong to the layers. */
struct binding {
    const char *context;
    struct key key;
    const char *action; /* NULL for `none` */
    const struct yaml_node *name;
};

struct keymap {
    struct layers layers;
    struct binding *bindings;
    size_t count;
};

static struct binding *find(const struct keymap *keymap, const char *context, struct key key)
{
    EACH (binding, keymap->bindings, keymap->count)
        if (key_equal(binding->key, key) && text_equal(binding->context, context))
            return binding;
    return NULL;
}

static bool unknown_key(const struct yaml_node *name, struct error *error)
{
    AUTO_STRV struct strv guesses = {0};
    key_guesses(name->text, &guesses);
    AUTO_FREE char *hint = nearest_hint(name->text, strv_list(&guesses));
    return yaml_error(name, error, "Name one key, like x, Enter, F5, Ctrl+b or Shift+PgUp.",
                      "unknown key \"%s\"%s", name->text, hint);
}

static bool read_binding(struct keymap *keymap, const char *context, const struct strv *actions,
                         const struct yaml_node *name, const struct yaml_node *value,
                         struct error *error)
{
    struct binding binding = {.context = context, .name = name};
    if (!key_parse(name->text, &binding.key))
        return unknown_key(name, error);
    if (!yaml_read_text(value, &binding.action, error))
        return false;
    if (!binding.action)
        return yaml_error(name, error, "Name an action, or write none to unbind the key.",
                          "\"%s\" has no action", name->text);
    if (!strv_contains(actions, binding.action)) {
        AUTO_FREE char *what = mem_printf("%s action", context);
        return layers_unknown(value, what, binding.action, actions, error);
    }
    if (text_equal(binding.action, "none"))
        binding.action = NULL;

    const struct binding *first = find(keymap, context, binding.key);
    if (!first)
        ARRAY_PUSH(keymap->bindings, keymap->count) = binding;
    else if (text_equal(first->name->file, name->file))
        return yaml_error(name, error, "Keep one of the two.",
                          "\"%s\" is the same key as \"%s\" on line %d", name->text,
                          first->name->text, first->name->line);
    return true;
}

static bool read_context(struct keymap *keymap, const char *context, const struct yaml_node *map,
                         keymap_names_fn *known, struct error *error)
{
    AUTO_STRV struct strv actions = {0};
    known(context, &actions);
    strv_add(&actions, "none");
    bool read = yaml_expect(map, YAML_MAP, error);
    for (size_t i = 0; read && i < map->count; i++)
        read = read_binding(keymap, context, &actions, map->keys[i], map->items[i], error);
    return read;
}

struct keymap *keymap_load(const char *config_dir, const char *name, keymap_names_fn *known,
                           struct error *error)
{
    AUTO_STRV struct strv contexts = {0};
    known(NULL, &contexts);
    struct keymap *keymap = mem_alloc(sizeof *keymap);
    bool read =
        layers_load(&keymap->layers, config_dir, "keymap", name, strv_list(&contexts), error);
    for (size_t i = 0; read && i < keymap->layers.count; i++) {
        const struct yaml_node *root = yaml_root(keymap->layers.items[i].tree);
        for (size_t j = 0; read && j < root->count; j++)
            if (strv_contains(&contexts, root->keys[j]->text))
                read = read_context(keymap, root->keys[j]->text, root->items[j], known, error);
    }
    if (read)
        return keymap;
    keymap_free(keymap);
    return NULL;
}

void keymap_free(struct keymap *keymap)
{
    if (!keymap)
        return;
    layers_free(&keymap->layers);
    free(keymap->bindings);
    free(keymap);
}

void keymap_names(const char *config_dir, struct strv *names)
{
    layers_names(config_dir, "keymap", names);
}

static bool is_bound(const struct keymap *keymap, struct key key)
{
    EACH (binding, keymap->bindings, keymap->count)
        if (key_equal(binding->key, key))
            return true;
    return false;
}

const char *keymap_action(const struct keymap *keymap, const char *context, struct key key)
{
    const struct binding *binding =
        find(keymap, context, is_bound(keymap, key) ? key : script_latin_key(key));
    return binding ? binding->action : NULL;
}

bool keymap_key(const struct keymap *keymap, const char *context, const char *action, size_t nth,
                struct key *key)
{
    EACH (binding, keymap->bindings, keymap->count) {
        if (text_equal(binding->action, action) && text_equal(binding->context, context) &&
            nth-- == 0) {
            *key = binding->key;
            return true;
        }
    }
    return false;
}
