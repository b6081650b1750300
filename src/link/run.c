#include "link/run.h"

#include "base/wire.h"

enum { OUTPUT_LIMIT = 16 << 20 };

struct run {
    struct job *job;
    struct job_wait *wait;
    struct job_capture capture;
    struct stream *stream;
    struct wire *pipe; /* or NULL */
    size_t owed;       /* written to the pipe and not yet acknowledged */
    struct proc_result result;
};

static void on_closed(void *user, int status, const char *reason)
{
    AUTO_FREE struct run *run = user;
    wire_finish(run->pipe);
    run->result.status = status;
    if (reason) {
        run->capture.status = NULL;
        buf_printf(&run->result.err, "\n%s", reason);
    }
    job_wait_result(run->wait, &run->capture, &run->result);
    proc_result_free(&run->result);
}

static void abandon(struct run *run, const char *reason)
{
    stream_close(run->stream);
    on_closed(run, STREAM_FAILED, reason);
}

static void on_cancel(void *user)
{
    abandon(user, "cancelled");
}

static void on_pipe_drained(void *user)
{
    struct run *run = user;
    stream_consumed(run->stream, run->owed);
    run->owed = 0;
}

static void on_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct run *run = user;
    if (run->pipe && !is_stderr) {
        wire_write(run->pipe, bytes, length);
        run->owed += length;
        if (!wire_backlog(run->pipe))
            on_pipe_drained(run);
        return;
    }
    stream_consumed(run->stream, length);
    if (run->capture.log)
        job_log(run->job, bytes, length);
    if (is_stderr || (run->capture.log && !run->capture.out))
        proc_add_tail(&run->result.err, bytes, length);
    else if (run->capture.out)
        buf_add(&run->result.out, bytes, length);
    if (run->result.out.length > OUTPUT_LIMIT)
        abandon(run, "it printed more than 16 MiB");
}

static void on_eof(void *user)
{
    struct run *run = user;
    if (run->pipe)
        wire_shutdown(run->pipe);
}

static void on_drained(void *user)
{
    struct run *run = user;
    if (run->pipe)
        wire_pause(run->pipe, false);
}

static size_t on_pipe_data(void *user, const char *bytes, size_t length)
{
    struct run *run = user;
    stream_write(run->stream, bytes, length);
    wire_pause(run->pipe, stream_backlog(run->stream));
    return length;
}

static void on_pipe_end(void *user)
{
    stream_end(((struct run *)user)->stream);
}

static struct run *start(struct job *job, struct link *link, const struct command *command,
                         struct job_capture capture)
{
    static const struct stream_events events = {
        .data = on_data, .eof = on_eof, .drained = on_drained, .closed = on_closed};
    if (!link) {
        error_set(job_error(job), NULL, "%s: the branch is not running", capture.what);
        return NULL;
    }
    struct run *run = mem_alloc(sizeof *run);
    *run = (struct run){job, job_wait(job, on_cancel, run), capture};
    run->stream = stream_open(link, command, &events, run);
    return run;
}

void link_run(struct job *job, struct link *link, const struct command *command,
              struct run_input input, struct job_capture capture)
{
    struct run *run = start(job, link, command, capture);
    if (run) {
        stream_write(run->stream, input.bytes, input.length);
        stream_end(run->stream);
    }
}

int link_run_piped(struct job *job, struct link *link, const struct command *command,
                   struct job_capture capture)
{
    static const struct wire_events events = {on_pipe_data, on_pipe_end, on_pipe_drained};
    struct run *run = start(job, link, command, capture);
    if (!run)
        return -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_errno(job_error(job), "%s", capture.what);
        return -1;
    }
    run->pipe = wire_new(job_loop(job), ends[0], &events, run);
    return ends[1];
}
