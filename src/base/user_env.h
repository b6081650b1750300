/* The variables of a user's command that say how a new branch should feel. */
#pragma once

#include <jansson.h>

/* This process's time zone, locale and shell, as a new object. Empty variables are left out. */
json_t *user_env_find(void);
