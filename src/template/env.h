/* Merges the environment entries of a chain of templates and its tools, by isx's rules. */
#pragma once

#include "template/definition.h"

/*
 * Returns a script for /etc/profile.d, which the caller frees. For each variable a `set` beats a
 * `set-if-unset`, the first of those beats the others, and prepends and appends pile up on the
 * result. Two that `set` different values are an error. Lines of shell come last, as they are.
 */
char *env_merge(const struct env_entry *const *entries, size_t count, struct diagnostics *found);
