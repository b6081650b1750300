/*
 * One branch: what is stored about it, and its live state. The core owns it. Work that changes a
 * branch runs in the job queue named by its id, so such jobs may keep the pointer: when a branch
 * goes, the jobs still queued for it are cancelled before they run.
 */
#pragma once

#include "branch/core.h"
#include "branch/history.h"
#include "branch/messages.h"
#include "link/link.h"

/* The value of a branch's `activity` while none is under way. */
#define STATUS_IDLE STATUS_UNKNOWN

/* A git repository in the branch whose work the user reviews. */
struct branch_repo {
    char *path;     /* in the guest */
    char *checkout; /* on the host, with a remote for it; or NULL */
    char *store;    /* the name of the host's copy of its objects */
    char *key;      /* names its refs in the store */
    char *base;     /* the commit where the branch began; or NULL */
};

CODEC(branch_repo, BYTES(path), BYTES(checkout), FIELD(store), FIELD(key), FIELD(base));

/* What is known of a branch in the trash; see trash.h. */
struct trashed {
    double time;
    char *saved;      /* the id of the git work that was saved with it, if any was */
    int64_t size;     /* of its files and checkpoints; negative if its host cannot tell */
    bool rolled_back; /* these are the files that a rollback replaced */
    bool was_running;
};

CODEC(trashed, FIELD(time), FIELD(saved), FIELD(size), FIELD(rolled_back), FIELD(was_running));

struct branch {
    struct core *core;
    struct engine *engine; /* of its host; the local one unless its maker says otherwise */
    char *id, *name;
    char *parent; /* the template's name */
    char *image;
    int64_t created;
    enum network_mode network;
    bool vm; /* it has a kernel of its own */
    struct limits limits;
    char *workdir;   /* where shells start; NULL for the home folder */
    char *subfolder; /* where those start that a person opens, if that differs */
    struct branch_repo *repos;
    size_t repo_count;
    struct machine_mount *mounts;
    size_t mount_count;
    struct setting_set *settings; /* what the features keep with it; see setting.h */
    struct trashed *trashed;      /* NULL for a live branch */

    enum branch_status activity; /* creating, starting, stopping, destroying or idle */
    char *pause_reason;  /* if Coppice paused it by itself: completes "it was paused because" */
    int builder_job;     /* of a build's machine */
    bool internal;       /* Coppice's own, like a build's or a spare: users do not see it */
    bool asked_by_agent; /* it is being made over MCP */
    bool unpaired;       /* it gets no remote in a checkout */
    bool bare;           /* only the helper runs; users see it as stopped */
    struct link *link;
    uv_timer_t *relink;
    unsigned relink_ms;
    struct waiter **waiters;
    size_t waiter_count;
    int64_t brokered; /* bytes that have passed the broker, which no engine sees */
    struct history history;
};

/* Sets the key of the repository at that index of the branch, or saved work, with that id. */
void branch_repo_set_key(struct branch_repo *repo, const char *id, size_t index);

bool branch_check_name(const char *name, struct error *error);

bool network_mode_parse(const char *name, enum network_mode *mode);

/* Adds a branch to the core, in memory only. With a NULL id it gets a new one. */
struct branch *branch_new(struct core *core, const char *id, const char *name);
/* The same, but not in core->branches until branch_enlist(). */
struct branch *branch_new_unlisted(struct core *core, const char *id, const char *name);
void branch_enlist(struct branch *branch); /* in its place by age */
void branch_free(struct branch *branch);
/* Tells everyone that it is gone, cancels its other jobs, and frees it. */
void branch_remove(struct branch *branch, const struct job *remover);

struct branch *branch_by_id(const struct core *core, const char *id);
struct branch *branch_by_name(const struct core *core, const char *name, struct error *error);

/* For a step of a job outside the branch's queue. Fails the step if the branch has gone. */
struct branch *branch_find_again(struct job *job, const struct core *core, const char *id);

bool branch_is_running(const struct branch *branch); /* its machine, bare or not */
bool branch_is_paused(const struct branch *branch);
struct obstacle branch_obstacle(const struct branch *branch);
enum branch_status
branch_status(const struct branch *branch);          /* as last known, until its host answers */
bool branch_is_stopped(const struct branch *branch); /* false while that is unsure */
void branch_set_activity(struct branch *branch, enum branch_status activity);
const char *branch_status_name(const struct branch *branch);
json_t *branch_describe(const struct branch *branch);
/* A job in its queue. Without a verb it is quiet. */
struct job *branch_job(struct branch *branch, const char *verb);

/* Cancels its jobs of that priority or below; see job.h. */
void branch_preempt(const struct branch *branch, enum job_priority priority, const char *why);

enum branch_condition {
    BRANCH_LINKED, /* the helper answers */
    BRANCH_READY,  /* and init has booted */
    BRANCH_USABLE, /* and nothing else is under way */
};

bool branch_is(const struct branch *branch, enum branch_condition condition);
/* Makes the current step wait for that, and fail if it cannot come about. */
void branch_await(struct branch *branch, struct job *job, enum branch_condition condition);

/* Keeps a link open for as long as the machine runs. */
void branch_connect(struct branch *branch);
void branch_refresh(struct branch *branch); /* after a change that no job of ours made */
void branch_drop_link(struct branch *branch, const char *fault); /* failing what runs on it */
void branch_linked(struct branch *branch, int fd);
void branch_stopped(struct branch *branch);
