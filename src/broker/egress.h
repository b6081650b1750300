/* What network a branch gets. */
#pragma once

#include "branch/branch.h"
#include "template/recipe.h"

/*
 * Sets a new machine's network, before its first start. `args` are those of "branch.create", or
 * NULL for a build's machine. `recipe` is its template's, or NULL if it is a copy of another
 * branch, whose mode and settings it already has.
 */
bool egress_choose(struct branch *branch, const json_t *args, const struct recipe *recipe,
                   struct error *error);

/*
 * The branch's stored object, made if need be: the rules "allow", "deny" and "declared"; its
 * "services", with "pins" over their accounts; its "proof"; the names of its "templates".
 */
json_t *egress_settings(struct branch *branch);
json_t *egress_list(json_t *object, const char *key); /* that array, made if need be */
/* Takes SERVICE=ACCOUNT. Without `pinning`, takes SERVICE and leaves it to the template again. */
bool egress_pin(struct branch *branch, const char *text, bool pinning, struct error *error);
/*
 * A copy of the services that have an account, with the pins applied, and "subscription" for such
 * an account. The rest are added to `keyless`, which may be NULL.
 */
json_t *egress_services(struct branch *branch, json_t *keyless);
void egress_show_credentials(struct branch *branch); /* names those services in its listing */
/* See policy.h. `mirrors` are the host's. */
json_t *egress_policy(struct branch *branch, const json_t *mirrors);

/* DATA/network/TEMPLATE.json: the user's "allow" and "deny", and its build's "sources". */
json_t *egress_load_template(const struct core *core, const char *name, struct error *error);
bool egress_save_template(const struct core *core, const char *name, json_t *record,
                          struct error *error);
/* Drops the hosts and accounts that the user gave the branch beyond its template's. */
void egress_forget_grants(struct branch *branch);
