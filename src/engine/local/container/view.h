/*
 * The files in a container's /proc and /sys that show its limits in place of the host's totals. A
 * process beside the monitor serves them over FUSE. Where the user has none, it rewrites plain
 * files each second.
 */
#pragma once

#include "engine/local/common/cgroup.h"

struct view {
    int server;        /* a socket; -1 for a machine without limits to show */
    bool memory, cpus; /* which files it has */
};

/* Call it before the monitor joins the cgroups: a guest that waits for a frozen server hangs. */
bool view_start(struct view *view, const json_t *request, const struct cgroups *cgroups,
                struct error *error);
/* Puts the files on the stage, appends liblxc's settings for them, and closes the socket. */
bool view_attach(struct view *view, struct buf *settings, struct error *error);
