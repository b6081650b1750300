/*
 * The embedded engine's files, under DATA/local:
 *
 *   ids.json                  the host ids that own everything below
 *   helper-HASH               the guest helper
 *   kernel                    the distribution's, once a virtual machine has needed it
 *   images/ID/root            one overlay layer
 *   images/ID/storage, mounts those of the machine that it was, if it had any
 *   images/ID/image.json      its parent and size; written last, so it marks a whole image
 *   layers/ID/root, mounts    what a machine changed, shared with its checkpoints and copies
 *   layers/ID/storage         or what it changed of its container storage
 *   layers/ID/layer.json      its parent and size; see layers/layer.h
 *   machines/ID/upper, work   the machine's own layer
 *   machines/ID/storage       for nested containers
 *   machines/ID/mounts/HASH   its changes to an overlaid host folder
 *   machines/ID/machine.json  what it lies on
 *   machines/ID/index         see layers/index.h
 *   machines/ID/ending.json   the fault that stopped it, if one did
 *   machines/ID/console.log   of a virtual machine
 */
#pragma once

#include "base/codec.h"
#include "base/saver.h"
#include "base/strv.h"

#include <stdint.h>

bool store_save_image(const char *store, const char *image, const char *parent, int64_t size,
                      struct error *error);
int64_t store_image_size(const char *store, const char *image); /* -1 if it is not whole */
/* Adds the image and its ancestors, topmost first. */
bool store_layers(const char *store, const char *image, struct strv *layers, struct error *error);

struct machine_record {
    char *image;
    char *layer;   /* the topmost between the image and its own files, or NULL */
    char *storage; /* the layer that its container storage starts from, until it has its own */
    char *beneath; /* a paused machine whose own files lie under its own, for a moment */
};
CODEC(machine_record, FIELD(image), FIELD(layer), FIELD(storage), FIELD(beneath));

bool store_load_machine(const char *store, const char *id, struct machine_record *machine,
                        struct error *error);
/* In the store's folder. Waits for the disk. */
bool store_save_machine(const char *id, const struct machine_record *machine, struct error *error);
bool store_create_machine(struct saver *saver, const char *store, const char *id, const char *image,
                          struct error *error);
char *store_machine_image(const char *store, const char *id, struct error *error);
bool store_move_machine(const char *store, const char *id, const char *new_id, struct error *error);

/* ID + STORE_DRAFT is a copy that is being made to take the place of the machine ID. */
#define STORE_DRAFT ".restoring"
/* Renames the machine to `keep_as`, and its draft, which must be whole, to `id`. */
bool store_replace_machine(const char *store, const char *id, const char *keep_as,
                           struct error *error);
/* After a crash: finishes a replacement that was half way, and leaves other drafts to be collected.
 */
void store_settle_drafts(const char *store);

/* Needs the outer user namespace, and the store as the working folder. */
bool store_move_to_image(const char *id, const char *image, struct error *error);

/* Adds the folders, relative to the store, that none of these machines and images needs. */
void store_find_unused(const char *store, const struct strv *machines, const struct strv *images,
                       struct strv *unused);
