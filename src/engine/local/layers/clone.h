/*
 * Making a machine with another's files, by turning those into layers that both can lie on. The
 * overlay's part of a stopped machine becomes a layer by a rename. Otherwise what has changed since
 * the last time is copied; so is container storage, which the machine needs back as a plain folder.
 */
#pragma once

#include "base/codec.h"

struct layer_clone {
    const char *id, *source;
    json_t *cgroups; /* of the source, if it has processes */
    bool paused;
    bool glance; /* as in struct clone_request, like the next */
    int64_t most;
};
CODEC(layer_clone, FIELD(id), FIELD(source), FIELD(cgroups), FIELD(paused), FIELD(glance),
      FIELD(most));

bool clone_machine(const struct layer_clone *request, struct error *error);
/* Moves a stopped machine's files into an image's folder, as one layer on the machine's image. */
bool clone_into_image(const char *id, const char *image, struct error *error);
