/*
 * Looking after the layers. Any step can be cut short, and the next run takes it up.
 *
 * Sweeping deletes the layers that no machine needs. Where a layer is needed only under another,
 * it also deletes the files that this one hides. Neither takes any room on the disk.
 *
 * Merging keeps stacks short, since every layer slows the look-up of a file. A run of layers is
 * copied into one, which takes the place of the topmost. The others stay while anything needs them.
 */
#pragma once

#include "base/error.h"

#include <stdint.h>

bool tidy_layers(bool merge, struct error *error); /* waits for any other run */

struct tidy_run {
    size_t first, count; /* none is worth merging if `count` is 0 */
};
struct tidy_run tidy_choose_run(const int64_t *sizes, size_t depth); /* a stack's, topmost first */
