/* A request on the control socket, as a feature sees it. */
#pragma once

#include "branch/branch.h"

/* Lives until it is answered or its client goes. */
struct request {
    struct core *core;
    json_t *args;       /* its handler's first line makes a struct of them */
    struct error error; /* for the handler's use */
    bool cancels_job;   /* when its client goes */
    char *destroyed_id; /* if this branch is gone, a cancelled job counts as success */

    struct client *client;
    json_t *id;
    struct job *job;  /* whose result is the answer */
    json_t *progress; /* as last sent */
    bool wants_log;
    uint64_t saves; /* the saver's count when it arrived */
    json_t *held;   /* its result, while that waits for the saver */
    bool attended;  /* see question.h */
};

enum {
    REQUEST_FOR_CLIENT = 1, /* its job is cancelled when its client goes */
    /* It must happen even if the guest hangs, so it cancels the branch's interruptible jobs; and
     * with "force", all the others too. */
    REQUEST_URGENT = 2,
};

struct request_type {
    const char *name;
    /*
     * Ends the request in one of three ways. It replies; or it has it follow a job, whose progress
     * and result become the answer; or it leaves request->error set and returns.
     */
    void (*handle)(struct request *request);
    unsigned flags;
    /* In place of `handle`: the one step of a job in the queue of the branch that it names. */
    void (*in_queue)(struct job *job, struct branch *branch, const json_t *args);
    const char *verb; /* for that job's title; without one it is quiet */
};

/* Takes the result; NULL is {}. What the request has saved is on disk before the client hears. */
void request_reply(struct request *request, json_t *result);
void request_follow(struct request *request, struct job *job); /* nothing for a NULL job */
struct branch *request_branch(struct request *request);        /* that "branch" names */

/* For the server. */
void request_dispatch(struct client *client, const json_t *message);
void request_report(struct request *request); /* its job has changed */
void request_report_log(struct request *request, const char *line);
void request_abandon(struct request *request); /* it gets no answer */
