/* The connection to one Incus server: its socket, or a tunnel, and the requests under way. */
#pragma once

#include "base/job.h"
#include "base/paths.h"
#include "engine/incus/rest.h"
#include "engine/incus/websocket.h"

struct incus_channel {
    uv_loop_t *loop;
    const struct paths *paths;
    const char *host;
    json_t *settings; /* the host's record */
    /* Optional: the tunnel has ended. */
    void (*lost)(void *user, const struct error *error);
    void *user;

    struct rest *rest; /* NULL while it is closed */
    char *socket;
    bool refused; /* retrying will not fix its last failure */
    struct wire *tunnel;
    int tunnel_pid;
    struct job_wait *opening;
};

/* As part of the current step. The caller has set the fields up to `user`. */
void channel_open(struct incus_channel *channel, struct job *job);
/* Fails every request with that error, and ends the tunnel. It may be opened again. */
void channel_close(struct incus_channel *channel, const struct error *why);
void channel_free(struct incus_channel *channel); /* once it is closed and has no WebSockets */
