/* Paths as a terminal pastes them when files are dropped on it. Pure. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

/*
 * Reads absolute paths and local file: URIs, bare, quoted or with backslashes, between blanks or
 * on lines of their own. False, with nothing added, if the text is anything else.
 */
bool dropped_parse(const char *bytes, size_t length, struct strv *paths);
/* Appends the path in a form that both shells and agents read. */
void dropped_quote(const char *path, struct buf *out);
