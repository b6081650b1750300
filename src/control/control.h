/* A client's connection to the server. Callbacks run from the loop, and may make further calls. */
#pragma once

#include "control/messages.h"
#include "control/protocol.h"

struct control_events {
    void (*event)(void *user, const char *name, json_t *data); /* optional */
    void (*lost)(void *user); /* after failing the open calls; optional; may free the connection */
    void (*answered)(void *user); /* optional: after any call has ended */
    /* Optional. With it, the jobs of our calls may wait for a "job.answer". */
    void (*asked)(void *user, json_t *question);
};

/* Exactly one of `result` and `error` is set. Neither outlives the callback unless it is kept. */
typedef void control_done_fn(void *user, json_t *result, const struct error *error);
typedef void control_progress_fn(void *user, const json_t *progress);

struct control;

struct control *control_new(uv_loop_t *loop, int fd, const struct control_events *events,
                            void *user);
void control_free(struct control *control); /* no callback follows; NULL is allowed */

/* Takes `args`, which may be NULL. The callbacks may be NULL. */
void control_call(struct control *control, const char *op, json_t *args, control_done_fn *done,
                  control_progress_fn *progress, void *user);
/* Drops that user's callbacks. Work that was only for their sake is cancelled. */
void control_forget(struct control *control, const void *user);

struct strv
control_notes(const json_t *result); /* any result may have some; the caller frees them */
