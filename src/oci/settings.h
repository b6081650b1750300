/*
 * The files through which an image's configuration takes effect in a branch: its ENV, and from its
 * devcontainer.metadata label the variables, the entrypoints and the lifecycle commands.
 */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

#include <jansson.h>
#include <sys/types.h>

/* NAME=VALUE, each ended by a NUL. Every base that comes from an OCI image has this file. */
#define IMAGE_VARIABLES "/etc/coppice/image.env"
/* Where a Dockerfile's steps find the builder's certificates. Variables that name it are dropped.
 */
#define IMAGE_BUILD_BUNDLE "/etc/ssl/coppice-build.crt"

struct image_settings {
    struct image_setting {
        char *path;
        mode_t mode;
        struct buf content;
    } *files;
    size_t count;
    struct strv notes; /* hostile text */
};

/* `config` is the image's whole configuration. What has the wrong type in it is passed over. */
void image_settings_make(struct image_settings *settings, const json_t *config);
void image_settings_free(struct image_settings *settings);
