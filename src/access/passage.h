/*
 * One way through between a port of a branch and a port of the host's loopback. A forward listens
 * on the host, and a grant in the branch; either does so only while the branch runs.
 */
#pragma once

#include "branch/branch.h"

#define PASSAGE_LOOPBACK "127.0.0.1"

struct passage {
    struct branch *branch;
    bool grant;
    int port, host_port;
    char *problem; /* why it is not listening though it should be; safe text, or NULL */
    void (*changed)(void *user, struct branch *branch); /* its problem has */
    void *user;

    int listener; /* a forward's, while `accepting` */
    uv_poll_t *accepting;
    struct stream *announcer; /* a grant's */
    bool announcer_ready;
    struct buf complaint;
    struct job_wait *waiter;
    struct tunnel **tunnels;
    size_t tunnel_count;
};

/* Starts or stops listening, as the branch's state asks. Call it again to try again. */
void passage_update(struct passage *passage);
void passage_adopt(struct passage *passage, int listener); /* gives a forward its bound socket */
/* Makes the job's step wait until it listens or has a problem. */
void passage_await(struct passage *passage, struct job *job);
void passage_free(struct passage *passage); /* cuts its connections */
