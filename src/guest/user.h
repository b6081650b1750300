/* Accounts, read from the files themselves: a static program cannot load name services. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

struct user {
    char *name, *home, *shell;
    uid_t uid;
    gid_t gid;
};

bool user_find(const char *name, struct user *user);
void user_free(struct user *user);
bool user_set_shell(const struct user *user, const char *shell, struct error *error);
/* Takes on the user's ids and groups, and replaces the environment with a login's. */
bool user_become(const struct user *user, struct error *error);
