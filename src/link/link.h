/*
 * The host's end of a link. The other end may be an attacker: a frame that breaks the protocol or
 * its bounds ends the link. No callback runs from inside a call to this module, link_free() apart.
 */
#pragma once

#include "base/error.h"
#include "link/protocol.h"

#include <uv.h>

/* A connection that the guest wants to make. */
struct link_call {
    uint32_t id;
    const char *host; /* hostile text */
    int port;
    bool takes_socket;
};

struct link_events {
    void (*changed)(void *user); /* it has greeted us, is now ready, or has an egress fault */
    /* The owner frees the link. `fault` names a breach of the protocol, or is NULL. */
    void (*lost)(void *user, const char *fault);
    /* Optional. Answer at once, with link_refuse(), link_hand_over() or stream_accept(). */
    void (*called)(void *user, const struct link_call *call);
};

struct link;

struct link *link_new(uv_loop_t *loop, int fd, const struct link_events *events, void *user);
void link_free(struct link *link); /* its streams get `closed` */
/* Says, before any use, that descriptors do not get through. */
void link_set_plain(struct link *link);
bool link_greeted(const struct link *link);
bool link_ready(const struct link *link);

/* Sends LINK_EGRESS. With `offer_sockets`, connections bypass the link if it can carry them. */
void link_send_egress(struct link *link, const struct buf *fields, bool offer_sockets);
const char *link_egress_fault(const struct link *link); /* why that failed, made safe; or NULL */
void link_refuse(struct link *link, const struct link_call *call);
/* Gives the guest the socket, and takes it. False, having done nothing, if that cannot be. */
bool link_hand_over(struct link *link, const struct link_call *call, int fd);

/* How much of a relayed session's output has arrived. At first {0}. */
struct session_mark {
    bool known;
    uint32_t position;
};

/* See LINK_OPEN. */
struct command {
    const char *const *argv;
    const char *const *env;
    const char *user;
    const char *cwd;
    const char *fallback_cwd;
    bool login;
    int cols, rows;
    const char *session;       /* also asks for the descriptor, unless the link is plain */
    struct session_mark *mark; /* optional; kept current, and must outlive the stream */
    bool join;
};

enum { STREAM_FAILED = -1, STREAM_LOST = -2 };

/* All but `closed` are optional. Any but `programs` may close the stream. */
struct stream_events {
    /* `pty` is a checked PTY master, which the callback owns, or -1. */
    void (*opened)(void *user, bool started, int pty);
    /* Call stream_consumed() as the bytes are used up, or no more will come. */
    void (*data)(void *user, bool is_stderr, const char *bytes, size_t length);
    void (*eof)(void *user);
    void (*drained)(void *user);
    void (*info)(void *user, const char *cwd, const char *command); /* hostile text */
    /* With the exit status, or with one of the two above and a safe reason. The stream is gone. */
    void (*closed)(void *user, int status, const char *reason);
    /* Just before `info`: LINK_INFO's "programs", hostile; NULL from an older helper. */
    void (*programs)(void *user, const char *lines);
};

struct stream;

struct stream *stream_open(struct link *link, const struct command *command,
                           const struct stream_events *events, void *user);
struct stream *stream_accept(struct link *link, const struct link_call *call,
                             const struct stream_events *events, void *user);
void stream_close(struct stream *stream);   /* frees it; no callback follows */
void stream_abandon(struct stream *stream); /* the same, but its session lives on */
void stream_write(struct stream *stream, const void *bytes, size_t length);
void stream_end(struct stream *stream); /* end of input, after the backlog */
size_t stream_backlog(const struct stream *stream);
void stream_consumed(struct stream *stream, size_t length);
void stream_resize(struct stream *stream, int cols, int rows);
void stream_signal(struct stream *stream, int signal);
