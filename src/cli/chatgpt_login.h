/* Logs in to ChatGPT as Codex does, for a login that is Coppice's alone. It talks on stderr. */
#pragma once

#include "broker/accounts/oauth.h"

enum chatgpt_way {
    CHATGPT_ANY_WAY, /* a browser if this machine has a display, or else a code */
    CHATGPT_BROWSER,
    CHATGPT_DEVICE_CODE,
};

/* Sets *grant, and adds the account's settings to `values`. */
bool chatgpt_log_in(const struct paths *paths, enum chatgpt_way way, struct grant *grant,
                    json_t *values, struct error *error);
