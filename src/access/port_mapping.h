/*
 * One way through between a port of a branch and a port of the host's loopback. A forward listens
 * on the host, and a grant in the branch; either does so only while the branch runs.
 */
#pragma once

#include "branch/branch.h"

#define PORT_LOOPBACK "127.0.0.1"

struct port_mapping {
    struct branch *branch;
    bool grant;
    int port, host_port;
    char *problem; /* why it is not listening though it should be; safe text, or NULL */
    void (*changed)(struct branch *branch); /* called when `problem` changes */

    int listener; /* a forward's, while `accepting` */
    uv_poll_t *accepting;
    struct stream *announcer; /* a grant's */
    bool announcer_ready;
    struct buf errors;
    struct job_wait *waiter;
    struct port_tunnel **tunnels;
    size_t tunnel_count;
};

/* Starts or stops listening, as the branch's state asks. Call it again to try again. */
void port_mapping_update(struct port_mapping *mapping);
void port_mapping_adopt(struct port_mapping *mapping,
                        int listener); /* gives a forward its bound socket */
/* Makes the job's step wait until it listens or has a problem. */
void port_mapping_await(struct port_mapping *mapping, struct job *job);
void port_mapping_free(struct port_mapping *mapping); /* cuts its connections */
