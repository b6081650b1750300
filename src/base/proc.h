/* Other programs, each in a session of its own, started from an argument vector. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <uv.h>

/* As argv[0]: the very program that is running, even if its file has been replaced. */
#define PROC_SELF "coppice"

/* The user's editor. As in git, a shell reads the variable, which may hold options. */
#define PROC_EDITOR(path) \
    LIST("sh", "-c", "eval \"exec ${VISUAL:-${EDITOR:-vi}}\" '\"$1\"'", "sh", path)

struct proc_spec {
    const char *const *argv;
    const char *const *env; /* "NAME=value" to set and "NAME" to unset, over our own */
    bool empty_env;         /* start from no variables at all */
    const char *cwd;
    const char *input; /* its stdin; by default /dev/null */
    size_t input_length;
    /* Descriptors for it, which stay the caller's. 0 means none. */
    int stdout_fd; /* instead of collecting its output */
    int fd3, fd4;
    const char *file; /* to run in place of argv[0], which is then only its name */
    bool must_finish; /* after a crash, the next server waits for it instead of killing it */
};

struct proc_result {
    int status;     /* its exit status, 128 + a signal, or 127 if it did not start */
    struct buf out; /* bounded; the callback may take it */
    struct buf err; /* the end of it */
};

struct proc_events {
    void (*output)(void *user, const char *bytes, size_t length); /* optional; stdout and stderr */
    void (*done)(void *user, struct proc_result *result);
};

struct proc;

/* `done` always runs, from the loop; after it the handle is gone. */
struct proc *proc_start(uv_loop_t *loop, const struct proc_spec *spec,
                        const struct proc_events *events, void *user);
int proc_pid(const struct proc *proc); /* 0 unless it is running */
/* Asks its process group to end, and kills it a few seconds later. */
void proc_stop(struct proc *proc);
/* Kills its process group and frees the handle. `done` does not run. Not from its own callbacks. */
void proc_cancel(struct proc *proc);

/* Starts a program that outlives us, with stdout and stderr at `stdout_fd` or /dev/null. */
bool proc_detach(uv_loop_t *loop, const struct proc_spec *spec, int *pid, struct error *error);
/* Runs to the end, for callers without a loop. True for status 0. The caller frees the result. */
bool proc_run(const struct proc_spec *spec, struct proc_result *result);

/* Keeps only the last bytes of a program's messages. */
void proc_add_tail(struct buf *tail, const char *bytes, size_t length);
/* Sets "WHAT: the last lines of its stderr", made safe. Returns false. */
bool proc_error(const struct proc_result *result, const char *what, struct error *error);
void proc_result_free(struct proc_result *result);
