/*
 * Accounts, in DATA/accounts. index.json has no secrets: under "services", each has a "default"
 * name and "accounts", and each of those has "added" and perhaps "command" and "subscription".
 * The values are in a file for each account, which `account add` writes and only the vault reads.
 *
 * An account of a kind (see login.h) also has "kind" and "settings", and its files are named for
 * its "id". So its secret can never be paired with the hosts of an account that it replaces.
 */
#pragma once

#include "base/paths.h"

#include <jansson.h>

json_t *accounts_load(const struct paths *paths, struct error *error); /* the "services" object */
/* The pinned account, or without a pin the default; never another. Sets *name if it is found. */
const json_t *accounts_find(const json_t *index, const char *service, const char *pinned,
                            const char **name, struct error *error);
json_t *account_values(const struct paths *paths, const char *service, const char *name,
                       const json_t *account, struct error *error);
/* Whether its login server has refused it for good. */
bool account_has_ended(const struct paths *paths, const char *service, const char *name,
                       const json_t *account);

#define ACCOUNT_SECRET "secret" /* has "values", and perhaps a "grant": see oauth.h */
#define ACCOUNT_ENDED "ended"
#define ACCOUNT_ENDED_WORDS "has expired or was revoked"
char *account_path(const struct paths *paths, const char *service, const char *name,
                   const json_t *account, const char *extension);
json_t *account_read(const char *path); /* a secret file, or NULL */
bool account_write(const char *path, json_t *record, struct error *error);
/* Held while any file of theirs is changed. Returns a descriptor to close, or -1. */
int accounts_lock(const struct paths *paths, struct error *error);

struct account_change {
    const char *service, *name;
    json_t *facts, *values; /* to add or replace it */
    bool make_default;      /* a service's first account is that anyway */
    bool remove;
    json_t *grant; /* with `values`; may be NULL */
};

bool account_change(const struct paths *paths, const struct account_change *change,
                    struct error *error);
bool account_check_name(const char *name, struct error *error);
bool account_check_value(const char *value, struct error *error); /* fit for a header */
