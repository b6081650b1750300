/* The patterns of a .dockerignore. Paths are relative to the context, with no "./" before them. */
#pragma once

#include "base/strv.h"

/* Adds the file's patterns, tidied. An exception keeps its "!". */
void ignore_parse(const char *text, struct strv *patterns);
/* The last pattern that matches the path, or a folder that it is in, decides. */
bool ignore_matches(const struct strv *patterns, const char *path);
/* Whether an exception could bring back anything in a folder that is ignored. */
bool ignore_has_exception_in(const struct strv *patterns, const char *folder);
