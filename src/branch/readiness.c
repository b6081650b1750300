/* A branch's live state: keeping its link open, and waking those who wait for it to be ready. */
#include "base/log.h"
#include "base/loop.h"
#include "base/text.h"
#include "branch/branch.h"
#include "branch/isolation.h"
#include "branch/mirror.h"

#include <unistd.h>

enum { FIRST_RELINK_MS = 20, LAST_RELINK_MS = 5000, TIMEOUT_MS = 180000 };

struct waiter {
    struct branch *branch;
    struct job_wait *wait;
    enum branch_condition condition;
    uv_timer_t *timer;
};

bool branch_is(const struct branch *branch, enum branch_condition condition)
{
    if (condition == BRANCH_USABLE && (branch->activity || branch->bare ||
                                       branch_is_paused(branch) || branch_obstacle(branch).reason))
        return false;
    return condition == BRANCH_LINKED ? link_greeted(branch->link) : link_ready(branch->link);
}

static void end_wait(struct waiter *waiter, const struct error *error)
{
    struct branch *branch = waiter->branch;
    ARRAY_REMOVE_VALUE(branch->waiters, branch->waiter_count, waiter);
    loop_drop(waiter->timer);
    job_wait_done(waiter->wait, error);
    free(waiter);
}

static bool is_possible(const struct branch *branch, enum branch_condition condition,
                        struct error *error)
{
    bool running = branch_is_running(branch);
    struct obstacle obstacle = branch_obstacle(branch);
    if (obstacle.passing || (condition == BRANCH_USABLE && branch->activity == STATUS_CREATING))
        return true;
    if (obstacle.reason)
        return error_set(
            error, obstacle.remedy, "%s is %s: %s", branch->name,
            branch_status_names[obstacle.missing ? STATUS_MISSING : STATUS_UNREACHABLE],
            obstacle.reason);
    if (!branch->activity && branch_is_paused(branch)) {
        AUTO_FREE char *resume = mem_printf("Let it go on with `coppice resume %s`.", branch->name);
        const char *reason = branch->pause_reason;
        return error_set(error, resume, "%s is paused%s%s", branch->name, reason ? " because " : "",
                         text_or(reason, ""));
    }
    if (condition != BRANCH_USABLE)
        return running ||
               error_set(error,
                         "A low --memory or --pids can cause this; see also `coppice doctor`.",
                         "%s stopped as it was booting", branch->name);
    if (branch->activity == STATUS_STARTING || (running && !branch->activity && !branch->bare))
        return true;
    const char *fault = isolation_stop_reason(branch);
    AUTO_FREE char *remedy = mem_printf("Start it with `coppice start %s`.", branch->name);
    return error_set(error, branch->activity == STATUS_DESTROYING ? NULL : remedy, "%s is %s%s%s",
                     branch->name, branch_status_name(branch), fault ? ": " : "",
                     text_or(fault, ""));
}

static void wake_waiters(struct branch *branch)
{
    for (size_t i = branch->waiter_count; i-- > 0;) {
        struct waiter *waiter = branch->waiters[i];
        AUTO_ERROR struct error error = {0};
        if (branch_is(branch, waiter->condition) || !is_possible(branch, waiter->condition, &error))
            end_wait(waiter, &error);
    }
}

static void announce(struct branch *branch)
{
    wake_waiters(branch);
    branch->core->events->branch_changed(branch->core->server, branch);
    core_changed(branch->core);
}

static void on_wait_cancelled(void *waiter)
{
    end_wait(waiter, NULL);
}

static void on_wait_expired(uv_timer_t *timer)
{
    struct waiter *waiter = timer->data;
    if (waiter->condition == BRANCH_USABLE && waiter->branch->activity)
        return; /* whatever is under way has limits of its own */
    AUTO_ERROR struct error error = {0};
    error_set(&error, "Stop it and start it again.", "%s did not %s within %d seconds",
              waiter->branch->name,
              link_greeted(waiter->branch->link) ? "finish booting" : "answer", TIMEOUT_MS / 1000);
    end_wait(waiter, &error);
}

void branch_await(struct branch *branch, struct job *job, enum branch_condition condition)
{
    branch->engine->ops->reach(branch->engine, NULL);
    if (branch_is(branch, condition) || !is_possible(branch, condition, job_error(job)))
        return;
    struct waiter *waiter = mem_alloc(sizeof *waiter);
    *waiter = (struct waiter){branch, job_wait(job, on_wait_cancelled, waiter), condition,
                              loop_timer(branch->core->loop, waiter)};
    uv_timer_start(waiter->timer, on_wait_expired, TIMEOUT_MS, TIMEOUT_MS);
    ARRAY_PUSH(branch->waiters, branch->waiter_count) = waiter;
}

void branch_set_activity(struct branch *branch, enum branch_status activity)
{
    branch->activity = activity;
    announce(branch);
}

void branch_remove(struct branch *branch, const struct job *remover)
{
    struct core *core = branch->core;
    AUTO_ERROR struct error gone = {0};
    error_set(&gone, NULL, "%s no longer exists", branch->name);
    while (branch->waiter_count)
        end_wait(branch->waiters[0], &gone);
    jobs_cancel(core->jobs, branch->id, remover, gone.message);
    core->events->branch_removed(core->server, branch);
    branch_free(branch);
    core_changed(core);
}

static void drop_link(struct branch *branch)
{
    struct link *link = branch->link;
    branch->link = NULL;
    link_free(link);
}

static void on_relink_due(uv_timer_t *timer)
{
    struct branch *branch = timer->data;
    if (!branch->link && branch_is_running(branch))
        branch->engine->ops->link(branch->engine, branch->id);
}

static void relink_later(struct branch *branch)
{
    branch->relink_ms = CLAMP(branch->relink_ms * 2, FIRST_RELINK_MS, LAST_RELINK_MS);
    loop_soon(branch->relink, on_relink_due, branch->relink_ms);
}

static void on_link_changed(void *user)
{
    announce(user);
}

static void on_link_lost(void *user, const char *fault)
{
    struct branch *branch = user;
    if (fault) {
        log_line("dropped the link to %s: %s", branch->name, fault);
        branch->relink_ms = LAST_RELINK_MS;
    } else if (link_greeted(branch->link)) {
        branch->relink_ms = MIN(branch->relink_ms, 10 * FIRST_RELINK_MS);
    }
    drop_link(branch);
    relink_later(branch);
    announce(branch);
}

void branch_drop_link(struct branch *branch, const char *fault)
{
    on_link_lost(branch, fault);
}

static void on_link_called(void *user, const struct link_call *call)
{
    struct branch *branch = user;
    branch->core->events->branch_called(branch->core->server, branch, call);
}

void branch_connect(struct branch *branch)
{
    branch->relink_ms = 0;
    on_relink_due(branch->relink);
}

void branch_refresh(struct branch *branch)
{
    branch_connect(branch);
    announce(branch);
}

void branch_linked(struct branch *branch, int fd)
{
    static const struct link_events events = {on_link_changed, on_link_lost, on_link_called};
    if (fd < 0) {
        relink_later(branch);
    } else if (branch->link) {
        close(fd);
    } else {
        branch->link = link_new(branch->core->loop, fd, &events, branch);
        if (branch->vm || !branch->engine->can.descriptors)
            link_set_plain(branch->link);
        branch->core->events->branch_linked(branch->core->server, branch);
        /* It may have been started from outside. Our own jobs see to this themselves. */
        if (mirror_is_needed(branch) && !branch->activity && !branch->internal)
            mirror_mounts(branch_job(branch, NULL), branch);
    }
}

void branch_stopped(struct branch *branch)
{
    uv_timer_stop(branch->relink);
    drop_link(branch);
    branch->bare = false;
    mem_replace(&branch->pause_reason, NULL);
    announce(branch);
}
