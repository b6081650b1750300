#include "engine/local/layers/layer.h"

#include "base/file.h"
#include "base/record.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

enum { FORMAT = 1 };

static int lock_folder(const char *folder, int how, struct error *error)
{
    AUTO_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd >= 0 && flock(fd, how) == 0)
        return file_take(&fd);
    error_errno(error, "cannot lock %s", folder);
    return -1;
}

int layer_lock_store(bool exclusive, struct error *error)
{
    return lock_folder("machines", exclusive ? LOCK_EX : LOCK_SH, error);
}

int layer_hold(const char *folder, struct error *error)
{
    return lock_folder(folder, LOCK_SH, error);
}

int layer_new(char **id, struct error *error)
{
    *id = record_new_id();
    AUTO_FREE char *folder = mem_printf("layers/%s", *id);
    return file_make_dirs(folder, 0700, error) ? layer_hold(folder, error) : -1;
}

bool layer_is_held(const char *id)
{
    AUTO_FREE char *folder = mem_printf("layers/%s", id);
    AUTO_FD int fd = lock_folder(folder, LOCK_EX | LOCK_NB, NULL);
    return fd < 0;
}

bool layer_load(const char *id, struct layer *layer, struct error *error)
{
    AUTO_FREE char *path = mem_printf("layers/%s/layer.json", id);
    json_auto_t *record = record_load(path, FORMAT, error);
    *layer = layer_read(record);
    return record;
}

bool layer_save(const char *id, const struct layer *layer, struct error *error)
{
    AUTO_FREE char *path = mem_printf("layers/%s/layer.json", id);
    json_auto_t *record = layer_write(layer);
    return record_save(path, FORMAT, record, error);
}

bool layer_chain(const char *id, struct strv *folders, struct error *error)
{
    AUTO_FREE char *next = mem_strdup(id);
    for (int depth = 0; next; depth++) {
        AUTO_STRUCT(layer) layer = {0};
        if (depth > LAYER_MAX_DEPTH)
            return error_set(error, NULL, "the layer %s is damaged: it has too many parents", id);
        if (!layer_load(next, &layer, error))
            return false;
        strv_printf(folders, "layers/%s", next);
        mem_replace(&next, layer.parent);
    }
    return true;
}

bool layer_stack(const struct machine_record *machine, struct strv *folders, struct error *error)
{
    AUTO_STRV struct strv images = {0};
    if (machine->beneath)
        strv_printf(folders, "machines/%s", machine->beneath);
    if (!layer_chain(machine->layer, folders, error) ||
        !store_layers(".", machine->image, &images, error))
        return false;
    EACH (image, images.items, images.count)
        strv_printf(folders, "images/%s", *image);
    return true;
}
