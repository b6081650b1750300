/* Connections to the control socket. */
#pragma once

#include "base/wire.h"
#include "server/request.h"

/* For a request that takes its connection over, to carry something other than requests. */
struct client_stream {
    void (*begin)(void *user); /* the request has been answered */
    size_t (*data)(void *user, const char *bytes, size_t length); /* as in wire_events */
    void (*drained)(void *user);
    void (*end)(void *user);
};

struct client {
    struct server *server;
    struct wire *wire;
    struct request **requests;
    size_t request_count;
    bool subscribed;
    char *folder;                       /* where a subscriber works; or NULL */
    bool behind;                        /* it missed a state while it was not reading */
    const struct client_stream *stream; /* or NULL */
    void *stream_user;
    struct open_question **questions;
    size_t question_count;
    int64_t questions_asked;
};

void client_new(struct server *server, int fd);
void client_free(struct client *client);
void client_subscribe(struct client *client, bool subscribed);
void client_withdraw(struct client *client, const json_t *id); /* that request gets no answer */
void clients_job_changed(struct server *server, struct job *job);
void clients_job_logged(struct server *server, struct job *job, const char *line);
void clients_drop_streams(struct server *server);
