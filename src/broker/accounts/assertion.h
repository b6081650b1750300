/* The signed JWT that a Google service account trades for a token (RFC 7523). */
#pragma once

#include "broker/accounts/oauth.h"

#define GOOGLE_TOKEN_URL "https://oauth2.googleapis.com/token"

char *assertion_sign(const struct grant *grant, int64_t now); /* NULL if its key is unusable */
