#include "review/attempt.h"

#include "base/loop.h"

struct trial {
    struct attempt attempt;
    struct job *caller, *job;
    struct job_wait *wait;
    uv_timer_t *timer;
};

static void on_cancel(void *user)
{
    job_cancel(((struct trial *)user)->job, "cancelled");
}

static void on_deadline(uv_timer_t *timer)
{
    const struct trial *trial = timer->data;
    AUTO_FREE char *why = mem_printf("no answer within %d seconds", trial->attempt.seconds);
    job_cancel(trial->job, why);
}

static void run_work(struct job *job, void *state)
{
    const struct trial *trial = state;
    trial->attempt.run(job, trial->attempt.state);
}

/* As the routine's free_state, this runs however the job ends, even if it never began. */
static void end_trial(void *state)
{
    struct trial *trial = state;
    const struct job_info *info = job_info(trial->job);
    loop_drop(trial->timer);
    json_array_extend(json_object_get(job_info(trial->caller)->result, "notes"),
                      json_object_get(info->result, "notes"));
    if (trial->attempt.failure && info->error.message)
        error_copy(trial->attempt.failure, &info->error);
    job_wait_done(trial->wait, trial->attempt.failure ? NULL : &info->error);
}

struct job *attempt_start(struct job *job, struct jobs *jobs, struct attempt attempt)
{
    static const struct step steps[] = {{NULL, run_work}, {0}};
    static const struct routine routine = {sizeof(struct trial), steps, .free_state = end_trial};
    struct job *own = job_new(jobs, attempt.queue, job_info(job)->subject, NULL);
    struct trial *trial = job_call(own, &routine);
    *trial = (struct trial){attempt, job, own, job_wait(job, on_cancel, trial),
                            loop_timer(job_loop(job), trial)};
    if (attempt.seconds)
        uv_timer_start(trial->timer, on_deadline, attempt.seconds * (uint64_t)1000, 0);
    return own;
}
