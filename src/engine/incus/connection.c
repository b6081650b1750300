/*
 * Staying connected. The event stream is the connection: the host is online while that is open and
 * answers pings. A host that has just been lost has a moment's grace, in which work waits for it.
 */
#include "engine/incus/incus.h"

#include "base/log.h"
#include "base/loop.h"
#include "base/text.h"
#include "engine/incus/facts.h"

enum { FIRST_RETRY_MS = 200, LAST_RETRY_MS = 30000, GRACE_MS = 10000, ATTEMPT_MS = 25000 };
enum { PING_MS = 2000, SLOW_MS = 1000, DEAD_MS = 12000 };

#define QUEUE "connect"

struct host_waiter {
    struct incus *incus;
    struct job_wait *wait;
    bool tolerant;
};

static uint64_t now(const struct incus *incus)
{
    return uv_now(incus->channel.loop);
}

static bool is_worth_waiting(const struct incus *incus)
{
    return incus->connection == CONNECTION_CONNECTING ||
           (incus->connection == CONNECTION_OFFLINE && now(incus) < incus->grace_ends);
}

static void end_waiter(struct host_waiter *waiter, const struct error *error)
{
    struct incus *incus = waiter->incus;
    ARRAY_REMOVE_VALUE(incus->waiters, incus->waiter_count, waiter);
    job_wait_done(waiter->wait, waiter->tolerant ? NULL : error);
    free(waiter);
}

static void announce(struct incus *incus)
{
    AUTO_ERROR struct error error = {0};
    if (incus->fault.message)
        error_set(&error, incus->fault.remedy, "the host %s is unreachable: %s", incus->engine.host,
                  incus->fault.message);
    while (incus->waiter_count && !is_worth_waiting(incus))
        end_waiter(incus->waiters[0], &error);
    incus->events->changed(incus->user, &incus->engine, NULL);
}

static void disconnect(struct incus *incus, const struct error *why)
{
    websocket_free(incus->stream);
    incus->stream = NULL;
    if (incus->stream_wait)
        job_wait_done(incus->stream_wait, why);
    incus->stream_wait = NULL;
    exec_link_close_all(incus);
    channel_close(&incus->channel, why);
}

static void attempt(struct incus *incus);

static void on_retry_due(uv_timer_t *timer)
{
    attempt(timer->data);
}

static void go_offline(struct incus *incus, const struct error *why)
{
    if (!text_equal(why->message, incus->fault.message))
        log_line("host %s: %s", incus->engine.host, why->message);
    if (incus->connection == CONNECTION_ONLINE)
        incus->grace_ends = now(incus) + GRACE_MS;
    if (incus->channel.refused)
        incus->grace_ends = 0;
    AUTO_FREE char *message = text_safe(why->message, TEXT_ONE_LINE);
    error_set(&incus->fault, why->remedy, "%s", message);
    disconnect(incus, why);
    incus->connection = CONNECTION_OFFLINE;
    incus->retry_ms = incus->channel.refused
                          ? 10 * LAST_RETRY_MS /* servers lock out those who keep failing */
                          : CLAMP(incus->retry_ms * 3 / 2, FIRST_RETRY_MS, LAST_RETRY_MS);
    uv_timer_start(incus->timer, on_retry_due, incus->retry_ms, 0);
    announce(incus);
}

/* During an attempt, this fails the current step, and give_up() reports the error. */
static void on_lost(void *user, const struct error *error)
{
    struct incus *incus = user;
    if (incus->connection == CONNECTION_ONLINE)
        go_offline(incus, error);
    else
        disconnect(incus, error);
}

static void set_slow(struct incus *incus, bool slow)
{
    bool changed = slow != incus->slow;
    incus->slow = slow;
    if (changed)
        announce(incus);
}

static void on_ping_due(uv_timer_t *timer)
{
    struct incus *incus = timer->data;
    AUTO_ERROR struct error error = {0};
    if (!incus->pinged) {
        incus->pinged = now(incus);
        websocket_ping(incus->stream);
    } else if (now(incus) - incus->pinged < DEAD_MS) {
        set_slow(incus, true);
    } else {
        error_set(&error, NULL, "it has not answered for %d seconds", DEAD_MS / 1000);
        go_offline(incus, &error);
    }
}

static void on_pong(void *user)
{
    struct incus *incus = user;
    if (!incus->pinged)
        return;
    incus->round_trip_ms = (int)(now(incus) - incus->pinged);
    incus->pinged = 0;
    set_slow(incus, incus->round_trip_ms > SLOW_MS);
}

static void on_stream_opened(void *user)
{
    struct incus *incus = user;
    if (incus->stream_wait)
        job_wait_done(incus->stream_wait, NULL);
    incus->stream_wait = NULL;
}

static void on_event(void *user, bool is_text UNUSED, const char *bytes, size_t length)
{
    json_auto_t *event = json_loadb(bytes, length, 0, NULL);
    inventory_notice(user, event);
}

static void open_channel(struct job *job, struct incus *incus)
{
    channel_open(&incus->channel, job);
}

static void fetch_facts(struct job *job, struct incus *incus)
{
    facts_fetch(&incus->channel, job, &incus->facts);
}

/* Before the listing, so that no change falls between them. */
static void subscribe(struct job *job, struct incus *incus)
{
    static const struct websocket_events events = {on_stream_opened, on_event, on_pong,
                                                   .closed = on_lost};
    AUTO_FREE char *target = api_target(&incus->channel, "/events?type=lifecycle");
    incus->stream = websocket_open(incus->channel.loop, incus->channel.socket, target, &events,
                                   incus, job_error(job));
    if (incus->stream)
        incus->stream_wait = job_wait(job, on_stream_opened, incus);
}

static void list(struct job *job, struct incus *incus)
{
    inventory_list(incus, job, false);
    inventory_list_published(incus, job);
}

static void go_online(struct job *job, struct incus *incus)
{
    if (!incus->stream) {
        error_set(job_error(job), NULL, "the connection ended");
        return;
    }
    if (incus->fault.message)
        log_line("host %s is online again", incus->engine.host);
    error_clear(&incus->fault);
    incus->connection = CONNECTION_ONLINE;
    incus->retry_ms = incus->pinged = 0;
    incus->slow = false;
    uv_timer_start(incus->timer, on_ping_due, 0, PING_MS);
    announce(incus);
    inventory_request_gc(incus, 0);
}

static void give_up(struct job *job, struct incus *incus)
{
    if (!incus->closing)
        go_offline(incus, &job_info(job)->error);
}

static void on_attempt_expired(uv_timer_t *timer)
{
    const struct incus *incus = timer->data;
    jobs_cancel(incus->jobs, QUEUE, NULL, "it does not answer");
}

SUBROUTINE(attempt_steps, struct incus,
           .steps = {{NULL, open_channel},
                     {NULL, fetch_facts},
                     {NULL, subscribe},
                     {NULL, list},
                     {NULL, go_online}},
           .undo = {{NULL, give_up}});

static void attempt(struct incus *incus)
{
    incus->connection = CONNECTION_CONNECTING;
    uv_timer_start(incus->timer, on_attempt_expired, ATTEMPT_MS, 0);
    attempt_steps(job_new(incus->jobs, QUEUE, NULL, NULL), incus);
}

void connection_start(struct incus *incus)
{
    incus->channel.lost = on_lost;
    incus->channel.user = incus;
    incus->timer = loop_timer(incus->channel.loop, incus);
    attempt(incus);
}

void connection_stop(struct incus *incus)
{
    AUTO_ERROR struct error why = {0};
    error_set(&why, NULL, "the connection to %s was closed", incus->engine.host);
    incus->connection = CONNECTION_OFFLINE;
    incus->grace_ends = 0;
    error_copy(&incus->fault, &why);
    jobs_cancel(incus->jobs, NULL, NULL, why.message);
    while (incus->waiter_count)
        end_waiter(incus->waiters[0], &why);
    disconnect(incus, &why);
}

void connection_restart(struct incus *incus)
{
    const struct error why = {"its settings have changed"};
    incus->channel.refused = false;
    incus->retry_ms = 0;
    incus->grace_ends = now(incus) + GRACE_MS;
    if (incus->connection == CONNECTION_CONNECTING)
        jobs_cancel(incus->jobs, QUEUE, NULL, why.message);
    else
        go_offline(incus, &why);
}

static void on_wait_cancelled(void *waiter)
{
    end_waiter(waiter, NULL);
}

void connection_await(struct incus *incus, struct job *job, bool tolerant)
{
    if (incus->closing) {
        if (job && !tolerant)
            error_copy(job_error(job), &incus->fault);
        return;
    }
    if (incus->connection == CONNECTION_OFFLINE && !is_worth_waiting(incus))
        attempt(incus);
    if (!job || incus->connection == CONNECTION_ONLINE)
        return;
    if (incus->fault.message)
        job_label(job, "Waiting for %s", incus->engine.host);
    struct host_waiter *waiter = mem_alloc(sizeof *waiter);
    *waiter = (struct host_waiter){incus, job_wait(job, on_wait_cancelled, waiter), tolerant};
    ARRAY_PUSH(incus->waiters, incus->waiter_count) = waiter;
}

struct obstacle connection_obstacle(const struct incus *incus)
{
    return (struct obstacle){incus->fault.message, incus->fault.remedy, is_worth_waiting(incus)};
}

enum host_health connection_health(const struct incus *incus)
{
    if (incus->connection == CONNECTION_ONLINE)
        return incus->slow ? HOST_SLOW : HOST_ONLINE;
    if (!incus->fault.message)
        return HOST_CONNECTING;
    return now(incus) < incus->grace_ends ? HOST_RECONNECTING : HOST_OFFLINE;
}
