/*
 * Which Debian a template's `image` means. `debian-12` and `debian-13` say so. Plain `debian` is
 * the store's own, which is noted once in DATA/base.json, so that no rebuild changes the system
 * under a user's templates.
 */
#pragma once

#include "base/paths.h"

struct debian_release {
    const char *image;    /* "debian-13" */
    const char *codename; /* "trixie" */
    const char *alias;    /* on an image server */
    /* Part of the name of the oldest archive key that signs it. */
    const char *oldest_key;
};

bool debian_release_is_image(const char *image); /* whether it is one of those names */
/* For such a name. NULL if the store's cannot be read or noted. */
const struct debian_release *debian_release_find(const struct paths *paths, const char *image,
                                                 struct error *error);
const struct debian_release *debian_release_newest(void);
