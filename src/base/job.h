/*
 * The job runner. Slow work is written as a routine: a table of steps over one state.
 *
 * A step is a plain function. It may start any number of asynchronous operations, each with a
 * job_wait(), or call other routines; the next step runs when all of them have ended. A step fails
 * by setting job_error(). That cancels the step's other waits and skips the remaining steps; then
 * the routine's `undo` steps run, and its caller fails in turn. `finally` steps run either way.
 * Neither kind can be cancelled, and their own errors are logged and passed over.
 */
#pragma once

#include "base/codec.h"
#include "base/proc.h"

#include <jansson.h>
#include <string.h>

struct job;

/*
 * ROUTINE(name, struct state, .steps = {{"Label", step}, {NULL, step}}, ...) defines the function
 *
 *     struct state *name(struct job *job, struct state state);
 *
 * which has the job run these steps on its own copy of the state, after the current step. A step is
 * a `void step(struct job *job, struct state *state)`, and its label is shown as progress. Optional
 * are `.undo` and `.finally`, two more tables; `.owns`, the members to free, listed as for a
 * CODEC(); and `.free_state`, a function for any others. Freeing happens however the routine ends,
 * also if it never began.
 */
#define ROUTINE(name, type, ...)                                                                 \
    JOB_STEPS(name, type, __VA_ARGS__)                                                           \
    static type *name(struct job *job, type state)                                               \
    {                                                                                            \
        return job_call(job, name##_step, memcpy(mem_alloc(sizeof state), &state, sizeof state), \
                        true);                                                                   \
    }                                                                                            \
    struct job

/* The same over a state that stays the caller's. The function is itself fit to be a step. */
#define SUBROUTINE(name, type, ...)                \
    JOB_STEPS(name, type, __VA_ARGS__)             \
    static void name(struct job *job, type *state) \
    {                                              \
        job_call(job, name##_step, state, false);  \
    }                                              \
    struct job

/* For those two macros. The function runs one step, or returns false if there is no such step. */
enum job_phase { JOB_PHASE_STEPS, JOB_PHASE_UNDO, JOB_PHASE_FINALLY, JOB_PHASE_FREE };
typedef bool job_steps_fn(struct job *job, void *state, enum job_phase phase, size_t index);
void *job_call(struct job *job, job_steps_fn *steps, void *state, bool owns_state);

#define JOB_STEPS(name, type, ...)                                                            \
    static bool name##_step(struct job *job, void *state, enum job_phase phase, size_t index) \
    {                                                                                         \
        typedef type Self;                                                                    \
        static const struct {                                                                 \
            struct {                                                                          \
                const char *label;                                                            \
                void (*run)(struct job *, type *);                                            \
            } steps[14], undo[2], finally[2];                                                 \
            void (*free_state)(type *);                                                       \
            struct codec_field owns[8];                                                       \
        } all = {__VA_ARGS__};                                                                \
        if (phase == JOB_PHASE_FREE)                                                          \
            codec_free(&(struct codec){sizeof(Self), all.owns}, state);                       \
        if (phase == JOB_PHASE_FREE && all.free_state)                                        \
            all.free_state(state);                                                            \
        size_t counts[] = {COUNT(all.steps), COUNT(all.undo), COUNT(all.finally), 0};         \
        __typeof__(&all.steps[0]) tables[] = {all.steps, all.undo, all.finally};              \
        if (index >= counts[phase] || !tables[phase][index].run)                              \
            return false;                                                                     \
        if (tables[phase][index].label)                                                       \
            job_label(job, "%s", tables[phase][index].label);                                 \
        tables[phase][index].run(job, state);                                                 \
        return true;                                                                          \
    }

enum job_status { JOB_QUEUED, JOB_RUNNING, JOB_DONE, JOB_FAILED, JOB_CANCELLED };

/* What others may read of a job. All text in it is safe to display. */
struct job_info {
    int id;
    char *title;
    char *subject; /* the name of its branch or template, or NULL */
    bool quiet;    /* not worth listing */
    enum job_status status;
    char *step;
    double progress;         /* 0 to 1, or negative if unknown */
    uint64_t started, ended; /* the loop's clock, in ms */
    struct buf log;          /* the end of it */
    struct error error;
    json_t *result; /* an object that steps fill in; "notes" lists job_note()'s remarks */
};

struct jobs_events {
    void (*changed)(void *user, struct job *job); /* its status, step or progress */
    void (*logged)(void *user, struct job *job, const char *line);
};

struct jobs;

struct jobs *jobs_new(uv_loop_t *loop, const struct jobs_events *events, void *user);
void jobs_free(struct jobs *jobs); /* once none is unfinished */
/* Oldest first; NULL past the end. Quiet jobs vanish when they end, and old ones later. */
struct job *jobs_at(const struct jobs *jobs, size_t index);
struct job *jobs_find(const struct jobs *jobs, int id);
/* Counts unfinished jobs in a queue, or all of them for NULL. */
size_t jobs_unfinished(const struct jobs *jobs, const char *queue);
/* Cancels a queue's unfinished jobs, or every one for NULL, but for `except`. */
void jobs_cancel(struct jobs *jobs, const char *queue, const struct job *except, const char *why);

/*
 * Makes a job, to be given its work by calling a routine. It starts from the loop, after the
 * earlier jobs of its queue, if it has one. Without a title it is quiet.
 */
struct job *job_new(struct jobs *jobs, const char *queue, const char *subject, const char *title);
const struct job_info *job_info(const struct job *job);
uv_loop_t *job_loop(const struct job *job);
void job_cancel(struct job *job, const char *why);

void job_repeat(struct job *job); /* runs the current step again afterwards: a loop */
void job_return(struct job *job); /* skips the rest of the current routine's steps */
void job_commit(struct job *job); /* from here on the job cannot be cancelled */
bool job_is_committed(const struct job *job);
struct error *job_error(struct job *job);

void job_label(struct job *job, const char *format, ...) PRINTF(2, 3);
void job_progress(struct job *job, double fraction);
void job_log(struct job *job, const char *bytes, size_t length);      /* any bytes, in any pieces */
void job_note(struct job *job, const char *format, ...) PRINTF(2, 3); /* the user must see it */
void job_result(struct job *job, const char *key, json_t *value);     /* takes the value */
void job_result_add(struct job *job, const char *key, json_t *item);  /* to that array, likewise */

/*
 * A guest can hang, and a job that waits for it holds up the branch's queue. So such a job lowers
 * its priority, and more urgent work for that branch cancels the jobs of a priority or below.
 */
enum job_priority { JOB_BACKGROUND, JOB_INTERRUPTIBLE };
void job_set_priority(struct job *job, const char *branch_id, enum job_priority priority);
void jobs_preempt(struct jobs *jobs, const char *branch_id, enum job_priority priority,
                  const char *why);

struct job_wait;

/* `cancel` may be NULL. Cancelled or not, the operation must end with job_wait_done(). */
struct job_wait *job_wait(struct job *job, void (*cancel)(void *user), void *user);
/* Shaped to be a callback. `error` is NULL for success, and is copied. */
void job_wait_done(void *wait, const struct error *error);

/* Waits for an unfinished job, showing its progress as ours and failing if it does. */
void job_await(struct job *job, struct job *other);
/* The same, for a job that was started on this one's behalf: its notes become ours. */
void job_await_with_notes(struct job *job, struct job *other);

/* Whether it is that job, or waits for it by way of awaited jobs and children. */
bool job_waits_for(const struct job *job, const struct job *other);

/* For part of a step that must run in another queue, has a deadline, or may fail. */
struct child_job {
    const char *queue;     /* NULL to run at once */
    int seconds;           /* after which it is cancelled; 0 for never */
    struct error *failure; /* if set, gets its error, and the parent goes on */
};

/*
 * Makes a job, to be given its work. The parent's step lasts until that has ended, cancelled or
 * not, so the work may use the parent's state. Its notes become the parent's.
 */
struct job *job_child(struct job *parent, struct child_job options);

/* Part of the current step, for work that would hold up the loop. It must not touch the job. */
void job_in_thread(struct job *job, void (*work)(void *state, struct error *error), void *state);

/* What a step wants from a program that it runs. The pointers must outlive the step. */
struct job_capture {
    const char *what; /* its error's first words: "cannot fetch" */
    struct buf *out;
    int *status;               /* if set, a status other than 0 is no error */
    bool log;                  /* copy its output to the job's log */
    int lines;                 /* about how many it will log, to show progress by */
    const char *percent_after; /* or the words that come before each percentage in its output */
};

void job_spawn(struct job *job, const struct proc_spec *spec, struct job_capture capture);
/* Ends a wait with a program's result, as `capture` asks. */
void job_wait_result(struct job_wait *wait, const struct job_capture *capture,
                     struct proc_result *result);
