#include "engine/local/layers/tidy.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/layers/graph.h"
#include "engine/local/layers/index.h"
#include "engine/local/layers/merge.h"
#include "engine/local/layers/size.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum { EASY_DEPTH = 6, SHORTEST_RUN = 4, LEAST_WEIGHT = 64 << 10, EASY_BYTES = 4 << 20 };
enum { SPARE_ROOM = 64 << 20 };

/*
 * No layer may outweigh the rest of its run, so a file's layer at least doubles each time that it
 * is copied. And the more a merge would copy, the deeper the stack must be first.
 */
struct tidy_run tidy_choose_run(const int64_t *sizes, size_t depth)
{
    struct tidy_run best = {0};
    for (size_t first = 0; depth > EASY_DEPTH && first < depth; first++) {
        int64_t total = 0, largest = 0;
        for (size_t count = 1; first + count <= depth; count++) {
            int64_t weight = MAX(sizes[first + count - 1], LEAST_WEIGHT);
            total += weight;
            largest = MAX(largest, weight);
            if (count >= SHORTEST_RUN && count > best.count && 2 * largest <= total &&
                total >> (depth - EASY_DEPTH) <= EASY_BYTES)
                best = (struct tidy_run){first, count};
        }
    }
    return best;
}

/* An index is worth its layers only while a checkpoint or a copy shares one of them. */
static bool is_shared(const struct graph_layer *captured, const struct graph_layer *base)
{
    for (const struct graph_layer *layer = captured; layer; layer = layer->parent) {
        for (const struct graph_layer *under = base; under; under = under->parent)
            if (under == layer)
                return false;
        if (layer->needed)
            return true;
    }
    return false;
}

static bool find_needed(struct graph *graph, struct error *error)
{
    EACH (machine, graph->machines, graph->machine_count)
        graph_need_bases(machine);
    EACH (machine, graph->machines, graph->machine_count) {
        for (size_t marks = 0; marks < COUNT(machine->captured); marks++) {
            if (is_shared(machine->captured[marks], machine->bases[marks]))
                continue;
            machine->captured[marks] = NULL;
            if (!index_drop(machine->id, marks, error))
                return false;
        }
    }
    EACH (machine, graph->machines, graph->machine_count)
        EACH (captured, machine->captured, COUNT(machine->captured))
            graph_need(*captured);
    return true;
}

/* Once it has no record, nothing can come to need it. */
static bool plan(struct graph *graph, struct strv *unused, struct error *error)
{
    AUTO_FD int lock = layer_lock_store(true, error);
    if (lock < 0 || !graph_load(graph, error) || !find_needed(graph, error))
        return false;
    EACH (layer, graph->layers, graph->layer_count) {
        AUTO_FREE char *record = mem_printf("layers/%s/layer.json", layer->id);
        if (layer->named)
            continue;
        layer->held = layer_is_held(layer->id);
        if (!layer->needed && !layer->held && file_remove_tree(record, NULL))
            strv_printf(unused, "layers/%s", layer->id);
    }
    return true;
}

static bool prune(struct graph_layer *layer, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("layers/%s", layer->id);
    struct layer *record = &layer->record;
    for (const struct graph_layer *top = layer;
         !layer->held && !top->named && top->child_count == 1;) {
        top = top->child;
        AUTO_FREE char *upper = mem_printf("layers/%s", top->id);
        if (strv_contains(&record->pruned_by, top->id))
            continue;
        if (!merge_prune(folder, upper, error))
            return false;
        strv_add(&record->pruned_by, top->id);
        record->size.known = false;
    }
    if (!record->size.known) {
        record->size = (struct maybe_int)KNOWN(size_of_tree(folder));
        layer_save(layer->id, record, NULL); /* on a full disk, that is done again next time */
    }
    return true;
}

static bool sweep(struct graph *graph, struct error *error)
{
    AUTO_STRV struct strv unused = {0};
    bool ok = plan(graph, &unused, error);
    EACH (folder, unused.items, unused.count)
        ok = ok && file_remove_tree(*folder, error);
    EACH (layer, graph->layers, graph->layer_count)
        ok = ok && (!layer->needed || prune(layer, error));
    return ok;
}

static bool has_room(int64_t bytes)
{
    struct statvfs disk;
    return statvfs(".", &disk) == 0 &&
           (int64_t)(disk.f_bavail * disk.f_frsize) > (2 * bytes) + SPARE_ROOM;
}

/* A mounted overlay does not mind that its layer is renamed, and goes on holding it. */
static bool take_place(int draft, const char *draft_id, const char *id, struct error *error)
{
    AUTO_FREE char *from = mem_printf("layers/%s", draft_id);
    AUTO_FREE char *to = mem_printf("layers/%s", id);
    if (syncfs(draft) < 0)
        return error_errno(error, "cannot write %s", from);
    AUTO_FD int lock = layer_lock_store(true, error);
    if (lock < 0 || renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_EXCHANGE) < 0)
        return lock >= 0 && error_errno(error, "cannot replace %s", to);
    file_sync_folder_of(to);
    return true;
}

static bool merge_run(const char *machine_id, const struct graph_layer *top, size_t count,
                      struct error *error)
{
    AUTO_STRUCT(machine_record) rest = {0};
    AUTO_STRV struct strv folders = {0};
    AUTO_STRV struct strv below = {0};
    AUTO_FREE char *draft_id = NULL;
    const char *top_id = top->id;
    const struct graph_layer *layer = top;
    for (size_t i = 0; i < count; i++, layer = layer->parent)
        strv_printf(&folders, "layers/%s", layer->id);
    if (!store_load_machine(".", machine_id, &rest, error))
        return false;
    mem_replace(&rest.layer, layer ? layer->id : NULL);
    mem_replace(&rest.beneath, NULL);
    AUTO_FD int draft = layer_stack(&rest, &below, error) ? layer_new(&draft_id, error) : -1;
    AUTO_FREE char *to = mem_printf("layers/%s", text_or(draft_id, ""));
    return draft >= 0 &&
           merge_layers(strv_list(&folders), strv_list(&below), LIST("root", "mounts", "storage"),
                        to, error) &&
           layer_save(draft_id, &(struct layer){rest.layer, KNOWN(size_of_tree(to))}, error) &&
           take_place(draft, draft_id, top_id, error);
}

/* True if it has merged. A failure is no reason to leave the other stacks as they are. */
static bool shorten(const char *machine_id, const struct graph_layer *top, struct error *error)
{
    int64_t sizes[LAYER_MAX_DEPTH + 1], total = 0;
    size_t depth = 0;
    for (const struct graph_layer *layer = top; layer; layer = layer->parent)
        sizes[depth++] = layer->record.size.value;
    struct tidy_run run = tidy_choose_run(sizes, depth);
    for (size_t i = 0; i < run.first + run.count; i++) {
        top = i < run.first ? top->parent : top;
        total += i < run.first ? 0 : sizes[i];
    }
    return run.count && has_room(total) && merge_run(machine_id, top, run.count, error);
}

/* A checkpoint, whose id has a full stop, is not mounted; and its stack was once one of these. */
static bool shorten_one(const struct graph *graph, struct error *error)
{
    EACH (machine, graph->machines, graph->machine_count)
        for (size_t marks = 0; !strchr(machine->id, '.') && marks < COUNT(machine->bases); marks++)
            if (shorten(machine->id, machine->bases[marks], error) ||
                shorten(machine->id, machine->captured[marks], error))
                return true;
    return false;
}

bool tidy_layers(bool merge, struct error *error)
{
    AUTO_FD int turn = open("layers", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    AUTO_STRUCT(graph) graph = {0};
    AUTO_ERROR struct error unmerged = {0};
    if (turn < 0)
        return true;
    if (flock(turn, LOCK_EX) < 0)
        return error_errno(error, "cannot lock the layers");
    bool ok;
    do
        ok = sweep(&graph, error);
    while (ok && merge && shorten_one(&graph, &unmerged));
    /* One more sweep takes away the draft that a failed merge has left. */
    return ok && (!unmerged.message || (sweep(&graph, error) && error_copy(error, &unmerged)));
}
