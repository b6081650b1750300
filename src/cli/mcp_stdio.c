/* One session of MCP on stdin and stdout. It logs each call, and passes it on to the server. */
#include "base/user_env.h"
#include "cli/commands.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"
#include "mcp/audit.h"
#include "mcp/catalog.h"
#include "mcp/protocol.h"
#include "mcp/session_lock.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

/* Clients give up on a call without progress. Those that pipe requests in want the answers. */
enum { HEARTBEAT_MS = 1000, GAP_MS = 15, PARTING_MS = 5000, READ_SIZE = 65536 };

struct mcp_session {
    struct cli *cli;
    char *id;
    struct mcp_protocol *protocol;
    json_int_t last_call;
    uint64_t parting_at; /* 0 while there is input */
    uint64_t quiet_until;
    bool over;
};

struct pending {
    struct mcp_session *session;
    struct mcp_call *call;
    json_int_t number;
    uint64_t began;
    char *step;
};

/* Version 1 of the TypeScript SDK reports an error for progress that comes with the answer. */
static void keep_apart(struct mcp_session *session, const json_t *message)
{
    uint64_t now = uv_hrtime() / 1000000;
    if (record_text(message, "method"))
        session->quiet_until = now + GAP_MS;
    else if (now < session->quiet_until)
        uv_sleep(session->quiet_until - now);
}

static void on_send(void *user, const json_t *message)
{
    struct mcp_session *session = user;
    keep_apart(session, message);
    AUTO_BUF struct buf line = {0};
    record_dump(message, JSON_COMPACT | JSON_REAL_PRECISION(10), &line);
    buf_add_char(&line, '\n');
    session->over |= !file_write_fd(STDOUT_FILENO, line.data, line.length);
}

static void conclude(struct pending *pending, const char *outcome, const json_t *output,
                     const struct error *error)
{
    struct cli *cli = pending->session->cli;
    json_auto_t *why = error ? record_pack_error(error) : NULL;
    json_auto_t *shown = why ? audit_redact(json_object_get(why, "message")) : NULL;
    audit_write(&cli->paths, pending->session->id,
                json_pack("{sI ss ss ss* ss* sO* sO* sI}", "call", pending->number, "tool",
                          record_text(pending->call->tool, "name"), "outcome", outcome, "instance",
                          record_text(output, "instance"), "task_id",
                          record_text(output, "task_id"), "exit_code",
                          json_object_get(output, "exit_code"), "error", shown, "ms",
                          (json_int_t)(uv_now(&cli->loop) - pending->began)),
                NULL);
    free(pending->step);
    free(pending);
}

static void on_done(void *user, json_t *result, const struct error *error)
{
    struct mcp_call *call = ((struct pending *)user)->call;
    json_t *output = json_object_get(result, "output");
    conclude(user, error ? "failed" : "done", output, error);
    mcp_call_end(call, output, error);
}

static void on_progress(void *user, const json_t *progress)
{
    struct pending *pending = user;
    PARSED(job_progress, now, progress);
    const char *step = now.step;
    if (step && strcmp(step, pending->step) != 0) {
        mem_replace(&pending->step, step);
        mcp_call_progress(pending->call, step);
    }
}

/* A call that cannot be logged is not made. */
static void on_called(void *user, struct mcp_call *call)
{
    struct mcp_session *session = user;
    struct cli *cli = session->cli;
    const char *tool = record_text(call->tool, "name");
    struct pending *pending = call->user = mem_alloc(sizeof *pending);
    *pending = (struct pending){session, call, ++session->last_call, uv_now(&cli->loop),
                                mem_strdup(record_text(call->tool, "title"))};
    AUTO_ERROR struct error error = {0};
    if (mcp_protocol_call_at(session->protocol, MCP_MAX_CALLS))
        error_set(&error, "Wait for one to end.", "%d calls are already open", MCP_MAX_CALLS);
    if (!audit_write(&cli->paths, session->id,
                     json_pack("{sI ss ss so}", "call", pending->number, "client", call->client,
                               "tool", tool, "arguments", audit_redact(call->arguments)),
                     &error) ||
        error.message || !mcp_catalog_check(call->tool, call->arguments, &error) ||
        !cli_connect(cli, &error)) {
        on_done(pending, NULL, &error);
        return;
    }
    json_auto_t *user_env = user_env_find();
    control_call(
        cli->control, "mcp.call",
        PACK(call_request, session->id, call->client, cli->folder, tool, call->arguments, user_env),
        on_done, on_progress, pending);
}

static void on_cancelled(void *user, struct mcp_call *call)
{
    control_forget(((struct mcp_session *)user)->cli->control, call->user);
    conclude(call->user, "cancelled", NULL, NULL);
}

static void on_refused(void *user, const char *why)
{
    const struct mcp_session *session = user;
    audit_write(&session->cli->paths, session->id,
                json_pack("{ss ss}", "outcome", "malformed", "error", why), NULL);
}

static void on_heartbeat(uv_timer_t *timer)
{
    const struct mcp_session *session = timer->data;
    struct mcp_call *call;
    for (size_t i = 0; (call = mcp_protocol_call_at(session->protocol, i)); i++)
        mcp_call_progress(call, ((struct pending *)call->user)->step);
}

static void on_signal(uv_signal_t *signal, int number UNUSED)
{
    ((struct mcp_session *)signal->data)->over = true;
}

static void read_input(struct mcp_session *session)
{
    char bytes[READ_SIZE];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
    if (got > 0) {
        mcp_protocol_feed(session->protocol, bytes, got);
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        mcp_protocol_feed(session->protocol, "\n", 1);
        session->parting_at = uv_now(&session->cli->loop) + PARTING_MS;
    }
}

/* Stdin is polled beside the loop: it may be a file, and its mode is not ours to change. */
static void run_session(struct mcp_session *session)
{
    uv_loop_t *loop = &session->cli->loop;
    for (;;) {
        uv_run(loop, UV_RUN_NOWAIT);
        bool is_idle = !mcp_protocol_call_at(session->protocol, 0);
        if (session->over ||
            (session->parting_at && (is_idle || uv_now(loop) > session->parting_at)))
            return;
        struct pollfd watched[] = {{uv_backend_fd(loop), POLLIN},
                                   {session->parting_at ? -1 : STDIN_FILENO, POLLIN},
                                   {STDOUT_FILENO, 0}};
        poll(watched, COUNT(watched), uv_backend_timeout(loop));
        uv_update_time(loop);
        session->over |= watched[2].revents; /* nobody is reading */
        if (watched[1].revents)
            read_input(session);
    }
}

int mcp_stdio_serve(struct cli *cli)
{
    static const struct mcp_events events = {on_send, on_called, on_cancelled, on_refused};
    AUTO_FREE char *id = record_new_id();
    AUTO_FD int lock = session_lock_take(&cli->paths, id, &cli->error);
    if (lock < 0)
        return 1;
    signal(SIGPIPE, SIG_IGN);
    struct mcp_session session = {cli, id};
    json_auto_t *catalog = mcp_catalog_load();
    session.protocol = mcp_protocol_new(catalog, &events, &session);
    uv_timer_t *heartbeat = loop_timer(&cli->loop, &session);
    uv_signal_t *term = loop_signal(&cli->loop, SIGTERM, on_signal, &session);
    uv_signal_t *interrupt = loop_signal(&cli->loop, SIGINT, on_signal, &session);
    uv_timer_start(heartbeat, on_heartbeat, HEARTBEAT_MS, HEARTBEAT_MS);
    run_session(&session);
    mcp_protocol_free(session.protocol);
    loop_drop(heartbeat);
    loop_drop(term);
    loop_drop(interrupt);
    file_close(&lock);
    session_lock_is_held(&cli->paths, id);
    return 0;
}
