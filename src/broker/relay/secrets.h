/* In the broker: the vault, which is the keeper's. */
#pragma once

#include "broker/accounts/vault.h"

struct broker;
struct broker_branch;

/* As vault_fetch() and vault_reject(). `service` is one of the branch's policy. */
enum vault_answer secrets_fetch(struct broker_branch *branch, const json_t *service,
                                struct secret *secret, struct error *error);
bool secrets_reject(struct broker_branch *branch, const struct secret *secret);
/* The last secret is kept for a moment. Call this when an account or a policy may have changed. */
void secrets_forget(struct broker *broker);
