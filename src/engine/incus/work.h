/*
 * The frame of an operation on one instance: it waits for the host, holds the instance against
 * other work and against news from outside, runs its steps, and lets go.
 */
#pragma once

#include "engine/incus/incus.h"

struct work {
    struct incus *incus;
    char *id;                  /* as the caller knows it */
    char *name;                /* as Incus does */
    char *title;               /* as the user does */
    struct instance *instance; /* once it is held */
    char *key;
    const struct step *steps;
    void (*failed)(struct work *work); /* optional; also if the host could not be reached */
    struct api_reply reply;
    /* The rest is the operation's own. */
    char *other;
    json_t *body;
    int64_t *total;
    bool flag;
};

/* Runs `steps`, each with the returned work as its state, after the current step. */
struct work *work_call(struct incus *incus, struct job *job, const char *prefix, const char *id,
                       const struct step *steps);

/* The rest add to a step of the work. `verb` is for errors; `tail` follows the instance's URL. */
void work_ask(struct job *job, struct work *work, const char *verb, struct api_request request,
              const char *tail);
void work_read(struct job *job, struct work *work); /* brings the instance up to date */
/* Makes the instance from `source`, which is taken. `member` may be NULL. */
void work_make(struct job *job, struct work *work, const struct machine_config *config,
               const char *pool, json_t *source, const char *member);
void work_reshape(struct job *job, struct work *work, const struct machine_config *config);
void work_halt(struct job *job, struct work *work, bool force); /* if it is up */
void work_rename(struct job *job, struct work *work, const char *prefix, const char *id);

/* Whole steps, whose state is a work. The first halts and deletes the instance, if there is one. */
void work_remove_step(struct job *job, void *state);
void work_reshape_step(struct job *job, void *state); /* to work_config() */
/* Gives a stopped branch its usual shape, so that it boots as it should if started from outside. */
void work_settle_step(struct job *job, void *state);

/* These return at once. */
struct machine_config work_config(const struct work *work); /* neutral if nothing owns it */
bool work_require(const struct incus *incus, const struct instance *instance, const char *title,
                  struct error *error); /* that it exists, and can be reached */

/* copies.c: puts its NEXT_PREFIX copy in the place of the machine, which is held. */
void incus_promote(struct job *job, struct work *work);
