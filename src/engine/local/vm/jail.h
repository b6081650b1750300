/*
 * Runs a program that a guest can talk to, and so might take over. It has a subordinate id, and
 * namespaces of its own in which there is no network, no other process, and no file but the host's
 * /usr and what it is given. For a monitor, once it has its stage; see
 * engine/local/common/rootfs.h.
 */
#pragma once

#include "base/strv.h"
#include "engine/local/common/idmap.h"

#include <sys/types.h>

enum { JAIL_FIRST_FD = 3 };

struct jail {
    const char *const *argv;
    const char *const *places; /* pairs: a path of ours, and its path in the jail */
    const int *fds;            /* it gets them from JAIL_FIRST_FD on; the list ends with -1 */
    int messages;              /* its stdout and stderr, and where a failure to start is told */
    /* With the map it is the guest's root, to handle the guest's files. Without, it is nobody. */
    const struct idmap *map;
    /* Optional. Runs in the jail, last of all; `trap` then gets its descriptor, or -1. */
    int (*open_trap)(void);
    int *trap;
};

/* It ends with the caller. */
pid_t jail_start(const struct jail *jail, struct error *error);
/* For an `open_trap`: holds each such call whose third argument, under `mask`, is `value`. */
int jail_trap(int call, uint64_t mask, uint64_t value);
