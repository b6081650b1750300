#include "link/run.h"

#include "link/splice.h"

enum { OUTPUT_LIMIT = 16 << 20 };

struct run {
    struct splice splice; /* without a wire unless it is piped */
    struct job *job;
    struct job_wait *wait;
    struct job_capture capture;
    struct proc_result result;
};

static void on_closed(void *user, int status, const char *reason)
{
    AUTO_FREE struct run *run = user;
    wire_finish(run->splice.wire);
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
    stream_close(run->splice.stream);
    on_closed(run, STREAM_FAILED, reason);
}

static void on_cancel(void *user)
{
    abandon(user, "cancelled");
}

static void on_data(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct run *run = user;
    if (run->splice.wire && !is_stderr) {
        splice_to_wire(run, false, bytes, length);
        return;
    }
    stream_consumed(run->splice.stream, length);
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
    if (run->splice.wire)
        splice_end_wire(run);
}

static void on_drained(void *user)
{
    struct run *run = user;
    if (run->splice.wire)
        splice_resume_wire(run);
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
    *run = (struct run){.job = job, .wait = job_wait(job, on_cancel, run), .capture = capture};
    run->splice.stream = stream_open(link, command, &events, run);
    return run;
}

void link_run(struct job *job, struct link *link, const struct command *command,
              struct run_input input, struct job_capture capture)
{
    struct run *run = start(job, link, command, capture);
    if (run) {
        stream_write(run->splice.stream, input.bytes, input.length);
        stream_end(run->splice.stream);
    }
}

int link_run_piped(struct job *job, struct link *link, const struct command *command,
                   struct job_capture capture)
{
    static const struct wire_events events = {splice_to_stream, splice_end_stream,
                                              splice_acknowledge};
    struct run *run = start(job, link, command, capture);
    if (!run)
        return -1;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0) {
        error_errno(job_error(job), "%s", capture.what);
        return -1;
    }
    run->splice.wire = wire_new(job_loop(job), ends[0], &events, run);
    return ends[1];
}
