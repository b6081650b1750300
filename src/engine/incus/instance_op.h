/*
 * An operation on one instance: it waits for the host, holds the instance against other
 * operations and inventory updates, runs its steps, and releases it.
 */
#pragma once

#include "engine/incus/incus.h"

struct instance_op;

typedef void instance_op_fn(struct job *job, struct instance_op *op);

struct instance_op {
    struct incus *incus;
    char *id;                  /* as the caller knows it */
    char *name;                /* as Incus does */
    char *title;               /* as the user does */
    struct instance *instance; /* once it is held */
    char *key;
    instance_op_fn *const *steps;
    void (*failed)(struct instance_op *op); /* optional; also if the host could not be reached */
    struct api_reply reply;
    /* The rest is the operation's own. */
    char *other;
    json_t *body;
    int64_t *total;
    bool flag;
};

/* After the current step, runs `steps`, which end with NULL, on the returned operation. */
struct instance_op *instance_op_call(struct incus *incus, struct job *job, const char *prefix,
                                     const char *id, instance_op_fn *const *steps);

/* These are called from a step. `verb` is for errors; `tail` follows the instance's URL. */
void instance_op_request(struct job *job, struct instance_op *op, const char *verb,
                         struct api_request request, const char *tail);
void instance_op_read(struct job *job, struct instance_op *op); /* brings the instance up to date */
/* Makes the instance from `source`, which is taken. `member` may be NULL. */
void instance_op_make(struct job *job, struct instance_op *op, const struct machine_config *config,
                      const char *pool, json_t *source, const char *member);
void instance_op_reshape(struct job *job, struct instance_op *op,
                         const struct machine_config *config);
void instance_op_stop(struct job *job, struct instance_op *op, bool force); /* if it is up */
void instance_op_rename(struct job *job, struct instance_op *op, const char *prefix,
                        const char *id);

/* These are steps. The first stops and deletes the instance, if there is one. */
void instance_op_remove_step(struct job *job, struct instance_op *op);
void instance_op_reshape_step(struct job *job,
                              struct instance_op *op); /* to instance_op_config() */
/* Gives a stopped branch its usual shape, so that it boots as it should if started from outside. */
void instance_op_settle_step(struct job *job, struct instance_op *op);

/* These return at once. */
struct machine_config
instance_op_config(const struct instance_op *op); /* neutral if nothing owns it */
bool instance_op_require(const struct incus *incus, const struct instance *instance,
                         const char *title,
                         struct error *error); /* that it exists, and can be reached */

/* copies.c: puts its NEXT_PREFIX copy in the place of the machine, which is held. */
void incus_promote(struct job *job, struct instance_op *op);
/* Makes the held instance a copy of the machine or checkpoint op->other. */
void incus_copy_step(struct job *job, struct instance_op *op);

/* snapshots.c. A checkpoint is one of its owner's snapshots, unless an instance has its name. */
bool snapshot_is(const struct incus *incus, const char *id);
char *snapshot_name(const char *id);
char *snapshot_owner(const char *id);
void snapshot_take(struct incus *incus, struct job *job, const char *id); /* or makes an instance */
