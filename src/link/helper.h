/* The guest helper, which this program carries inside itself, as a file. */
#pragma once

#include "base/error.h"

/*
 * Writes it into `folder` unless it is there, and returns its name, which changes with its content.
 * Other releases' are removed: whatever runs one keeps it open.
 */
char *helper_write(const char *folder, struct error *error);
