/* The memory that a template's tools say they need, by their `resources`. */
#pragma once

#include "template/recipe.h"

/* Text for the caller to free, or NULL if `limit` is enough, or is 0 for no limit. */
char *memory_need_warning(const struct recipe *recipe, uint64_t limit);
