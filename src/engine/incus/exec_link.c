/*
 * A link, as an exec of the helper whose stdin and stdout are WebSockets. The rest of Coppice gets
 * one end of a socket. That exec also starts the helper if the machine has none running, and one
 * that fails has the helper sent first, so a machine may be started by anyone.
 */
#include "engine/incus/incus.h"

#include "base/asset.h"
#include "base/job_sleep.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "link/protocol.h"

#include <sys/socket.h>

enum { STDIN, STDOUT, STDERR, STREAMS };
enum { BACKLOG = 256 * 1024, RETRY_MS = 500, SILENCE_MS = 45000, STDERR_LIMIT = 300 };

struct link_attempt {
    struct incus *incus;
    char *id, *key;
    uint64_t deadline;
    size_t turn;
    bool claimed, sent_helper, linked;
    struct api_reply exec, reply;
    struct job_wait *wait;
    struct buf errors;
};

struct exec_link {
    struct incus *incus;
    struct websocket *streams[STREAMS];
    struct wire *wire;            /* once the helper has spoken */
    struct link_attempt *attempt; /* until then */
    uv_timer_t *deadline;         /* likewise: the guest may have replaced the helper */
};

static void end_wait(struct exec_link *link)
{
    if (link->attempt)
        job_wait_done(link->attempt->wait, NULL);
    link->attempt = NULL;
    loop_drop(link->deadline);
    link->deadline = NULL;
}

static void exec_link_free(void *user)
{
    struct exec_link *link = user;
    struct incus *incus = link->incus;
    ARRAY_REMOVE_VALUE(incus->exec_links, incus->exec_link_count, link);
    end_wait(link);
    for (int i = 0; i < STREAMS; i++)
        websocket_free(link->streams[i]);
    wire_finish(link->wire);
    free(link);
}

void exec_link_close_all(struct incus *incus)
{
    while (incus->exec_link_count)
        exec_link_free(incus->exec_links[0]);
}

static void throttle(void *user)
{
    struct exec_link *link = user;
    if (!link->wire)
        return;
    wire_pause(link->wire, websocket_backlog(link->streams[STDIN]) > BACKLOG);
    websocket_pause(link->streams[STDOUT], wire_backlog(link->wire) > BACKLOG);
}

static size_t on_input(void *user, const char *bytes, size_t length)
{
    struct exec_link *link = user;
    websocket_send(link->streams[STDIN], bytes, length);
    throttle(link);
    return length;
}

static bool hand_over(struct exec_link *link)
{
    static const struct wire_events events = {on_input, exec_link_free, throttle};
    struct incus *incus = link->incus;
    struct link_attempt *attempt = link->attempt;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return false;
    link->wire = wire_new(incus->channel.loop, ends[0], &events, link);
    attempt->linked = true;
    end_wait(link);
    incus->events->linked(incus->user, attempt->id, ends[1]);
    return true;
}

/* A text message is Incus's end of file. */
static void on_output(void *user, bool is_text, const char *bytes, size_t length)
{
    struct exec_link *link = user;
    if (is_text || (!link->wire && !hand_over(link))) {
        exec_link_free(link);
        return;
    }
    wire_write(link->wire, bytes, length);
    throttle(link);
}

static void on_stderr(void *user, bool is_text UNUSED, const char *bytes, size_t length)
{
    struct link_attempt *attempt = ((struct exec_link *)user)->attempt;
    if (attempt && attempt->errors.length < STDERR_LIMIT)
        text_add_safe(&attempt->errors, bytes, MIN(length, STDERR_LIMIT), TEXT_ONE_LINE);
}

static void on_closed(void *user, const struct error *error UNUSED)
{
    exec_link_free(user);
}

static void on_silence(uv_timer_t *timer)
{
    exec_link_free(timer->data);
}

static void ask_for_exec(struct job *job, struct link_attempt *attempt)
{
    struct incus *incus = attempt->incus;
    struct machine_config config;
    if (!incus->events->configure(incus->user, attempt->id, &config)) {
        error_set(job_error(job), NULL, "the branch no longer exists");
        return;
    }
    const char *mode = config.bare ? "bare" : config.network_device ? "open" : "closed";
    json_t *body =
        json_pack("{s[ssss] sb sb ss}", "command", incus->helper, "link", mode, config.hostname,
                  "wait-for-websocket", 1, "interactive", 0, "cwd", "/");
    AUTO_FREE char *what = mem_printf("cannot reach %s", config.hostname);
    buf_free(&attempt->errors);
    api_call(&incus->channel, job,
             (struct api_request){what, "POST", body, &attempt->exec, .runs_on = true},
             "/instances/%s%s/exec", incus->prefix, attempt->key);
}

/* Without the control socket, Incus kills the command when its stdout's socket closes. */
static void connect_streams(struct job *job, struct link_attempt *attempt)
{
    static const struct websocket_events events[STREAMS] = {
        {.drained = throttle, .closed = on_closed},
        {.message = on_output, .closed = on_closed},
        {.message = on_stderr, .closed = on_closed}};
    struct incus *incus = attempt->incus;
    const json_t *secrets =
        json_object_get(json_object_get(attempt->exec.metadata, "metadata"), "fds");
    AUTO_FREE char *operation = api_escape(record_text(attempt->exec.metadata, "id"));
    struct exec_link *link = mem_alloc(sizeof *link);
    *link = (struct exec_link){incus, .attempt = attempt, loop_timer(job_loop(job), link)};
    uv_timer_start(link->deadline, on_silence, SILENCE_MS, 0);
    ARRAY_PUSH(incus->exec_links, incus->exec_link_count) = link;
    attempt->wait = job_wait(job, exec_link_free, link);
    for (int i = 0; i < STREAMS; i++) {
        AUTO_FREE char *secret = api_escape(record_text(secrets, (char[]){(char)('0' + i), 0}));
        AUTO_FREE char *target =
            api_target(&incus->channel, "/operations/%s/websocket?secret=%s", operation, secret);
        link->streams[i] = websocket_open(incus->channel.loop, incus->channel.socket, target,
                                          &events[i], link, job_error(job));
        if (!link->streams[i]) {
            exec_link_free(link);
            return;
        }
    }
}

static void send_file(struct job *job, struct link_attempt *attempt, const char *path,
                      const struct asset *content)
{
    AUTO_FREE char *escaped = api_escape(path);
    api_call(&attempt->incus->channel, job,
             (struct api_request){
                 "cannot send the helper", "POST", .reply = &attempt->reply, .tolerated = HTTP_ANY,
                 LIST("X-Incus-uid: 0", "X-Incus-gid: 0", "X-Incus-mode: 0755",
                      content ? "X-Incus-type: file" : "X-Incus-type: directory"),
                 content ? content->data : "", content ? content->end - content->data : 0},
             "/instances/%s%s/files?path=%s", attempt->incus->prefix, attempt->key, escaped);
}

static void send_helper(struct job *job, struct link_attempt *attempt)
{
    if (attempt->sent_helper) {
        error_set(job_error(job), "`incus console --show-log` there may say why.",
                  "the helper does not start on %s%s%s", attempt->incus->engine.host,
                  attempt->errors.length ? ": " : "", buf_text(&attempt->errors));
    } else {
        send_file(job, attempt, GUEST_KEPT, NULL);
        send_file(job, attempt, attempt->incus->helper, asset_find("coppice-helper"));
    }
}

/* Nothing gets into a virtual machine until Incus's agent runs in it. */
static void check_sent(struct job *job, struct link_attempt *attempt)
{
    attempt->sent_helper = !attempt->reply.refusal || uv_now(job_loop(job)) >= attempt->deadline;
    if (!attempt->sent_helper)
        job_sleep(job, RETRY_MS);
}

static void claim(struct job *job, struct link_attempt *attempt)
{
    struct instance *instance = inventory_add(attempt->incus, attempt->key);
    if (instance->linking) { /* the attempt under way reports for both */
        attempt->linked = true;
        job_return(job);
        return;
    }
    instance->linking = attempt->claimed = true;
}

/* Repeats these steps until there is a link, or one of them fails. */
static void keep_trying(struct job *job, struct link_attempt *attempt)
{
    static void (*const round[])(struct job *, struct link_attempt *) = {
        ask_for_exec, connect_streams, send_helper, check_sent};
    if (attempt->linked)
        return;
    job_repeat(job);
    round[attempt->turn++ % COUNT(round)](job, attempt);
}

static void end_attempts(struct job *job UNUSED, struct link_attempt *attempt)
{
    struct incus *incus = attempt->incus;
    if (attempt->claimed)
        inventory_add(incus, attempt->key)->linking = false;
    if (!attempt->linked && !incus->closing)
        incus->events->linked(incus->user, attempt->id, -1);
}

static void free_attempt(struct link_attempt *attempt)
{
    api_reply_free(&attempt->exec);
    api_reply_free(&attempt->reply);
    buf_free(&attempt->errors);
    free(attempt->id);
    free(attempt->key);
}

ROUTINE(exec_link_open_steps, struct link_attempt, .steps = {{NULL, claim}, {NULL, keep_trying}},
        .finally = {{NULL, end_attempts}}, .free_state = free_attempt);

void exec_link_open(struct incus *incus, struct job *job, const char *id, uint64_t timeout_ms)
{
    exec_link_open_steps(job, (struct link_attempt){incus, mem_strdup(id), inventory_key("", id),
                                                    uv_now(job_loop(job)) + timeout_ms});
}

void incus_link(struct engine *engine, const char *id)
{
    struct incus *incus = incus_of(engine);
    const struct instance *instance = inventory_find(incus, "", id);
    if (incus->connection == CONNECTION_ONLINE && instance_is_running(instance) &&
        !instance->held && instance->status != INCUS_FROZEN && !instance->member_down)
        exec_link_open(incus, job_new(incus->jobs, NULL, NULL, NULL), id, 0);
    else
        incus->events->linked(incus->user, id, -1);
}
