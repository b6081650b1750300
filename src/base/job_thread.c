/* Part of a step, in one of libuv's threads. */
#include "base/job.h"

struct threaded {
    uv_work_t request;
    void (*work)(void *state, struct error *error);
    void *state;
    struct job_wait *wait;
    struct error error;
};

static void run(uv_work_t *request)
{
    struct threaded *threaded = request->data;
    threaded->work(threaded->state, &threaded->error);
}

static void on_done(uv_work_t *request, int status UNUSED)
{
    AUTO_FREE struct threaded *threaded = request->data;
    job_wait_done(threaded->wait, &threaded->error);
    error_clear(&threaded->error);
}

void job_in_thread(struct job *job, void (*work)(void *state, struct error *error), void *state)
{
    struct threaded *threaded = mem_alloc(sizeof *threaded);
    *threaded = (struct threaded){{.data = threaded}, work, state, job_wait(job, NULL, NULL)};
    uv_queue_work(job_loop(job), &threaded->request, run, on_done);
}
