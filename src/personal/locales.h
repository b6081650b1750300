/*
 * The user's locale, as orders for the helper. Compiling one takes seconds and a package, so the
 * branch gets the host's compiled files, whose format the C library has kept since 2.27.
 */
#pragma once

#include "base/buf.h"

#include <jansson.h>

/* `env` is as user_env_find() has it. False if the host lacks the locale that it names first. */
bool locales_order(const json_t *env, struct buf *orders);
/* Appends the orders, with their files' content unless the branch has the host's locales mounted.
 */
void locales_deliver(const struct buf *planned, bool mounted, struct buf *orders);
