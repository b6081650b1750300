/* All of the store's layers, and which machines need them. Load it under the store's lock. */
#pragma once

#include "engine/local/layers/layer.h"
#include "engine/local/layers/node.h"

struct graph_layer {
    char *id;
    struct layer record;
    bool whole; /* it has a record */
    bool held;  /* for the caller to set */
    struct graph_layer *parent;
    bool needed; /* this and the rest are set by graph_need() */
    bool named;  /* by a machine, not only as an ancestor */
    size_t child_count;
    struct graph_layer *child; /* one of those that are needed */
};

struct graph_machine {
    char *id;
    /* Each by its marks, or NULL: what it lies on, and what its index names. */
    struct graph_layer *bases[2], *captured[2];
};

struct graph {
    struct graph_layer *layers; /* sorted by id */
    struct graph_machine *machines;
    size_t layer_count, machine_count;
};

/* Fails unless it is certain what every machine needs. */
bool graph_load(struct graph *graph, struct error *error);
void graph_free(struct graph *graph);
void graph_need(struct graph_layer *layer); /* and its ancestors. NULL is allowed */
void graph_need_bases(const struct graph_machine *machine);
