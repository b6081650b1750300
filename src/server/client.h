/* Connections to the control socket, and the requests that arrive on them. */
#pragma once

#include "server/server.h"

/* Lives until it is answered or its client goes. */
struct request {
    struct server *server;
    struct client *client;
    json_t *id, *args;
    struct error error; /* for the operation's use */
    struct job *job;    /* that it follows */
    json_t *progress;   /* as last sent */
    char *doomed;       /* the id of a branch whose going is success, whatever becomes of the job */
    bool cancels_job;   /* when its client goes */
};

struct client {
    struct server *server;
    struct wire *wire;
    struct request **requests;
    size_t request_count;
    bool subscribed;
    char *folder;        /* where a subscriber works, for that project's templates; or NULL */
    bool behind;         /* it missed a state while it was not reading */
    struct relay *relay; /* if set, the connection carries a command, not requests */
};

void client_new(struct server *server, int fd);
void client_free(struct client *client);
void client_withdraw(struct client *client, const json_t *id); /* that request gets no answer */
void clients_job_changed(struct server *server, struct job *job);
void clients_job_logged(struct server *server, struct job *job, const char *line);
void clients_drop_relays(struct server *server);

/*
 * An operation ends its request in one of three ways. It replies; or it has it follow a job, whose
 * progress and result become the answer; or it leaves request->error set and returns.
 */
void request_reply(struct request *request, json_t *result);   /* takes the result; NULL is {} */
void request_follow(struct request *request, struct job *job); /* nothing for a NULL job */
struct branch *request_branch(struct request *request);        /* that "branch" names */
