#include "base/job_sleep.h"

#include "base/loop.h"

static void wake(void *user)
{
    uv_timer_t *timer = user;
    job_wait_done(timer->data, NULL);
    loop_drop(timer);
}

static void on_expired(uv_timer_t *timer)
{
    wake(timer);
}

void job_sleep(struct job *job, uint64_t ms)
{
    uv_timer_t *timer = loop_timer(job_loop(job), NULL);
    timer->data = job_wait(job, wake, timer);
    uv_timer_start(timer, on_expired, ms, 0);
}
