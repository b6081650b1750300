/* Reading an image server's catalogues, in the format that Incus and LXD use. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#include <jansson.h>

/* Points into the catalogue. */
struct stream_image {
    const char *version, *path, *sha256;
    bool squashfs; /* else a tar archive */
};

/* Adds the paths of the image catalogues that streams/v1/index.json names. */
void simplestreams_catalogues(const json_t *index, struct strv *paths);
/* The newest root filesystem for an alias such as "fedora/44". `arch` is as uname has it. */
bool simplestreams_pick(const json_t *catalogue, const char *alias, const char *arch,
                        struct stream_image *image, struct error *error);
