/*
 * Turns an image's layers into one root filesystem, as a tar archive that an engine can import. The
 * image is hostile, so it goes from archive to archive, and none of its paths is ever the host's.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define FLATTEN_SIZE_LIMIT ((int64_t)128 << 30)

/*
 * `layers` are tar archives, compressed or not, from the lowest up. Refuses an image that cannot be
 * a base. With a NULL `target` it only checks that. It prints notes for the user, one on a line,
 * and is meant for a process of its own.
 */
bool flatten_image(const char *config, const char *const *layers, const char *target,
                   struct error *error);
