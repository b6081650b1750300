/*
 * The broker's secrets. An account is looked up afresh for each request, so that removing it takes
 * effect at once; only what a command printed is kept.
 */
#pragma once

#include "base/paths.h"

#include <jansson.h>
#include <uv.h>

enum vault_answer {
    VAULT_READY,
    VAULT_PENDING, /* ask again after `settled` */
    VAULT_NO_ACCOUNT,
    VAULT_FAILED,
};

struct secret {
    json_t *values; /* by the name of the service's setting */
    char *account;
    char *source; /* names the command's cached output; NULL for a stored secret */
};

struct vault;

struct vault *vault_new(uv_loop_t *loop, const struct paths *paths, void (*settled)(void *user),
                        void *user);
void vault_free(struct vault *vault); /* stops its commands */

/* Replaces *secret. The error is fit for the branch to read. */
enum vault_answer vault_fetch(struct vault *vault, const json_t *service, struct secret *secret,
                              struct error *error);
/* The service has turned it down. True if fetching again may give another. */
bool vault_reject(struct vault *vault, const struct secret *secret);
void secret_free(struct secret *secret);
