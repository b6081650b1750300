/* The disk that trees and machines use. No symlink is followed, whatever a guest does. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

#include <stdint.h>

int64_t size_of_tree(const char *folder);
/* The files that a machine has and its image lacks, whether they lie in its folder or in layers. */
int64_t size_of_changes(const char *id);
/* These machines' folders and layers. With `alone`, not the layers that another machine needs. */
bool size_of_machines(const struct strv *ids, bool alone, int64_t *size, struct error *error);
