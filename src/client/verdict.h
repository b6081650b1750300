/* What a task's test says about the attempt that is about to be accepted. Pure. */
#pragma once

#include <jansson.h>

/*
 * "The test failed in fix-3. It passed in fix, fix-2.", or NULL if the branch is no attempt, has no
 * test, or has passed it. `branches` is a listing. The caller frees the text.
 */
char *verdict_warning(const json_t *branches, const char *name);
