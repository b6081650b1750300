/*
 * The keys in DATA/ssh. From the one secret there come the user's key, and a host key for each
 * branch, by its id. So no key is ever taken on a guest's word, and no two branches share one.
 */
#pragma once

#include "branch/branch.h"

/* Brings the user's key and known_hosts up to date. */
bool ssh_keys_write(const struct core *core, struct error *error);
/* Does that too, and adds the variables that sshd.sh needs in that branch. */
bool ssh_keys_for(const struct branch *branch, struct strv *env, struct error *error);
