/* Whether a GraphQL request only reads. Pure. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Takes the JSON body. Whatever another parser might read in another way counts as a write. */
bool graphql_only_reads(const char *body, size_t length);
