/* The embedded engine's state, shared by the files of this folder that run in the server. */
#pragma once

#include "base/finding.h"
#include "engine/engine.h"
#include "engine/local/common/cgroup.h"
#include "engine/local/common/cores.h"

/* A machine from the start of its monitor until its cgroups are gone. */
struct running {
    struct local *local;
    char *id;
    char *folder; /* in the run folder: lock, link, ending and cgroups.json */
    struct cgroups cgroups;
    int pid, pidfd; /* of the monitor */
    uv_poll_t *exit_watch;
    uv_timer_t *deadline;
    struct wire *started; /* the pipe on which the start is reported */
    struct error start_error;
    struct job_wait *start_wait, *stop_wait;
    cpu_set_t cores;       /* none if it may use all */
    int64_t recent_cpu_us; /* between the last two samples */
    bool vm, bare;
    bool reaping;
    bool copying; /* it may be frozen for a moment, which is no pause */
};

struct disk_usage {
    char *id;
    int64_t bytes;
    int64_t cpu_us; /* when it was measured: a machine that has not run has written nothing */
    bool stale;
    struct usage last;
    int cpu_stat; /* kept open while it runs: finding the file costs more than reading it */
    unsigned idle_samples;
};

struct local {
    struct engine engine;
    uv_loop_t *loop;
    const struct paths *paths;
    const struct engine_events *events;
    void *user;
    char *store;
    char *helper; /* its name in the store, once written */
    struct cgroups base;
    struct running **running;
    size_t running_count;
    struct disk_usage *disks;
    size_t disk_count;
    uint64_t measure_began, measure_due;
    int64_t free_space; /* when the last measuring began */
    uint64_t measure_soonest;
    bool measuring;
    bool moving;           /* a machine, to other cores */
    unsigned subprocesses; /* under way */
    struct proc *tidying;
    bool tidy_again;
    bool opened; /* and not closing: both wait for every subprocess */
};

static inline struct local *local_of(struct engine *engine)
{
    return (struct local *)engine;
}

/* local_call.c: runs `coppice __engine VERB STORE ARG...`. */
typedef void local_done_fn(void *user, const json_t *result, const struct error *error);
struct proc *local_call(struct local *local, const char *verb, const char *const *args,
                        local_done_fn *done, void *user);
local_done_fn local_end_wait; /* for a `user` that is a job's wait */

/* running.c */
struct running *running_find(struct local *local, const char *id);
void running_adopt_all(struct local *local);
void running_start(struct local *local, struct job *job, const struct machine_config *config);
void running_stop(struct running *running, struct job *job, bool force);
void running_pause(struct running *running, struct job *job, bool paused);
void running_free(struct running *running);
/* Around a copy that freezes the machine. After a crash in between, the next server thaws it. */
bool running_begin_copy(struct running *running, struct error *error);
void running_end_copy(struct running *running);

/* copies.c */
void copies_clone(struct engine *engine, struct job *job, const struct clone_request *request);
bool copies_have_layers(const struct local *local);
void copies_tidy(struct local *local); /* in the background, after what may have changed layers */

/* placement.c */
void placement_choose(struct running *running, int millicpus); /* before it starts */
void placement_adopt(struct running *running);
void placement_balance(struct local *local); /* after each sample */

/* rename.c */
bool rename_machine(struct engine *engine, const char *id, const char *new_id, struct error *error);

/* replace.c */
void replace_machine(struct engine *engine, struct job *job, const char *id, const char *source,
                     const char *keep_as);

/* usage.c */
void usage_track(struct local *local, const char *id);
void usage_forget(struct local *local, const char *id);
void usage_sample(struct engine *engine);
void usage_measure(struct engine *engine, struct job *job, const struct strv *ids, bool alone,
                   int64_t *size);

/* checks.c */
void checks_run(struct engine *engine, struct job *job, json_t *findings);
/* Runs a subprocess, and adds the finding. Its level applies only if that fails. */
void checks_probe(struct local *local, struct job *job, const char *verb, const char *const *args,
                  json_t *findings, struct finding finding);
bool checks_admit(struct engine *engine, const struct machine_config *config, struct error *error);
