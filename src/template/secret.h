/* A guess at whether a file holds a credential. It errs towards yes, and cannot know every kind. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* `bytes` has a NUL after its `length`. */
bool secret_suspected(const char *path, const char *bytes, size_t length);
