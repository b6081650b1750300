/* Checks what a user has typed for an account of a kind, and works out the rest of its settings. */
#pragma once

#include "broker/accounts/oauth.h"

/*
 * Takes all but the secret out of `values`, and sets "kind" and "settings" in `facts`. Where tokens
 * come from a command it sets that there too, and where they come from a key file, *grant.
 */
bool login_settings_record(const json_t *login, json_t *values, json_t *facts, struct grant *grant,
                           struct error *error);
/* Adds to `values` what a branch's placeholder must say of a ChatGPT login. None of it is secret.
 */
bool login_settings_from_chatgpt(const char *id_token, json_t *values, struct error *error);
