/* Tokens and rate limits as people type and read them. Pure. The caller frees each text. */
#pragma once

#include "broker/common/messages.h"

/* Takes "250000", "250,000", "250k" or "1.5M", in powers of 1000; and "none", which is 0. */
bool usage_parse_tokens(const char *text, int64_t *tokens, struct error *error);
char *usage_format_tokens(int64_t count);                              /* "9999", "250k", "1.5M" */
char *usage_format_limit(const struct rate_limit *limit, int64_t now); /* "5h 42%, resets in 2h" */
bool usage_is_spent(const struct budget_listing *budget);
