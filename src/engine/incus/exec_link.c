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
enum { BACKLOG = 256 * 1024, RETRY_MS = 500, SILENCE_MS = 45000, COMPLAINT_LIMIT = 300 };

struct opening {
    struct incus *incus;
    char *id, *key;
    uint64_t deadline;
    size_t turn;
    bool claimed, sent_helper, linked;
    struct api_reply exec, reply;
    struct job_wait *wait;
    struct buf complaint;
};

struct exec_link {
    struct incus *incus;
    struct websocket *streams[STREAMS];
    struct wire *wire;       /* once the helper has spoken */
    struct opening *opening; /* until then */
    uv_timer_t *deadline;    /* likewise: the guest may have put anything in its place */
};

static void end_opening(struct exec_link *exec_link)
{
    if (exec_link->opening)
        job_wait_done(exec_link->opening->wait, NULL);
    exec_link->opening = NULL;
    loop_drop(exec_link->deadline);
    exec_link->deadline = NULL;
}

static void exec_link_free(void *user)
{
    struct exec_link *exec_link = user;
    struct incus *incus = exec_link->incus;
    for (size_t i = incus->exec_link_count; i-- > 0;)
        if (incus->exec_links[i] == exec_link)
            ARRAY_REMOVE(incus->exec_links, incus->exec_link_count, i);
    end_opening(exec_link);
    for (int i = 0; i < STREAMS; i++)
        websocket_free(exec_link->streams[i]);
    wire_finish(exec_link->wire);
    free(exec_link);
}

void conduits_close(struct incus *incus)
{
    while (incus->exec_link_count)
        exec_link_free(incus->exec_links[0]);
}

static void regulate(void *user)
{
    struct exec_link *exec_link = user;
    if (!exec_link->wire)
        return;
    wire_pause(exec_link->wire, websocket_backlog(exec_link->streams[STDIN]) > BACKLOG);
    websocket_pause(exec_link->streams[STDOUT], wire_backlog(exec_link->wire) > BACKLOG);
}

static size_t on_input(void *user, const char *bytes, size_t length)
{
    struct exec_link *exec_link = user;
    websocket_send(exec_link->streams[STDIN], bytes, length);
    regulate(exec_link);
    return length;
}

static bool hand_over(struct exec_link *exec_link)
{
    static const struct wire_events events = {on_input, exec_link_free, regulate};
    struct incus *incus = exec_link->incus;
    struct opening *opening = exec_link->opening;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return false;
    exec_link->wire = wire_new(incus->channel.loop, ends[0], &events, exec_link);
    opening->linked = true;
    end_opening(exec_link);
    incus->events->linked(incus->user, opening->id, ends[1]);
    return true;
}

/* A text message is Incus's end of file. */
static void on_output(void *user, bool is_text, const char *bytes, size_t length)
{
    struct exec_link *exec_link = user;
    if (is_text || (!exec_link->wire && !hand_over(exec_link))) {
        exec_link_free(exec_link);
        return;
    }
    wire_write(exec_link->wire, bytes, length);
    regulate(exec_link);
}

static void on_complaint(void *user, bool is_text UNUSED, const char *bytes, size_t length)
{
    struct opening *opening = ((struct exec_link *)user)->opening;
    if (opening && opening->complaint.length < COMPLAINT_LIMIT)
        text_add_safe(&opening->complaint, bytes, MIN(length, COMPLAINT_LIMIT), TEXT_ONE_LINE);
}

static void on_closed(void *user, const struct error *error UNUSED)
{
    exec_link_free(user);
}

static void on_silence(uv_timer_t *timer)
{
    exec_link_free(timer->data);
}

static void ask_for_exec(struct job *job, struct opening *opening)
{
    struct incus *incus = opening->incus;
    struct machine_config config;
    if (!incus->events->configure(incus->user, opening->id, &config)) {
        error_set(job_error(job), NULL, "the branch no longer exists");
        return;
    }
    const char *mode = config.bare ? "bare" : config.network_device ? "open" : "closed";
    json_t *body =
        json_pack("{s[ssss] sb sb ss}", "command", incus->helper, "link", mode, config.hostname,
                  "wait-for-websocket", 1, "interactive", 0, "cwd", "/");
    AUTO_FREE char *what = mem_printf("cannot reach %s", config.hostname);
    buf_free(&opening->complaint);
    api_call(&incus->channel, job,
             (struct api_request){what, "POST", body, &opening->exec, .runs_on = true},
             "/instances/%s%s/exec", incus->prefix, opening->key);
}

/* Without the control socket, Incus kills the command when its stdout's socket closes. */
static void connect_streams(struct job *job, struct opening *opening)
{
    static const struct websocket_events events[STREAMS] = {
        {.drained = regulate, .closed = on_closed},
        {.message = on_output, .closed = on_closed},
        {.message = on_complaint, .closed = on_closed}};
    struct incus *incus = opening->incus;
    const json_t *secrets =
        json_object_get(json_object_get(opening->exec.metadata, "metadata"), "fds");
    AUTO_FREE char *operation = api_escape(record_text(opening->exec.metadata, "id"));
    struct exec_link *exec_link = mem_alloc(sizeof *exec_link);
    *exec_link =
        (struct exec_link){incus, .opening = opening, loop_timer(job_loop(job), exec_link)};
    uv_timer_start(exec_link->deadline, on_silence, SILENCE_MS, 0);
    ARRAY_PUSH(incus->exec_links, incus->exec_link_count) = exec_link;
    opening->wait = job_wait(job, exec_link_free, exec_link);
    for (int i = 0; i < STREAMS; i++) {
        AUTO_FREE char *secret = api_escape(record_text(secrets, (char[]){(char)('0' + i), 0}));
        AUTO_FREE char *target =
            api_target(&incus->channel, "/operations/%s/websocket?secret=%s", operation, secret);
        exec_link->streams[i] = websocket_open(incus->channel.loop, incus->channel.socket, target,
                                               &events[i], exec_link, job_error(job));
        if (!exec_link->streams[i]) {
            exec_link_free(exec_link);
            return;
        }
    }
}

static void send_file(struct job *job, struct opening *opening, const char *path,
                      const struct asset *content)
{
    AUTO_FREE char *escaped = api_escape(path);
    api_call(&opening->incus->channel, job,
             (struct api_request){
                 "cannot send the helper", "POST", .reply = &opening->reply, .tolerated = HTTP_ANY,
                 LIST("X-Incus-uid: 0", "X-Incus-gid: 0", "X-Incus-mode: 0755",
                      content ? "X-Incus-type: file" : "X-Incus-type: directory"),
                 content ? content->data : "", content ? content->end - content->data : 0},
             "/instances/%s%s/files?path=%s", opening->incus->prefix, opening->key, escaped);
}

static void send_helper(struct job *job, struct opening *opening)
{
    if (opening->sent_helper) {
        error_set(job_error(job), "`incus console --show-log` there may say why.",
                  "the helper does not start on %s%s%s", opening->incus->engine.host,
                  opening->complaint.length ? ": " : "", buf_text(&opening->complaint));
    } else {
        send_file(job, opening, GUEST_KEPT, NULL);
        send_file(job, opening, opening->incus->helper, asset_find("coppice-helper"));
    }
}

/* Nothing gets into a virtual machine until Incus's agent runs in it. */
static void judge_sending(struct job *job, struct opening *opening)
{
    opening->sent_helper = !opening->reply.refusal || uv_now(job_loop(job)) >= opening->deadline;
    if (!opening->sent_helper)
        job_sleep(job, RETRY_MS);
}

static void claim(struct job *job, struct opening *opening)
{
    struct instance *instance = inventory_add(opening->incus, opening->key);
    if (instance->linking) { /* that attempt answers for both */
        opening->linked = true;
        job_return(job);
        return;
    }
    instance->linking = opening->claimed = true;
}

/* Goes round the steps of one attempt until it has a link, or one of them fails. */
static void keep_trying(struct job *job, struct opening *opening)
{
    static void (*const round[])(struct job *, struct opening *) = {ask_for_exec, connect_streams,
                                                                    send_helper, judge_sending};
    if (opening->linked)
        return;
    job_repeat(job);
    round[opening->turn++ % COUNT(round)](job, opening);
}

static void end_attempts(struct job *job UNUSED, struct opening *opening)
{
    struct incus *incus = opening->incus;
    if (opening->claimed)
        inventory_add(incus, opening->key)->linking = false;
    if (!opening->linked && !incus->closing)
        incus->events->linked(incus->user, opening->id, -1);
}

static void free_opening(struct opening *opening)
{
    api_reply_free(&opening->exec);
    api_reply_free(&opening->reply);
    buf_free(&opening->complaint);
    free(opening->id);
    free(opening->key);
}

ROUTINE(exec_link_open_steps, struct opening, .steps = {{NULL, claim}, {NULL, keep_trying}},
        .finally = {{NULL, end_attempts}}, .free_state = free_opening);

void exec_link_open(struct incus *incus, struct job *job, const char *id, uint64_t patience_ms)
{
    exec_link_open_steps(job, (struct opening){incus, mem_strdup(id), inventory_key("", id),
                                               uv_now(job_loop(job)) + patience_ms});
}

void exec_link_link(struct engine *engine, const char *id)
{
    struct incus *incus = incus_of(engine);
    const struct instance *instance = inventory_find(incus, "", id);
    if (incus->connection == CONNECTION_ONLINE && instance_is_running(instance) &&
        !instance->held && instance->status != INCUS_FROZEN && !instance->member_down)
        exec_link_open(incus, job_new(incus->jobs, NULL, NULL, NULL), id, 0);
    else
        incus->events->linked(incus->user, id, -1);
}
