/*
 * Services whose hosts the user names, so that their rules have ${SETTING} in them. An account
 * keeps those settings among its facts, under "hosts", where the server reads them without its
 * secret. An auth entry with a "list" is repeated for every account, each of which is one server.
 */
#pragma once

#include "base/paths.h"
#include "broker/common/messages.h"

/* Checks the hosts among the `values` of a new account, and adds them to its `facts`. */
bool service_hosts_record(const struct paths *paths, const struct service_listing *service,
                          const char *account, const json_t *values, json_t *facts,
                          struct error *error);

/*
 * Adds to `services` a copy for each account that counts, with its hosts filled in, and "account",
 * "account_id" and "hosts" set. False if there is none, as for a service with fixed hosts.
 */
bool service_hosts_expand(const json_t *service, const json_t *index, json_t *services);
