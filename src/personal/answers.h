/*
 * Whether the user lets a file that looks secret into branches: DATA/approvals/DIGEST.json. An
 * answer is about a path and where its symlinks led, so a changed link needs a new one.
 */
#pragma once

#include "base/codec.h"
#include "base/paths.h"

struct maybe_bool answers_find(const struct paths *paths, const char *source);
bool answers_store(const struct paths *paths, const char *source, bool approved,
                   struct error *error);
