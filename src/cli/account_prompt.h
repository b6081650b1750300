/* Asks for an account's settings at a terminal, or reads a line of stdin for each. */
#pragma once

#include "broker/common/messages.h"

/* As it was meant, without what is often copied with it. NULL if the user interrupted. */
char *account_prompt_read(const struct service_listing *service,
                          const struct service_setting *setting);
/* Offers the kinds of account in `logins`, and returns the one chosen, or NULL. */
const json_t *account_prompt_kind(const json_t *logins);
