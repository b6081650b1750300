/* Running a host program as part of a job's step. */
#include "base/job.h"

struct job_process {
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
    struct job_process *process = user;
    if (process->capture.log)
        job_log(process->job, bytes, length);
    const char *lead = process->capture.percent_after;
    AUTO_FREE char *text = lead ? mem_strndup(bytes, length) : NULL;
    for (const char *at = text; at && (at = strstr(at, lead));) {
        at += strlen(lead);
        job_progress(process->job, MIN(strtod(at, NULL) / 100, 0.99));
    }
    if (!process->capture.lines)
        return;
    for (size_t i = 0; i < length; i++)
        process->lines += bytes[i] == '\n';
    job_progress(process->job, MIN((double)process->lines / process->capture.lines, 0.99));
}

static void on_done(void *user, struct proc_result *result)
{
    AUTO_FREE struct job_process *process = user;
    job_wait_result(process->wait, &process->capture, result);
}

static void on_cancel(void *user)
{
    proc_stop(((struct job_process *)user)->proc);
}

void job_spawn(struct job *job, const struct proc_spec *spec, struct job_capture capture)
{
    static const struct proc_events events = {on_output, on_done};
    struct job_process *process = mem_alloc(sizeof *process);
    *process = (struct job_process){job, job_wait(job, on_cancel, process), capture};
    struct proc_spec own = *spec;
    own.must_finish = job_is_committed(job);
    process->proc = proc_start(job_loop(job), &own, &events, process);
}
