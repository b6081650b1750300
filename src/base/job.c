#include "base/job.h"

#include "base/loop.h"
#include "base/text.h"

enum { LOG_LIMIT = 256 * 1024, LINE_LIMIT = 2000, KEPT_JOBS = 50 };

/* One routine that has been called. */

struct stack_frame {
    job_steps_fn *steps;
    void *state;
    bool owns_state;
    enum job_phase phase;
    size_t next;
    bool begun;
    bool failed;
    bool cleaning; /* called from undo or finally steps */
};

struct job_wait {
    struct job *job;
    void (*cancel)(void *user);
    void *user;
};

struct job {
    struct job_info info;
    struct jobs *jobs;
    char *queue;
    uv_timer_t *timer;
    struct stack_frame *calls; /* a stack */
    size_t call_count;
    size_t running; /* how many calls had begun when the current step ran */
    struct job_wait **waits;
    size_t wait_count;
    struct error step_error;
    struct job *awaited;
    struct job_wait *awaited_wait;
    bool takes_notes; /* those of `awaited` */
    char *cancel_reason;
    bool committed;
    struct buf line; /* logged, without its newline yet */
    char *yields_to; /* the branch for whose other work it may be cancelled, or NULL */
    enum job_priority priority;
    struct job *parent; /* of a child, which has the next three too */
    struct job_wait *parent_wait;
    struct child_job options;
    uv_timer_t *deadline;
};

struct jobs {
    uv_loop_t *loop;
    const struct jobs_events *events;
    void *user;
    struct job **items;
    size_t count;
    int last_id;
};

static void advance(uv_timer_t *timer);

static bool is_over(const struct job *job)
{
    return job->info.status >= JOB_DONE;
}

static bool is_cleaning(const struct job *job)
{
    const struct stack_frame *call = job->running ? &job->calls[job->running - 1] : NULL;
    return call && (call->cleaning || call->phase != JOB_PHASE_STEPS);
}

static void announce(struct job *job)
{
    job->jobs->events->changed(job->jobs->user, job);
    for (size_t i = 0; i < job->jobs->count; i++) {
        struct job *follower = job->jobs->items[i];
        if (follower->awaited != job)
            continue;
        follower->info.progress = is_over(job) ? -1 : job->info.progress;
        if (job->info.step)
            mem_replace(&follower->info.step, job->info.step);
        if (is_over(job)) {
            const json_t *notes = json_object_get(job->info.result, "notes");
            for (size_t k = 0; follower->takes_notes && k < json_array_size(notes); k++)
                job_note(follower, "%s", json_string_value(json_array_get(notes, k)));
            follower->awaited = NULL;
            job_wait_done(follower->awaited_wait, &job->info.error);
        }
        announce(follower);
    }
}

static void job_free(struct job *job)
{
    free(job->info.title);
    free(job->info.subject);
    free(job->info.step);
    buf_free(&job->info.log);
    error_clear(&job->info.error);
    json_decref(job->info.result);
    free(job->queue);
    free(job->yields_to);
    free(job->calls);
    free(job->waits);
    free(job->cancel_reason);
    buf_free(&job->line);
    free(job);
}

static void report_to_parent(struct job *job)
{
    struct error *failure = job->options.failure;
    loop_drop(job->deadline);
    json_array_extend(json_object_get(job->parent->info.result, "notes"),
                      json_object_get(job->info.result, "notes"));
    if (failure && job->info.error.message)
        error_copy(failure, &job->info.error);
    job_wait_done(job->parent_wait, failure ? NULL : &job->info.error);
}

static void finish(struct job *job)
{
    struct jobs *jobs = job->jobs;
    if (job->parent)
        report_to_parent(job);
    loop_drop(job->timer);
    job->info.ended = uv_now(jobs->loop);
    job->info.status = !job->info.error.message ? JOB_DONE
                       : job->cancel_reason     ? JOB_CANCELLED
                                                : JOB_FAILED;
    announce(job);
    size_t kept = 0;
    for (size_t i = jobs->count; i-- > 0;) {
        struct job *other = jobs->items[i];
        if (other->info.status == JOB_QUEUED) {
            loop_soon(other->timer, advance, 0);
        } else if (is_over(other) && (other->info.quiet || ++kept > KEPT_JOBS)) {
            ARRAY_REMOVE(jobs->items, jobs->count, i);
            job_free(other);
        }
    }
}

static bool must_queue(const struct job *job)
{
    for (size_t i = 0; job->queue && job->jobs->items[i] != job; i++)
        if (!is_over(job->jobs->items[i]) && text_equal(job->jobs->items[i]->queue, job->queue))
            return true;
    return false;
}

static void cancel_waits(struct job *job)
{
    for (size_t i = job->wait_count; i-- > 0;) {
        struct job_wait *wait = i < job->wait_count ? job->waits[i] : NULL;
        void (*cancel)(void *) = wait ? wait->cancel : NULL;
        if (cancel) {
            wait->cancel = NULL;
            cancel(wait->user);
        }
    }
}

static void pop_call(struct job *job)
{
    struct stack_frame call = job->calls[--job->call_count];
    call.steps(job, call.state, JOB_PHASE_FREE, 0);
    if (call.owns_state)
        free(call.state);
}

static void fail_call(struct job *job)
{
    while (job->call_count && !job->calls[job->call_count - 1].begun)
        pop_call(job);
    struct stack_frame *call = job->call_count ? &job->calls[job->call_count - 1] : NULL;
    if (call && call->phase == JOB_PHASE_STEPS) {
        call->phase = JOB_PHASE_UNDO;
        call->next = 0;
        call->failed = true;
    }
}

static void take_error(struct job *job)
{
    if (job->cancel_reason && !is_cleaning(job) && !job->info.error.message)
        error_set(&job->step_error, NULL, "%s", job->cancel_reason);
    if (!job->step_error.message)
        return;
    AUTO_FREE char *safe = text_safe(job->step_error.message, TEXT_KEEP_NEWLINES);
    job_log(job, "\n", 1);
    buf_printf(&job->info.log, "error: %s\n", safe); /* a client gets it with the answer */
    if (!is_cleaning(job) && !job->info.error.message)
        error_copy(&job->info.error, &job->step_error);
    error_clear(&job->step_error);
    fail_call(job);
}

/* Pops finished routines until one has a step to run. False if none has. */
static bool run_next_step(struct job *job)
{
    while (job->call_count) {
        struct stack_frame *call = &job->calls[job->call_count - 1];
        call->begun = true;
        job->running = job->call_count;
        for (; call->phase < JOB_PHASE_FREE; call->phase++, call->next = 0)
            if ((call->phase != JOB_PHASE_UNDO || call->failed) &&
                call->steps(job, call->state, call->phase, call->next++))
                return true;
        bool failed = call->failed;
        pop_call(job);
        if (failed)
            fail_call(job);
    }
    return false;
}

/* Routines that one step called run in the order of the calls. */
static void reverse_new_calls(struct job *job)
{
    for (size_t low = job->running, high = job->call_count; low + 1 < high; low++, high--) {
        struct stack_frame swapped = job->calls[low];
        job->calls[low] = job->calls[high - 1];
        job->calls[high - 1] = swapped;
    }
}

static void advance(uv_timer_t *timer)
{
    struct job *job = timer->data;
    if (job->info.status == JOB_QUEUED) {
        if (!job->cancel_reason && must_queue(job))
            return;
        job->info.status = JOB_RUNNING;
        job->info.started = uv_now(timer->loop);
        reverse_new_calls(job);
        announce(job);
    }
    while (!job->wait_count) {
        take_error(job);
        if (!run_next_step(job)) {
            finish(job);
            return;
        }
        reverse_new_calls(job);
    }
    if (job->step_error.message)
        cancel_waits(job);
}

struct jobs *jobs_new(uv_loop_t *loop, const struct jobs_events *events, void *user)
{
    struct jobs *jobs = mem_alloc(sizeof *jobs);
    *jobs = (struct jobs){.loop = loop, .events = events, .user = user};
    return jobs;
}

void jobs_free(struct jobs *jobs)
{
    for (size_t i = 0; i < jobs->count; i++)
        job_free(jobs->items[i]);
    free(jobs->items);
    free(jobs);
}

struct job *jobs_at(const struct jobs *jobs, size_t index)
{
    return index < jobs->count ? jobs->items[index] : NULL;
}

struct job *jobs_find(const struct jobs *jobs, int id)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i]->info.id == id)
            return jobs->items[i];
    return NULL;
}

static bool is_unfinished_in(const struct job *job, const char *queue)
{
    return !is_over(job) && (!queue || text_equal(job->queue, queue));
}

size_t jobs_unfinished(const struct jobs *jobs, const char *queue)
{
    size_t count = 0;
    for (size_t i = 0; i < jobs->count; i++)
        count += is_unfinished_in(jobs->items[i], queue);
    return count;
}

void jobs_cancel(struct jobs *jobs, const char *queue, const struct job *except, const char *why)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (jobs->items[i] != except && is_unfinished_in(jobs->items[i], queue))
            job_cancel(jobs->items[i], why);
}

struct job *job_new(struct jobs *jobs, const char *queue, const char *subject, const char *title)
{
    struct job *job = mem_alloc(sizeof *job);
    job->info = (struct job_info){.id = ++jobs->last_id,
                                  .title = text_safe(text_or(title, ""), TEXT_ONE_LINE),
                                  .subject = mem_strdup(subject),
                                  .quiet = !title,
                                  .progress = -1,
                                  .result = json_pack("{s[]}", "notes")};
    job->jobs = jobs;
    job->queue = mem_strdup(queue);
    job->timer = loop_timer(jobs->loop, job);
    ARRAY_PUSH(jobs->items, jobs->count) = job;
    loop_soon(job->timer, advance, 0);
    announce(job);
    return job;
}

const struct job_info *job_info(const struct job *job)
{
    return &job->info;
}

uv_loop_t *job_loop(const struct job *job)
{
    return job->jobs->loop;
}

void job_cancel(struct job *job, const char *why)
{
    if (is_over(job) || job->cancel_reason || job->committed || job->info.error.message)
        return;
    job->cancel_reason = mem_strdup(why);
    if (!is_cleaning(job))
        cancel_waits(job);
    loop_soon(job->timer, advance, 0);
}

void *job_call(struct job *job, job_steps_fn *steps, void *state, bool owns_state)
{
    struct stack_frame call = {steps, state, owns_state, .cleaning = is_cleaning(job)};
    ARRAY_PUSH(job->calls, job->call_count) = call;
    return state;
}

void job_repeat(struct job *job)
{
    job->calls[job->running - 1].next--;
}

void job_return(struct job *job)
{
    job->calls[job->running - 1].next = SIZE_MAX / 2;
}

void job_commit(struct job *job)
{
    job->committed = true;
}

bool job_is_committed(const struct job *job)
{
    return job->committed;
}

struct error *job_error(struct job *job)
{
    return &job->step_error;
}

void job_label(struct job *job, const char *format, ...)
{
    AUTO_BUF struct buf label = {0};
    BUF_ADD_FORMATTED(&label, format);
    free(job->info.step);
    job->info.step = text_safe(buf_text(&label), TEXT_ONE_LINE);
    job->info.progress = -1;
    buf_printf(&job->info.log, "== %s\n", job->info.step);
    announce(job);
}

void job_progress(struct job *job, double fraction)
{
    job->info.progress = MIN(fraction, 1);
    announce(job);
}

static void log_whole_line(struct job *job)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, job->line.data, job->line.length, TEXT_ONE_LINE);
    buf_truncate(&job->line, 0);
    struct buf *log = &job->info.log;
    buf_printf(log, "%s\n", buf_text(&safe));
    if (log->length > LOG_LIMIT)
        buf_drop_front(log, strchr(log->data + LOG_LIMIT / 4, '\n') + 1 - log->data);
    job->jobs->events->logged(job->jobs->user, job, buf_text(&safe));
}

void job_log(struct job *job, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        bool ends_line = bytes[i] == '\n' || bytes[i] == '\r';
        if (!ends_line)
            buf_add_char(&job->line, bytes[i] == '\t' ? ' ' : bytes[i]);
        if (job->line.length >= (ends_line ? 1 : LINE_LIMIT))
            log_whole_line(job);
    }
}

void job_note(struct job *job, const char *format, ...)
{
    AUTO_BUF struct buf note = {0};
    BUF_ADD_FORMATTED(&note, format);
    AUTO_FREE char *safe = text_safe(buf_text(&note), TEXT_ONE_LINE);
    json_t *notes = json_object_get(job->info.result, "notes");
    for (size_t i = 0; i < json_array_size(notes); i++)
        if (text_equal(json_string_value(json_array_get(notes, i)), safe))
            return;
    json_array_append_new(notes, json_string(safe));
    buf_printf(&job->info.log, "note: %s\n", safe);
}

void job_result(struct job *job, const char *key, json_t *value)
{
    json_object_set_new(job->info.result, key, value);
}

struct job_wait *job_wait(struct job *job, void (*cancel)(void *user), void *user)
{
    struct job_wait *wait = mem_alloc(sizeof *wait);
    *wait = (struct job_wait){job, cancel, user};
    ARRAY_PUSH(job->waits, job->wait_count) = wait;
    return wait;
}

void job_wait_done(void *wait, const struct error *error)
{
    struct job *job = ((struct job_wait *)wait)->job;
    ARRAY_REMOVE_VALUE(job->waits, job->wait_count, wait);
    free(wait);
    if (error && error->message && !job->step_error.message)
        error_copy(&job->step_error, error);
    loop_soon(job->timer, advance, 0);
}

static void stop_awaiting(void *user)
{
    struct job *job = user;
    job->awaited = NULL;
    job_wait_done(job->awaited_wait, NULL);
}

void job_await(struct job *job, struct job *other)
{
    job->awaited = other;
    job->awaited_wait = job_wait(job, stop_awaiting, job);
    job->takes_notes = false;
}

void job_await_with_notes(struct job *job, struct job *other)
{
    job_await(job, other);
    job->takes_notes = true;
}

bool job_waits_for(const struct job *job, const struct job *other)
{
    bool waits = job == other || (job->awaited && job_waits_for(job->awaited, other));
    for (size_t i = 0; !waits && i < job->jobs->count; i++) {
        const struct job *child = job->jobs->items[i];
        waits = child->parent == job && job_waits_for(child, other);
    }
    return waits;
}

void job_set_priority(struct job *job, const char *branch_id, enum job_priority priority)
{
    mem_replace(&job->yields_to, branch_id);
    job->priority = priority;
}

void jobs_preempt(struct jobs *jobs, const char *branch_id, enum job_priority priority,
                  const char *why)
{
    for (size_t i = 0; i < jobs->count; i++)
        if (text_equal(jobs->items[i]->yields_to, branch_id) &&
            jobs->items[i]->priority <= priority)
            job_cancel(jobs->items[i], why);
}

static void cancel_child(void *child)
{
    job_cancel(child, "cancelled");
}

static void on_deadline(uv_timer_t *timer)
{
    struct job *child = timer->data;
    AUTO_FREE char *why = mem_printf("no answer within %d seconds", child->options.seconds);
    job_cancel(child, why);
}

struct job *job_child(struct job *parent, struct child_job options)
{
    struct job *child = job_new(parent->jobs, options.queue, parent->info.subject, NULL);
    child->parent = parent;
    child->parent_wait = job_wait(parent, cancel_child, child);
    child->options = options;
    child->deadline = loop_timer(job_loop(child), child);
    if (options.seconds)
        uv_timer_start(child->deadline, on_deadline, options.seconds * (uint64_t)1000, 0);
    return child;
}

void job_result_add(struct job *job, const char *key, json_t *item)
{
    json_array_append_new(json_object_get(job->info.result, key), item);
}
