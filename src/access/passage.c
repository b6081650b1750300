#include "access/passage.h"

#include "access/listeners.h"
#include "access/tunnel.h"
#include "base/loop.h"
#include "base/tcp.h"
#include "base/text.h"
#include "guest/port.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_TUNNELS = 256, COMPLAINT_LIMIT = 200 };

static void end_wait(void *user)
{
    struct passage *passage = user;
    struct job_wait *waiter = passage->waiter;
    passage->waiter = NULL;
    if (waiter)
        job_wait_done(waiter, NULL);
}

static void report(struct passage *passage, const char *problem)
{
    if (!text_equal(problem, passage->problem)) {
        mem_replace(&passage->problem, problem);
        passage->changed(passage->user, passage->branch);
    }
    end_wait(passage);
}

static void on_client(uv_poll_t *watch, int status, int events);

static void on_tunnel_ended(void *user, struct tunnel *tunnel)
{
    struct passage *passage = user;
    for (size_t i = passage->tunnel_count; i-- > 0;)
        if (passage->tunnels[i] == tunnel)
            ARRAY_REMOVE(passage->tunnels, passage->tunnel_count, i);
    if (passage->accepting)
        uv_poll_start(passage->accepting, UV_READABLE, on_client);
}

static void open_tunnel(struct passage *passage, int fd, const char *verb)
{
    AUTO_STRV struct strv argv = {0};
    listeners_command(verb, passage->port, &argv);
    struct tunnel *tunnel =
        tunnel_open(passage->branch->core->loop, fd, passage->branch->link,
                    &(struct command){strv_list(&argv)}, on_tunnel_ended, passage);
    ARRAY_PUSH(passage->tunnels, passage->tunnel_count) = tunnel;
}

/* Past the limit, clients wait in the kernel's queue. */
static void on_client(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct passage *passage = watch->data;
    int fd = tcp_accept(passage->listener, SOCK_NONBLOCK);
    if (fd >= 0 && passage->branch->link)
        open_tunnel(passage, fd, "connect");
    else if (fd >= 0)
        close(fd);
    if (passage->tunnel_count >= MOST_TUNNELS || (fd < 0 && (errno == EMFILE || errno == ENFILE)))
        uv_poll_stop(watch);
}

void passage_adopt(struct passage *passage, int listener)
{
    passage->listener = listener;
    passage->accepting = loop_watch(passage->branch->core->loop, listener, on_client, passage);
}

static void listen_on_host(struct passage *passage)
{
    int fd = tcp_listen(PASSAGE_LOOPBACK, passage->host_port, SOCK_NONBLOCK);
    AUTO_FREE char *problem = fd >= 0 ? NULL
                                      : mem_printf("cannot listen on port %d of the host: %s",
                                                   passage->host_port, strerror(errno));
    if (fd >= 0)
        passage_adopt(passage, fd);
    report(passage, problem);
}

static void answer_call(struct passage *passage)
{
    int fd = -1;
    for (const char *const *address = LIST(PASSAGE_LOOPBACK, "::1");
         fd < 0 && *address && passage->tunnel_count < MOST_TUNNELS; address++)
        fd = tcp_connect(*address, passage->host_port, SOCK_NONBLOCK);
    if (fd >= 0)
        open_tunnel(passage, fd, "claim");
    else
        stream_write(passage->announcer, "-", 1);
}

static void on_announcer_closed(void *user, int status, const char *reason)
{
    struct passage *passage = user;
    passage->announcer = NULL;
    passage->announcer_ready = false;
    AUTO_FREE char *complaint = text_safe(buf_text(&passage->complaint), TEXT_ONE_LINE);
    buf_free(&passage->complaint);
    report(passage, status == STREAM_LOST ? NULL
                    : reason              ? reason
                    : *complaint          ? complaint
                                          : "its listener in the branch has ended");
}

static void on_announcement(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct passage *passage = user;
    stream_consumed(passage->announcer, length);
    if (is_stderr) {
        buf_add(&passage->complaint, bytes,
                MIN(length, COMPLAINT_LIMIT - passage->complaint.length));
        return;
    }
    if (length && bytes[0] == PORT_LISTENING) {
        passage->announcer_ready = true;
        report(passage, NULL);
        bytes++;
        length--;
    }
    /* An honest listener waits for each answer, and reads it. */
    if (length > 1 || stream_backlog(passage->announcer)) {
        stream_close(passage->announcer);
        on_announcer_closed(passage, STREAM_FAILED, "its listener in the branch misbehaved");
    } else if (length && bytes[0] == PORT_CALLED) {
        answer_call(passage);
    }
}

static void listen_in_branch(struct passage *passage)
{
    static const struct stream_events events = {.data = on_announcement,
                                                .closed = on_announcer_closed};
    AUTO_STRV struct strv argv = {0};
    listeners_command("listen", passage->port, &argv);
    passage->announcer =
        stream_open(passage->branch->link, &(struct command){strv_list(&argv)}, &events, passage);
}

static void stop_listening(struct passage *passage)
{
    while (passage->tunnel_count)
        tunnel_cut(passage->tunnels[--passage->tunnel_count]);
    if (passage->accepting) {
        loop_drop(passage->accepting);
        close(passage->listener);
    }
    stream_close(passage->announcer);
    buf_free(&passage->complaint);
    passage->accepting = NULL;
    passage->announcer = NULL;
    passage->announcer_ready = false;
}

void passage_update(struct passage *passage)
{
    const struct branch *branch = passage->branch;
    if (!branch_is_running(branch) || branch->bare) {
        stop_listening(passage);
        report(passage, NULL);
    } else if (passage->grant) {
        if (!passage->announcer && branch_is(branch, BRANCH_LINKED))
            listen_in_branch(passage);
    } else if (!passage->accepting) {
        listen_on_host(passage);
    } else if (passage->tunnel_count < MOST_TUNNELS && !uv_is_active((void *)passage->accepting)) {
        uv_poll_start(passage->accepting, UV_READABLE, on_client);
    }
}

void passage_await(struct passage *passage, struct job *job)
{
    if (passage->announcer && !passage->announcer_ready && !passage->waiter &&
        !branch_is_paused(passage->branch))
        passage->waiter = job_wait(job, end_wait, passage);
}

void passage_free(struct passage *passage)
{
    stop_listening(passage);
    end_wait(passage);
    free(passage->tunnels);
    free(passage->problem);
    free(passage);
}
