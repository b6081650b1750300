#include "engine/local/layers/size.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/text.h"
#include "engine/local/layers/graph.h"
#include "engine/local/layers/overlay.h"

#include <dirent.h>
#include <fcntl.h>

enum { MAX_DEPTH = 200 };

/* Each of a file's names counts for its share. */
static int64_t disk_of(const struct stat *status)
{
    return status->st_blocks * 512 /
           (S_ISDIR(status->st_mode) ? 1 : (int64_t)MAX(status->st_nlink, 1));
}

static int64_t add_up(int parent, const char *name, int depth, bool *too_deep)
{
    struct stat status;
    if (fstatat(parent, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    int64_t size = disk_of(&status);
    *too_deep |= depth == MAX_DEPTH;
    int fd = S_ISDIR(status.st_mode) && depth < MAX_DEPTH ? node_open_folder(parent, name) : -1;
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder)
        return size;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (!text_equal(entry->d_name, ".") && !text_equal(entry->d_name, ".."))
            size += add_up(fd, entry->d_name, depth + 1, too_deep);
    closedir(folder);
    return size;
}

/* du reaches any depth, but would cost a process for each machine. */
int64_t size_of_tree(const char *folder)
{
    bool too_deep = false;
    int64_t size = add_up(AT_FDCWD, folder, 0, &too_deep);
    if (!too_deep)
        return size;
    AUTO_STRUCT(proc_result) result = {0};
    proc_run(&(struct proc_spec){LIST("du", "--summarize", "--block-size=1", folder)}, &result);
    int64_t whole = strtoll(buf_text(&result.out), NULL, 10);
    return MAX(size, whole);
}

/* What shows through `own`, the machine's part of a folder, from the layers under it. */
static int64_t add_up_shown(const struct overlay *own, const struct overlay *layers, int depth)
{
    AUTO_STRV struct strv names = {0};
    if (!own->opaque && depth < MAX_DEPTH)
        overlay_list(layers, NULL, &names);
    int64_t size = 0;
    EACH (name, names.items, names.count) {
        AUTO_STRUCT(overlay_entry) above = overlay_find(own, *name);
        AUTO_STRUCT(overlay_entry) entry = overlay_find(layers, *name);
        if (entry.exists && above.holder.fd < 0)
            size += disk_of(&entry.status);
        size += add_up_shown(&above.inside, &entry.inside, depth + 1);
    }
    return size;
}

int64_t size_of_changes(const char *id)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    AUTO_FREE char *index = mem_printf("%s/index", folder);
    AUTO_STRUCT(machine_record) machine = {0};
    AUTO_STRV struct strv chain = {0};
    int64_t size = size_of_tree(folder) - size_of_tree(index);
    if (!store_load_machine(".", id, &machine, NULL) || !layer_chain(machine.layer, &chain, NULL))
        return MAX(size, 0);
    EACH_OF (part, "root", "mounts") {
        AUTO_STRUCT(overlay) own = {MARKS_OVERLAY, &(int){0}};
        AUTO_STRUCT(overlay) layers = {MARKS_OVERLAY, own.fault};
        overlay_add(&own, LIST(folder), *part);
        overlay_add(&layers, strv_list(&chain), *part);
        size += add_up_shown(&own, &layers, 0);
    }
    return MAX(size, 0);
}

static int64_t size_of_needed(const struct graph *graph, const bool *passed_over)
{
    int64_t size = 0;
    for (size_t i = 0; i < graph->layer_count; i++) {
        const struct graph_layer *layer = &graph->layers[i];
        AUTO_FREE char *folder = mem_printf("layers/%s", layer->id);
        if (layer->needed && !passed_over[i])
            size += layer->record.size.known ? layer->record.size.value : size_of_tree(folder);
    }
    return size;
}

bool size_of_machines(const struct strv *ids, bool alone, int64_t *size, struct error *error)
{
    AUTO_STRUCT(graph) graph = {0};
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !graph_load(&graph, error))
        return false;
    file_close(&lock);
    EACH (machine, graph.machines, graph.machine_count)
        if (alone && !strv_contains(ids, machine->id))
            graph_need_bases(machine);
    AUTO_FREE bool *others_need = mem_alloc(graph.layer_count + 1);
    for (size_t i = 0; i < graph.layer_count; i++)
        others_need[i] = graph.layers[i].needed;
    EACH (machine, graph.machines, graph.machine_count)
        if (strv_contains(ids, machine->id))
            graph_need_bases(machine);
    *size = size_of_needed(&graph, others_need);
    EACH (id, ids->items, ids->count) {
        AUTO_FREE char *folder = mem_printf("machines/%s", *id);
        *size += size_of_tree(folder);
    }
    return true;
}
