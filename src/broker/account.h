/*
 * Accounts, in DATA/accounts. index.json has no secrets: under "services", each has a "default"
 * name and "accounts", and each of those has "added" and perhaps "command" and "subscription".
 * The values are in a file for each account, which `account add` writes and only the broker reads.
 */
#pragma once

#include "base/paths.h"

#include <jansson.h>

json_t *accounts_load(const struct paths *paths, struct error *error); /* the "services" object */
/* The pinned account, or without a pin the default; never another. Sets *name if it is found. */
const json_t *accounts_find(const json_t *index, const char *service, const char *pinned,
                            const char **name, struct error *error);
json_t *account_values(const struct paths *paths, const char *service, const char *name,
                       struct error *error);

struct account_change {
    const char *service, *name;
    json_t *facts, *values; /* to add or replace it */
    bool make_default;      /* a service's first account is that anyway */
    bool remove;
};

bool account_change(const struct paths *paths, const struct account_change *change,
                    struct error *error);
bool account_check_name(const char *name, struct error *error);
bool account_check_value(const char *value, struct error *error); /* fit for a header */
