/* Starts the command that a LINK_OPEN frame describes, in a session of its own. */
#pragma once

#include "base/error.h"
#include "link/frame.h"

#include <sys/types.h>

/* The descriptors are non-blocking. With a PTY, `in` and `out` are its master and `err` is -1. */
struct child_process {
    pid_t pid;
    int in, out, err;
    bool pty;
};

/* With `switch_user` false it keeps this process's user and environment. */
bool spawn_command(const struct frame *request, bool switch_user, struct child_process *child,
                   struct error *error);
void spawn_resize(int pty, int cols, int rows);
