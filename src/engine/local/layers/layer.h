/*
 * Layers: what machines have changed, shared between them. Each names its parent, so a machine
 * names only its topmost. What a layer and its ancestors show together never changes, as long as a
 * machine names it; tidy.h says what may.
 *
 * All of this runs in the store's folder. Whoever reads a chain of layers, or writes a record that
 * names one, holds the store's lock shared. A layer that is in use for longer, because it is
 * mounted or is being made, is held by a lock of its own.
 */
#pragma once

#include "base/codec.h"
#include "engine/local/common/store.h"

/* A stack is refused past this, which leaves room for a template's in a page of mount options. */
enum { LAYER_MAX_DEPTH = 64 };

struct layer {
    char *parent;
    struct maybe_int size;
    struct strv pruned_by; /* see merge_prune() */
};
CODEC(layer, FIELD(parent), FIELD(size), FIELD(pruned_by));

/* These three return a descriptor, which holds a lock until it is closed, or -1. */
int layer_lock_store(bool exclusive, struct error *error);
int layer_hold(const char *folder, struct error *error);
int layer_new(char **id, struct error *error); /* an empty folder, and no layer until it is saved */
bool layer_is_held(const char *id);

bool layer_load(const char *id, struct layer *layer, struct error *error);
bool layer_save(const char *id, const struct layer *layer, struct error *error);
/* Adds the folders of a layer, which may be NULL, and of its ancestors, topmost first. */
bool layer_chain(const char *id, struct strv *folders, struct error *error);
/* The same for all that lies under a machine's own files, down through its image. */
bool layer_stack(const struct machine_record *machine, struct strv *folders, struct error *error);
