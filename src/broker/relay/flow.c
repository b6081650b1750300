#include "broker/relay/flow.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"
#include "broker/common/denial_report.h"
#include "broker/common/protocol.h"
#include "broker/relay/intercept.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

enum { GUEST, SERVER };
enum { SILENCE_MS = 20, REFUSAL_MS = 1000, OPENING_MS = 120000, LONG_LIVED_MS = 1000 };
enum { LINGER_MS = 5000, SSH_PORT = 22 };

void flow_log(struct flow *flow, struct journal_entry entry)
{
    struct broker_branch *branch = flow->branch;
    entry.host = flow->host;
    entry.port = flow->port;
    denial_send(branch->broker->server, branch->id, &entry);
    broker_log(branch, &entry);
}

struct dial *flow_dial(struct flow *flow, bool plain_http, dial_done_fn *done, void *user)
{
    return dial_start(flow->branch, flow->host, flow->port, plain_http, done, user);
}

static void on_ready(uv_poll_t *poll, int status, int events);

static void watch(struct flow *flow, int side, int events)
{
    if (flow->watches[side] && events == flow->watched[side])
        return;
    if (!flow->watches[side])
        flow->watches[side] =
            loop_watch(&flow->branch->broker->loop, flow->pump.fds[side], on_ready, flow);
    flow->watched[side] = events;
    uv_poll_start(flow->watches[side],
                  (events & POLLIN ? UV_READABLE : 0) | (events & POLLOUT ? UV_WRITABLE : 0),
                  on_ready);
}

static void stop_watching(struct flow *flow)
{
    for (int side = GUEST; side <= SERVER; side++) {
        loop_drop(flow->watches[side]);
        flow->watches[side] = NULL;
    }
    uv_timer_stop(flow->timer);
    dial_cancel(flow->dial);
    flow->dial = NULL;
}

static void log_tunnel(struct flow *flow, const char *note)
{
    flow_log(flow, (struct journal_entry){.verdict = "allowed",
                                          .sent = flow->pump.from[GUEST].moved,
                                          .received = flow->pump.from[SERVER].moved,
                                          .note = note});
}

void flow_count(struct flow *flow)
{
    uint64_t moved = flow->pump.from[GUEST].moved + flow->pump.from[SERVER].moved;
    flow->branch->traffic += moved - flow->counted;
    flow->counted = moved;
}

void flow_close(struct flow *flow)
{
    flow_count(flow);
    struct broker_branch *branch = flow->branch;
    if (flow->tunnelling)
        log_tunnel(flow, NULL);
    else if (flow->refusal.status)
        flow_log(flow, (struct journal_entry){.verdict = flow->refusal.verdict,
                                              .note = flow->refusal.why.message});
    intercept_end(flow);
    stop_watching(flow);
    loop_drop(flow->timer);
    pump_close(&flow->pump);
    ARRAY_REMOVE_VALUE(branch->flows, branch->flow_count, flow);
    branch->closed++;
    broker_report_soon(branch);
    refusal_free(&flow->refusal);
    buf_free(&flow->opening);
    free(flow->host);
    free(flow);
}

static bool opens_as_ssh(const struct flow *flow)
{
    return text_starts(buf_text(&flow->opening), "SSH-2.0-");
}

static void on_linger_timeout(uv_timer_t *timer)
{
    flow_close(timer->data);
}

/* The client writes before it reads the reason, and would report a closed socket instead. */
static void refuse_in_ssh(struct flow *flow)
{
    AUTO_BUF struct buf packet = {0};
    refusal_add_ssh(&flow->refusal, &packet);
    send(flow->pump.fds[GUEST], packet.data, packet.length, MSG_NOSIGNAL);
    flow->lingering = true;
    watch(flow, GUEST, POLLIN);
    uv_timer_start(flow->timer, on_linger_timeout, LINGER_MS, 0);
}

static void discard_input(struct flow *flow)
{
    char bytes[4096];
    ssize_t got = read(flow->pump.fds[GUEST], bytes, sizeof bytes);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
        flow_close(flow);
}

static void refuse_in_text(struct flow *flow)
{
    if (opens_as_ssh(flow) || (flow->port == SSH_PORT && !flow->opening.length)) {
        refuse_in_ssh(flow);
        return;
    }
    AUTO_BUF struct buf text = {0};
    refusal_add_text(&flow->refusal, &text);
    send(flow->pump.fds[GUEST], text.data, text.length, MSG_NOSIGNAL);
    flow_close(flow);
}

/* `name` is the one to show a certificate for. */
static void intercept(struct flow *flow, const char *name)
{
    SSL *ssl = flow->greeting == GREETING_TLS ? broker_serve_tls(flow->branch->broker, name) : NULL;
    if (flow->greeting == GREETING_TLS && !ssl) {
        flow_close(flow);
        return;
    }
    stop_watching(flow);
    file_close(&flow->pump.fds[SERVER]);
    AUTO_BUF struct buf opening = flow->opening;
    flow->opening = (struct buf){0};
    intercept_start(flow, file_take(&flow->pump.fds[GUEST]), ssl, &opening);
}

static void refuse(struct flow *flow, const char *name)
{
    if (flow->greeting == GREETING_TLS || flow->greeting == GREETING_HTTP ||
        flow->greeting == GREETING_H2)
        intercept(flow, name);
    else
        refuse_in_text(flow);
}

static void on_long_lived(uv_timer_t *timer)
{
    log_tunnel(timer->data, "still open");
}

static void start_tunnel(struct flow *flow)
{
    pump_preload(&flow->pump, GUEST, &flow->opening);
    flow->tunnelling = true;
    uv_timer_start(flow->timer, on_long_lived, LONG_LIVED_MS, 0);
    for (int side = GUEST; side <= SERVER; side++)
        watch(flow, side, pump_wants(&flow->pump, side));
}

static void on_dialled(void *user, const struct dial_result *result)
{
    struct flow *flow = user;
    flow->dial = NULL;
    flow->pump.fds[SERVER] = result->fd;
    if (result->fd < 0) {
        refusal_by_dial(&flow->refusal, flow->host, flow->port, result);
        refuse(flow, flow->host);
    } else if (flow->greeting == GREETING_PARTIAL) {
        watch(flow, SERVER, POLLIN);
    } else {
        start_tunnel(flow);
    }
}

/* Ports 80 and 443 refuse unknown protocols: a lenient server might still read them as HTTP. */
static bool fits_port(const struct flow *flow)
{
    if (flow->greeting != GREETING_OTHER)
        return flow->greeting != GREETING_BROKEN;
    return !flow->inspected && flow->port != 80 && (flow->port != 443 || opens_as_ssh(flow));
}

static void decide(struct flow *flow, const struct buf *server_name)
{
    AUTO_FREE char *name = server_name->length ? rule_clean_host(server_name->data) : NULL;
    if (!flow->refusal.status && !fits_port(flow))
        refusal_set(&flow->refusal, 403, "refused", NULL, "what was sent to %s:%d is %s",
                    flow->host, flow->port,
                    flow->greeting == GREETING_BROKEN ? "malformed" : "neither HTTP nor TLS");
    if (!flow->refusal.status && server_name->length && !text_equal(name, flow->host))
        refusal_set(&flow->refusal, 403, "refused", "Connect to a host by its own name.",
                    "the TLS server name %s differs from %s", text_or(name, "given"), flow->host);
    if (flow->refusal.status)
        refuse(flow, name ? name : flow->host);
    else if (flow->inspected || flow->greeting == GREETING_HTTP ||
             (flow->greeting == GREETING_H2 && (flow->port == 80 || flow->port == 443)))
        intercept(flow, flow->host);
    else if (flow->pump.fds[SERVER] >= 0)
        start_tunnel(flow);
    else if (!flow->dial)
        flow->dial = flow_dial(flow, false, on_dialled, flow);
}

static void read_opening(struct flow *flow)
{
    size_t room = GREETING_LIMIT - flow->opening.length;
    ssize_t got = read(flow->pump.fds[GUEST], buf_reserve(&flow->opening, room), room);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    buf_commit(&flow->opening, MAX(got, 0));
    AUTO_BUF struct buf server_name = {0};
    flow->greeting = greeting_read(flow->opening.data, flow->opening.length, &server_name);
    if (got <= 0) /* a client that sent nothing may still want to read */
        flow->greeting = flow->opening.length ? GREETING_BROKEN : GREETING_OTHER;
    if (got <= 0 && !flow->opening.length && !flow->refusal.status && !fits_port(flow)) {
        flow_close(flow);
    } else if (flow->greeting != GREETING_PARTIAL) {
        watch(flow, GUEST, 0);
        uv_timer_stop(flow->timer);
        decide(flow, &server_name);
    }
}

static void on_ready(uv_poll_t *poll, int status, int events)
{
    struct flow *flow = poll->data;
    int side = poll == flow->watches[SERVER];
    if (status < 0) /* libuv has stopped polling */
        flow->watched[side] = -1;
    int ready = (status < 0 || events & UV_READABLE ? POLLIN : 0) |
                (status < 0 || events & UV_WRITABLE ? POLLOUT : 0);
    if (flow->lingering) {
        discard_input(flow);
    } else if (!flow->tunnelling && side == GUEST) {
        read_opening(flow);
    } else if (!flow->tunnelling) {
        start_tunnel(flow); /* a server that speaks first is neither TLS nor HTTP */
    } else if (pump_work(&flow->pump, side, ready)) {
        watch(flow, GUEST, pump_wants(&flow->pump, GUEST));
        watch(flow, SERVER, pump_wants(&flow->pump, SERVER));
    } else {
        flow_close(flow);
    }
}

static void on_no_opening(uv_timer_t *timer)
{
    struct flow *flow = timer->data;
    if (flow->refusal.status)
        refuse_in_text(flow);
    else
        flow_close(flow);
}

static void on_silence(uv_timer_t *timer)
{
    struct flow *flow = timer->data;
    flow->dial = flow_dial(flow, false, on_dialled, flow);
}

static void judge(struct flow *flow, bool valid)
{
    struct broker_branch *branch = flow->branch;
    const struct error *bad_settings = &branch->broker->bad_settings;
    enum access access = policy_connection(&branch->policy, flow->host, flow->port, flow->granted);
    flow->inspected = access == ACCESS_INSPECTED;
    if (!valid)
        refusal_set(&flow->refusal, 403, "refused", NULL, "that is not a valid host and port");
    else if (branch->flow_count > BROKER_MAX_CONNECTIONS)
        refusal_set(&flow->refusal, 503, "refused", "Close some, and try again.",
                    "the branch has %d connections open, which is its limit",
                    BROKER_MAX_CONNECTIONS);
    else if (bad_settings->message)
        refusal_set(&flow->refusal, 503, "failed", "`coppice net status` on the host says why.",
                    "the broker's settings in config.yaml are not valid");
    else if (access < ACCESS_ALLOWED)
        refusal_by_policy(&flow->refusal, branch, flow->host, flow->port, access);
}

void flow_open(struct broker_branch *branch, int fd, const char *host, int port, bool granted)
{
    if (fd < 0) { /* we are out of descriptors */
        branch->closed++;
        broker_report_soon(branch);
        return;
    }
    char *name = host && port > 0 ? rule_clean_host(host) : NULL;
    struct flow *flow = mem_alloc(sizeof *flow);
    *flow = (struct flow){branch, name ? name : mem_strdup("invalid"), port, granted,
                          .pump = {&branch->broker->pool, {fd, -1}}};
    flow->timer = loop_timer(&branch->broker->loop, flow);
    ARRAY_PUSH(branch->flows, branch->flow_count) = flow;
    judge(flow, name);
    bool client_starts = flow->inspected || port == 80 || port == 443;
    if (flow->refusal.status || client_starts)
        uv_timer_start(flow->timer, on_no_opening,
                       flow->refusal.status && !client_starts ? REFUSAL_MS : OPENING_MS, 0);
    else
        uv_timer_start(flow->timer, on_silence, SILENCE_MS, 0);
    watch(flow, GUEST, POLLIN);
}

void flow_review(struct flow *flow)
{
    enum access access =
        policy_connection(&flow->branch->policy, flow->host, flow->port, flow->granted);
    if (flow->upstream)
        intercept_review(flow);
    else if (!flow->refusal.status &&
             access != (flow->inspected ? ACCESS_INSPECTED : ACCESS_ALLOWED))
        flow_close(flow);
}
