/* The argument lists in an agent's file, with their places for flags and for one value. */
#pragma once

#include "base/yaml.h"

#define WORDS_FLAGS "{flags}"

/* Unless the list is absent, or `place` is NULL, one of its words must end in that. */
bool words_read(const struct yaml_node *node, const char *place, struct strv *words,
                struct error *error);
/* The value is never split or interpreted. For a NULL one, the word with its place is left out. */
void words_fill(const struct strv *words, const struct strv *flags, const char *place,
                const char *value, struct strv *argv);
