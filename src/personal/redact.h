/* Guesses at which part of a setting is a credential. They err towards yes. */
#pragma once

#include <stdbool.h>

#define REDACTED "_removed_"

bool redact_is_secret_name(const char *name); /* of a key, variable, header or option */
bool redact_is_reference(const char *value);  /* it only names variables: "Bearer ${TOKEN}" */
/* Made of nothing but ordinary words and short numbers, as "us-east-1" and most paths are. */
bool redact_is_plain(const char *value);
/* The text with REDACTED for each secret in it, which the caller frees; NULL if it has none. */
char *redact_text(const char *text);
