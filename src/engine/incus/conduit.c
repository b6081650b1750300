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

struct conduit {
    struct incus *incus;
    struct websocket *streams[STREAMS];
    struct wire *wire;       /* once the helper has spoken */
    struct opening *opening; /* until then */
    uv_timer_t *deadline;    /* likewise: the guest may have put anything in its place */
};

static void end_opening(struct conduit *conduit)
{
    if (conduit->opening)
        job_wait_done(conduit->opening->wait, NULL);
    conduit->opening = NULL;
    loop_drop(conduit->deadline);
    conduit->deadline = NULL;
}

static void conduit_free(void *user)
{
    struct conduit *conduit = user;
    struct incus *incus = conduit->incus;
    for (size_t i = incus->conduit_count; i-- > 0;)
        if (incus->conduits[i] == conduit)
            ARRAY_REMOVE(incus->conduits, incus->conduit_count, i);
    end_opening(conduit);
    for (int i = 0; i < STREAMS; i++)
        websocket_free(conduit->streams[i]);
    wire_finish(conduit->wire);
    free(conduit);
}

void conduits_close(struct incus *incus)
{
    while (incus->conduit_count)
        conduit_free(incus->conduits[0]);
}

static void regulate(void *user)
{
    struct conduit *conduit = user;
    if (!conduit->wire)
        return;
    wire_pause(conduit->wire, websocket_backlog(conduit->streams[STDIN]) > BACKLOG);
    websocket_pause(conduit->streams[STDOUT], wire_backlog(conduit->wire) > BACKLOG);
}

static size_t on_input(void *user, const char *bytes, size_t length)
{
    struct conduit *conduit = user;
    websocket_send(conduit->streams[STDIN], bytes, length);
    regulate(conduit);
    return length;
}

static bool hand_over(struct conduit *conduit)
{
    static const struct wire_events events = {on_input, conduit_free, regulate};
    struct incus *incus = conduit->incus;
    struct opening *opening = conduit->opening;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return false;
    conduit->wire = wire_new(incus->channel.loop, ends[0], &events, conduit);
    opening->linked = true;
    end_opening(conduit);
    incus->events->linked(incus->user, opening->id, ends[1]);
    return true;
}

/* A text message is Incus's end of file. */
static void on_output(void *user, bool is_text, const char *bytes, size_t length)
{
    struct conduit *conduit = user;
    if (is_text || (!conduit->wire && !hand_over(conduit))) {
        conduit_free(conduit);
        return;
    }
    wire_write(conduit->wire, bytes, length);
    regulate(conduit);
}

static void on_complaint(void *user, bool is_text UNUSED, const char *bytes, size_t length)
{
    struct opening *opening = ((struct conduit *)user)->opening;
    if (opening && opening->complaint.length < COMPLAINT_LIMIT)
        text_add_safe(&opening->complaint, bytes, MIN(length, COMPLAINT_LIMIT), TEXT_ONE_LINE);
}

static void on_closed(void *user, const struct error *error UNUSED)
{
    conduit_free(user);
}

static void on_silence(uv_timer_t *timer)
{
    conduit_free(timer->data);
}

static void ask_for_exec(struct job *job, void *state)
{
    struct opening *opening = state;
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
static void connect_streams(struct job *job, void *state)
{
    static const struct websocket_events events[STREAMS] = {
        {.drained = regulate, .closed = on_closed},
        {.message = on_output, .closed = on_closed},
        {.message = on_complaint, .closed = on_closed}};
    struct opening *opening = state;
    struct incus *incus = opening->incus;
    const json_t *secrets =
        json_object_get(json_object_get(opening->exec.metadata, "metadata"), "fds");
    AUTO_FREE char *operation = api_escape(record_text(opening->exec.metadata, "id"));
    struct conduit *conduit = mem_alloc(sizeof *conduit);
    *conduit = (struct conduit){incus, .opening = opening, loop_timer(job_loop(job), conduit)};
    uv_timer_start(conduit->deadline, on_silence, SILENCE_MS, 0);
    ARRAY_PUSH(incus->conduits, incus->conduit_count) = conduit;
    opening->wait = job_wait(job, conduit_free, conduit);
    for (int i = 0; i < STREAMS; i++) {
        AUTO_FREE char *secret = api_escape(record_text(secrets, (char[]){(char)('0' + i), 0}));
        AUTO_FREE char *target =
            api_target(&incus->channel, "/operations/%s/websocket?secret=%s", operation, secret);
        conduit->streams[i] = websocket_open(incus->channel.websockets, incus->channel.socket,
                                             target, &events[i], conduit, job_error(job));
        if (!conduit->streams[i]) {
            conduit_free(conduit);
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

static void send_helper(struct job *job, void *state)
{
    struct opening *opening = state;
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
static void judge_sending(struct job *job, void *state)
{
    struct opening *opening = state;
    opening->sent_helper = !opening->reply.refusal || uv_now(job_loop(job)) >= opening->deadline;
    if (!opening->sent_helper)
        job_sleep(job, RETRY_MS);
}

static void claim(struct job *job, void *state)
{
    struct opening *opening = state;
    struct instance *instance = inventory_add(opening->incus, opening->key);
    if (instance->linking) { /* that attempt answers for both */
        opening->linked = true;
        job_return(job);
        return;
    }
    instance->linking = opening->claimed = true;
}

/* Goes round the steps of one attempt until it has a link, or one of them fails. */
static void keep_trying(struct job *job, void *state)
{
    static void (*const round[])(struct job *, void *) = {ask_for_exec, connect_streams,
                                                          send_helper, judge_sending};
    struct opening *opening = state;
    if (opening->linked)
        return;
    job_repeat(job);
    round[opening->turn++ % COUNT(round)](job, opening);
}

static void end_attempts(struct job *job UNUSED, void *state)
{
    const struct opening *opening = state;
    struct incus *incus = opening->incus;
    if (opening->claimed)
        inventory_add(incus, opening->key)->linking = false;
    if (!opening->linked && !incus->closing)
        incus->events->linked(incus->user, opening->id, -1);
}

static void free_opening(void *state)
{
    struct opening *opening = state;
    api_reply_free(&opening->exec);
    api_reply_free(&opening->reply);
    buf_free(&opening->complaint);
    free(opening->id);
    free(opening->key);
}

void conduit_open(struct incus *incus, struct job *job, const char *id, uint64_t patience_ms)
{
    static const struct step steps[] = {{NULL, claim}, {NULL, keep_trying}, {0}};
    static const struct step finally[] = {{NULL, end_attempts}, {0}};
    static const struct routine routine = {sizeof(struct opening), steps, NULL, finally,
                                           free_opening};
    *(struct opening *)job_call(job, &routine) = (struct opening){
        incus, mem_strdup(id), inventory_key("", id), uv_now(job_loop(job)) + patience_ms};
}

void conduit_link(struct engine *engine, const char *id)
{
    struct incus *incus = incus_of(engine);
    const struct instance *instance = inventory_find(incus, "", id);
    if (incus->presence == PRESENCE_ONLINE && instance_is_running(instance) && !instance->held &&
        instance->status != INCUS_FROZEN && !instance->member_down)
        conduit_open(incus, job_new(incus->jobs, NULL, NULL, NULL), id, 0);
    else
        incus->events->linked(incus->user, id, -1);
}
