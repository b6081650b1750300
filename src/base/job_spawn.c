/* Running a host program as part of a job's step. */
#include "base/job.h"

struct spawned {
    struct job *job;
    struct job_wait *wait;
    struct job_capture capture;
    struct proc *proc;
    int lines;
};

void job_wait_result(struct job_wait *wait, const struct job_capture *capture,
                     struct proc_result *result)
{
    AUTO_ERROR struct error error = {0};
    if (capture->status)
        *capture->status = result->status;
    else if (result->status)
        proc_error(result, capture->what, &error);
    if (capture->out) {
        buf_free(capture->out);
        *capture->out = result->out;
        result->out = (struct buf){0};
    }
    job_wait_done(wait, &error);
}

static void on_output(void *user, const char *bytes, size_t length)
{
    struct spawned *spawned = user;
    if (spawned->capture.log)
        job_log(spawned->job, bytes, length);
    if (!spawned->capture.lines)
        return;
    for (size_t i = 0; i < length; i++)
        spawned->lines += bytes[i] == '\n';
    job_progress(spawned->job, MIN((double)spawned->lines / spawned->capture.lines, 0.99));
}

static void on_done(void *user, struct proc_result *result)
{
    AUTO_FREE struct spawned *spawned = user;
    job_wait_result(spawned->wait, &spawned->capture, result);
}

static void on_cancel(void *user)
{
    proc_stop(((struct spawned *)user)->proc);
}

void job_spawn(struct job *job, const struct proc_spec *spec, struct job_capture capture)
{
    static const struct proc_events events = {on_output, on_done};
    struct spawned *spawned = mem_alloc(sizeof *spawned);
    *spawned = (struct spawned){job, job_wait(job, on_cancel, spawned), capture};
    struct proc_spec own = *spec;
    own.must_finish = job_is_committed(job);
    spawned->proc = proc_start(job_loop(job), &own, &events, spawned);
}
