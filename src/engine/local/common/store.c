#include "engine/local/common/store.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

/* A machine that lies on more than its image has version 2, which an older release refuses. */
enum { FORMAT = 1, LAYERED_FORMAT = 2, MAX_LAYERS = 128 };

static json_t *load_image(const char *store, const char *image, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/images/%s/image.json", store, image);
    return record_load(path, FORMAT, error);
}

bool store_save_image(const char *store, const char *image, const char *parent, int64_t size,
                      struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/images/%s/image.json", store, image);
    json_auto_t *record = json_pack("{ss? sI}", "parent", parent, "size", (json_int_t)size);
    return record_save(path, FORMAT, record, error);
}

int64_t store_image_size(const char *store, const char *image)
{
    json_auto_t *record = load_image(store, image, NULL);
    return record ? record_int(record, "size") : -1;
}

bool store_layers(const char *store, const char *image, struct strv *layers, struct error *error)
{
    json_auto_t *record = NULL;
    for (int depth = 0; image; depth++, image = record_text(record, "parent")) {
        if (depth == MAX_LAYERS)
            return error_set(error, "Base the template on one nearer the root.",
                             "the template has more than %d layers", MAX_LAYERS);
        strv_add(layers, image);
        json_decref(record);
        record = load_image(store, layers->items[layers->count - 1], error);
        if (!record)
            return false;
    }
    return true;
}

bool store_create_machine(struct saver *saver, const char *store, const char *id, const char *image,
                          struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/machines/%s", store, id);
    AUTO_FREE char *path = mem_printf("%s/machine.json", folder);
    json_auto_t *record = json_pack("{ss}", "image", image);
    return file_make_dirs(folder, 0700, error) && record_put(path, FORMAT, record, error) &&
           saver_flush(saver, path);
}

bool store_load_machine(const char *store, const char *id, struct machine_record *machine,
                        struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/machines/%s/machine.json", store, id);
    json_auto_t *record = record_load(path, LAYERED_FORMAT, error);
    *machine = machine_record_read(record);
    return record && (machine->image || error_set(error, NULL, "%s names no image", path));
}

bool store_save_machine(const char *id, const struct machine_record *machine, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    AUTO_FREE char *path = mem_printf("%s/machine.json", folder);
    json_auto_t *record = machine_record_write(machine);
    return file_make_dirs(folder, 0700, error) &&
           record_save(path, json_object_size(record) > 1 ? LAYERED_FORMAT : FORMAT, record, error);
}

char *store_machine_image(const char *store, const char *id, struct error *error)
{
    AUTO_STRUCT(machine_record) machine = {0};
    return store_load_machine(store, id, &machine, error) ? mem_strdup(machine.image) : NULL;
}

bool store_move_machine(const char *store, const char *id, const char *new_id, struct error *error)
{
    AUTO_FREE char *from = mem_printf("%s/machines/%s", store, id);
    AUTO_FREE char *to = mem_printf("%s/machines/%s", store, new_id);
    return rename(from, to) == 0 || error_errno(error, "cannot move %s", from);
}

bool store_replace_machine(const char *store, const char *id, const char *keep_as,
                           struct error *error)
{
    AUTO_FREE char *draft = mem_printf("%s" STORE_DRAFT, id);
    if (!store_move_machine(store, id, keep_as, error))
        return false;
    if (store_move_machine(store, draft, id, error))
        return true;
    store_move_machine(store, keep_as, id, NULL);
    return false;
}

void store_settle_drafts(const char *store)
{
    AUTO_FREE char *folder = mem_printf("%s/machines", store);
    AUTO_STRV struct strv ids = file_names(folder);
    EACH (draft, ids.items, ids.count) {
        if (!text_ends(*draft, STORE_DRAFT))
            continue;
        AUTO_FREE char *id = mem_strndup(*draft, strlen(*draft) - strlen(STORE_DRAFT));
        AUTO_FREE char *unowned = record_new_id();
        store_move_machine(store, *draft, strv_contains(&ids, id) ? unowned : id, NULL);
    }
}

/* Spares every branch a copy of the empty folders that the helper makes. */
static void drop_unused_storage(const char *id)
{
    AUTO_FREE char *storage = mem_printf("machines/%s/storage", id);
    AUTO_STRV struct strv names = file_names(storage);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", storage, *name);
        rmdir(path);
    }
    rmdir(storage);
}

bool store_move_to_image(const char *id, const char *image, struct error *error)
{
    static const char *const parts[][2] = {
        {"upper", "root"}, {"storage", "storage"}, {"mounts", "mounts"}};
    drop_unused_storage(id);
    for (size_t i = 0; i < COUNT(parts); i++) {
        AUTO_FREE char *from = mem_printf("machines/%s/%s", id, parts[i][0]);
        AUTO_FREE char *to = mem_printf("images/%s/%s", image, parts[i][1]);
        if (rename(from, to) < 0 && (errno != ENOENT || (!i && !file_exists(to))))
            return error_errno(error, "cannot move %s", from);
    }
    return true;
}

static void add_unlisted(const char *store, const char *kind, const struct strv *kept,
                         struct strv *unused)
{
    AUTO_FREE char *folder = mem_printf("%s/%s", store, kind);
    AUTO_STRV struct strv ids = file_names(folder);
    EACH (id, ids.items, ids.count)
        if (!strv_contains(kept, *id))
            strv_printf(unused, "%s/%s", kind, *id);
}

/* A record that exists and cannot be read may name a parent, so then every image is kept. */
static bool add_needed(const char *store, const char *image, struct strv *needed)
{
    if (store_layers(store, image, needed, NULL))
        return true;
    AUTO_FREE char *path =
        mem_printf("%s/images/%s/image.json", store, needed->items[needed->count - 1]);
    return !file_exists(path);
}

void store_find_unused(const char *store, const struct strv *machines, const struct strv *images,
                       struct strv *unused)
{
    add_unlisted(store, "machines", machines, unused);
    AUTO_STRV struct strv needed = {0};
    bool certain = images;
    for (size_t i = 0; certain && i < images->count; i++)
        certain = add_needed(store, images->items[i], &needed);
    for (size_t i = 0; certain && i < machines->count; i++) {
        AUTO_FREE char *path = mem_printf("%s/machines/%s/machine.json", store, machines->items[i]);
        AUTO_FREE char *image = store_machine_image(store, machines->items[i], NULL);
        certain = image ? add_needed(store, image, &needed) : !file_exists(path);
    }
    if (certain)
        add_unlisted(store, "images", &needed, unused);
}
