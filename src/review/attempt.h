/* A step's work as a job of its own: in another queue, with a deadline, or free to fail. */
#pragma once

#include "base/job.h"

struct attempt {
    void (*run)(struct job *job, void *state); /* its one step */
    void *state;
    const char *queue;     /* NULL to run at once */
    int seconds;           /* after which it is cancelled; 0 for never */
    struct error *failure; /* if set, gets its error, and the caller goes on */
};

/*
 * The current step lasts until the returned job has ended, cancelled or not, so the work may use
 * the caller's state. Its notes become the caller's.
 */
struct job *attempt_start(struct job *job, struct jobs *jobs, struct attempt attempt);
