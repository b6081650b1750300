/*
 * A machine's index: the scan from its last capture, and the layer that holds those files. With it
 * the next capture takes only what has changed. It is a cache, so one that is missing, damaged or
 * of another version only costs a full copy.
 */
#pragma once

#include "engine/local/layers/scan.h"

/* The layer, or NULL. With `scan`, which is set only on success, the whole file is checked. */
char *index_load(const char *id, enum marks marks, struct scanned *scan);
void index_save(const char *id, enum marks marks, const char *layer, const struct scanned *scan);
bool index_drop(const char *id, enum marks marks, struct error *error); /* before its files move */
