/* Calls to Incus's REST API, as parts of a job. Those that one step makes run in their order. */
#pragma once

#include "engine/incus/channel.h"

/* Incus's own numbers. */
enum { INCUS_STOPPED = 102, INCUS_RUNNING = 103, INCUS_FROZEN = 110, INCUS_ERROR = 112 };
enum { HTTP_FORBIDDEN = 403, HTTP_NOT_FOUND = 404, HTTP_CHANGED = 412, HTTP_ANY = -1 };

struct api_reply {
    json_t *metadata; /* of the answer; or, for a background operation, all of that */
    char *etag;
    long refusal; /* the HTTP status of one that was tolerated, or 0 */
    char *reason; /* for that, made safe */
};

/* All is copied, but for `body`, which is taken, and `reply`, which must outlive the step. */
struct api_request {
    const char *what; /* its error's first words: "cannot start fix-auth" */
    const char *method;
    json_t *body;
    struct api_reply *reply;
    long tolerated; /* a refusal with this HTTP status is no error */
    const char *const *headers;
    const char *bytes; /* to send instead of JSON; not copied */
    size_t length;
    const char *file; /* likewise, but the name is copied */
    bool runs_on;     /* do not wait for its background operation */
    bool outside_project;
};

/* `path` follows "/1.0", and may have a query. What is filled in must be escaped if need be. */
void api_call(struct incus_channel *channel, struct job *job, struct api_request request,
              const char *path, ...) PRINTF(4, 5);
/* Removes the project and the trust that `made` says we set up; see settings.h. */
void api_undo_setup(struct incus_channel *channel, struct job *job, const json_t *made,
                    const char *project);
void api_reply_free(struct api_reply *reply);
/* A request's whole target, in the host's project. The caller frees these. */
char *api_target(const struct incus_channel *channel, const char *path, ...) PRINTF(2, 3);
char *api_escape(const char *text);
