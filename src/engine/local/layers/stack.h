/* What a monitor needs of the layers before it mounts them. Call these under the store's lock. */
#pragma once

#include "engine/local/layers/layer.h"

/*
 * Adds the folders under the machine's own, topmost first, and holds those that are layers until
 * this process ends. Gives a machine that has none its own top folders, like the layers'.
 */
bool stack_open(const char *id, const struct machine_record *machine, struct strv *folders,
                struct error *error);
void stack_list_roots(const struct strv *folders, struct strv *roots); /* for the overlay */
/* Gives a machine that has no container storage yet a copy of its source's, or of its image's. */
bool stack_fill_storage(const char *id, const struct machine_record *machine,
                        const struct strv *folders, struct error *error);
