/* The frame of a request, and what the server itself is asked and tells. See protocol.h. */
#pragma once

#include "base/codec.h"
#include "base/job.h"

struct request_envelope {
    int v;
    json_t *id;
    const char *op;
    json_t *args;
    bool attended; /* a person is there, to answer its job's questions */
};
CODEC(request_envelope, FIELD(v), FIELD(id), FIELD(op), FIELD(args), IF_SET(attended));

struct job_progress {
    int job;
    const char *step;
    int percent;     /* negative if unknown */
    const char *log; /* a line of it, in place of the two above, if the request had "log" */
};
CODEC(job_progress, FIELD(job), FIELD(step), FIELD(percent), IF_SET(log));

static const char *const job_status_names[] = {"queued", "running", "done", "failed", "cancelled"};

struct listed_error {
    const char *message, *remedy;
};
CODEC(listed_error, FIELD(message), FIELD(remedy));

struct job_listing {
    int id;
    const char *title, *subject;
    enum job_status status;
    const char *step;
    int percent;
    int64_t elapsed_ms;
    struct listed_error *error;
};
CODEC(job_listing, FIELD(id), FIELD(title), FIELD(subject), ENUM(status, job_status_names),
      FIELD(step), FIELD(percent), FIELD(elapsed_ms), POINTER(error, listed_error));

/* "job.log" and "job.cancel". */
struct job_request {
    int job;
};
CODEC(job_request, FIELD(job));

/* The event "question". With only an `id`, it says that this one no longer needs an answer. */
struct job_question {
    int64_t id;
    const char *title, *text;
    const char *offer; /* what a yes does: "allow it and go on" */
};
CODEC(job_question, FIELD(id), FIELD(title), FIELD(text), FIELD(offer));

/* "job.answer". */
struct job_answer {
    int64_t id;
    bool yes;
};
CODEC(job_answer, FIELD(id), FIELD(yes));

/* "subscribe" and "usage". With the `id` of a branch, the second gives its whole history. */
struct usage_request {
    const char *folder, *id;
    int samples;
};
CODEC(usage_request, BYTES(folder), FIELD(id), FIELD(samples));

/* Any request that only says where the user works. */
struct folder_request {
    const char *folder;
};
CODEC(folder_request, BYTES(folder));

/* The event "notice": something for a dashboard to tell the user. Both are safe to show. */
struct user_notice {
    const char *place, *text;
};
CODEC(user_notice, FIELD(place), FIELD(text));
