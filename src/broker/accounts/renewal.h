/*
 * Keeps one account's short-lived token fresh. A refresh token works once, so the answer that holds
 * the next one must never be only in memory:
 *
 * 1. The account's "answer" file is made, with its space reserved, and locked. On a full disk the
 *    renewal stops here, with nothing spent.
 * 2. curl inherits that file and its lock, and writes the answer there. It outlives this process,
 *    and while the lock is held nobody starts another request.
 * 3. Whoever next finds the file unlocked syncs it, stores its tokens with the account, and deletes
 *    it. Until that succeeds, each use reads them from the file again.
 *
 * A refusal renames the file to "ended". Steps 1 and 3 hold the accounts' lock, and the files are
 * named for the account's id, so they cannot overwrite a newer login or revive a removed one.
 */
#pragma once

#include "broker/accounts/vault.h"

struct renewal;

/* `settled` runs from the loop, when a fetch that was pending is worth repeating. */
struct renewal *renewal_new(uv_loop_t *loop, const struct paths *paths, const char *service,
                            const char *name, const json_t *account, void (*settled)(void *user),
                            void *user);
void renewal_free(struct renewal *renewal); /* which may be NULL. A request under way goes on */

/* With VAULT_READY, sets *token, which the caller frees. */
enum vault_answer renewal_fetch(struct renewal *renewal, char **token, struct error *error);
bool renewal_reject(struct renewal *renewal, const char *token); /* see vault_reject() */
