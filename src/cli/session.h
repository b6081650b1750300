/* Running a command in a branch on this process's own stdin, stdout and stderr. */
#pragma once

#include "cli/cli.h"

struct session {
    const char *branch;
    const char *const *argv; /* NULL for a login shell */
    const char *const *env;
    const char *workdir;
    bool root;
    bool login;    /* with the user's login environment */
    bool terminal; /* on a PTY, with ours in raw mode */
    bool start;    /* the branch, if it is stopped */
    /* Optional. Rewrites in place what the command prints. */
    void (*filter)(char *bytes, size_t length, void *user);
    void *user;
};

/* Returns the command's exit status, or 1 with cli->error set. */
int session_run(struct cli *cli, const struct session *session);
int session_shell(struct cli *cli, const char *branch, bool root);
