/* Merging one JSON object into another. An error's message goes on from a subject: "is not...". */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum { JSON_MERGE_LIMIT = 8 << 20 };

bool json_merge_check(const char *text, struct error *error); /* that it is an object */
/*
 * Rewrites `file`, which may be blank, with `addition` in it. Objects merge key by key, and
 * everywhere else the addition wins.
 */
bool json_merge(struct buf *file, const char *addition, struct error *error);
