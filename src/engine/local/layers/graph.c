#include "engine/local/layers/graph.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/layers/index.h"

#include <errno.h>

enum { MOST_TRIES = 20 };

static int by_id(const void *a, const void *b)
{
    return strcmp(((const struct graph_layer *)a)->id, ((const struct graph_layer *)b)->id);
}

/* NULL unless it and all of its ancestors are whole. */
static struct graph_layer *find(const struct graph *graph, const char *id, bool with_ancestors)
{
    struct graph_layer *found = id && graph->layer_count
                                    ? bsearch(&(struct graph_layer){(char *)id}, graph->layers,
                                              graph->layer_count, sizeof *found, by_id)
                                    : NULL;
    int depth = 0;
    for (const struct graph_layer *each = found; with_ancestors && each; each = each->parent)
        if (!each->whole || (each->record.parent && !each->parent) || depth++ > LAYER_MAX_DEPTH)
            return NULL;
    return found;
}

static bool load_layers(struct graph *graph, struct error *error)
{
    AUTO_STRV struct strv ids = {0};
    if (!file_list("layers", &ids) && errno != ENOENT)
        return error_errno(error, "cannot list the layers");
    strv_sort(&ids, 0);
    EACH (id, ids.items, ids.count) {
        struct graph_layer *layer = &ARRAY_PUSH(graph->layers, graph->layer_count);
        layer->id = mem_strdup(*id);
        layer->whole = layer_load(*id, &layer->record, NULL);
    }
    EACH (layer, graph->layers, graph->layer_count)
        layer->parent = find(graph, layer->record.parent, false);
    return true;
}

/* A folder without a record is one that is being made or removed. */
static bool load_machine(struct graph *graph, const char *id, struct error *error)
{
    AUTO_FREE char *path = mem_printf("machines/%s/machine.json", id);
    AUTO_FREE char *storage = mem_printf("machines/%s/storage", id);
    AUTO_STRUCT(machine_record) record = {0};
    if (!file_exists(path))
        return true;
    if (!store_load_machine(".", id, &record, error))
        return false;
    struct graph_machine *machine = &ARRAY_PUSH(graph->machines, graph->machine_count);
    machine->id = mem_strdup(id);
    const char *bases[] = {[MARKS_OVERLAY] = record.layer,
                           [MARKS_STORAGE] = file_exists(storage) ? NULL : record.storage};
    for (size_t marks = 0; marks < COUNT(bases); marks++) {
        AUTO_FREE char *captured = index_load(id, marks, NULL);
        machine->captured[marks] = find(graph, captured, true);
        machine->bases[marks] = find(graph, bases[marks], true);
        if (bases[marks] && !machine->bases[marks])
            return error_set(error, NULL, "a layer under machine %s is missing or damaged", id);
    }
    return true;
}

static bool list_machines(struct strv *ids, struct error *error)
{
    return file_list("machines", ids) || error_errno(error, "cannot list the machines");
}

/* The server renames and removes machines without the lock, so they are listed twice. */
bool graph_load(struct graph *graph, struct error *error)
{
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        AUTO_STRV struct strv before = {0};
        AUTO_STRV struct strv after = {0};
        graph_free(graph);
        error_clear(error);
        bool ok = load_layers(graph, error) && list_machines(&before, error);
        EACH (id, before.items, before.count)
            ok = ok && load_machine(graph, *id, error);
        ok = ok && list_machines(&after, error) && before.count == after.count;
        for (size_t i = 0; ok && i < before.count; i++)
            ok = text_equal(before.items[i], after.items[i]);
        if (ok)
            return true;
    }
    if (!error->message)
        error_set(error, "Try again.", "the machines keep changing");
    return false;
}

void graph_free(struct graph *graph)
{
    EACH (layer, graph->layers, graph->layer_count) {
        free(layer->id);
        layer_free(&layer->record);
    }
    EACH (machine, graph->machines, graph->machine_count)
        free(machine->id);
    free(graph->layers);
    free(graph->machines);
    *graph = (struct graph){0};
}

void graph_need(struct graph_layer *layer)
{
    if (layer)
        layer->named = true;
    for (; layer && !layer->needed; layer = layer->parent) {
        layer->needed = true;
        if (layer->parent) {
            layer->parent->child = layer;
            layer->parent->child_count++;
        }
    }
}

void graph_need_bases(const struct graph_machine *machine)
{
    EACH (base, machine->bases, COUNT(machine->bases))
        graph_need(*base);
}
