/* The host's files that no branch may see, however a folder is shared with it. */
#pragma once

#include "base/error.h"
#include "base/paths.h"
#include "base/strv.h"

void exposure_hidden_folders(const struct paths *paths, struct strv *folders); /* Coppice's own */
/* Whether a resolved path may be mounted at all. */
bool exposure_allows(const char *path, const struct strv *hidden, struct error *error);

/* git's configuration often has a token in a URL. In these patterns `*` matches a slash too. */
extern const char *const exposure_secret_files[];
bool exposure_is_secret_file(const char *path); /* "./" and a path below the mount */
