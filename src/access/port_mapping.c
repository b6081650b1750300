#include "access/port_mapping.h"

#include "access/listeners.h"
#include "access/tunnel.h"
#include "base/loop.h"
#include "base/tcp.h"
#include "base/text.h"
#include "guest/port.h"

#include <errno.h>
#include <unistd.h>

enum { MOST_TUNNELS = 256, ERRORS_LIMIT = 200 };

static void end_wait(void *user)
{
    struct port_mapping *mapping = user;
    struct job_wait *waiter = mapping->waiter;
    mapping->waiter = NULL;
    if (waiter)
        job_wait_done(waiter, NULL);
}

static void report(struct port_mapping *mapping, const char *problem)
{
    if (!text_equal(problem, mapping->problem)) {
        mem_replace(&mapping->problem, problem);
        mapping->changed(mapping->branch);
    }
    end_wait(mapping);
}

static void on_client(uv_poll_t *watch, int status, int events);

static void on_tunnel_ended(void *user, struct port_tunnel *tunnel)
{
    struct port_mapping *mapping = user;
    ARRAY_REMOVE_VALUE(mapping->tunnels, mapping->tunnel_count, tunnel);
    if (mapping->accepting)
        uv_poll_start(mapping->accepting, UV_READABLE, on_client);
}

static void open_tunnel(struct port_mapping *mapping, int fd, const char *verb)
{
    AUTO_STRV struct strv argv = {0};
    listeners_command(verb, mapping->port, &argv);
    struct port_tunnel *tunnel =
        tunnel_open(mapping->branch->core->loop, fd, mapping->branch->link,
                    &(struct command){strv_list(&argv)}, on_tunnel_ended, mapping);
    ARRAY_PUSH(mapping->tunnels, mapping->tunnel_count) = tunnel;
}

/* Past the limit, clients wait in the kernel's queue. */
static void on_client(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct port_mapping *mapping = watch->data;
    int fd = tcp_accept(mapping->listener, SOCK_NONBLOCK);
    if (fd >= 0 && mapping->branch->link)
        open_tunnel(mapping, fd, "connect");
    else if (fd >= 0)
        close(fd);
    if (mapping->tunnel_count >= MOST_TUNNELS || (fd < 0 && (errno == EMFILE || errno == ENFILE)))
        uv_poll_stop(watch);
}

void port_mapping_adopt(struct port_mapping *mapping, int listener)
{
    mapping->listener = listener;
    mapping->accepting = loop_watch(mapping->branch->core->loop, listener, on_client, mapping);
}

static void listen_on_host(struct port_mapping *mapping)
{
    int fd = tcp_listen(PORT_LOOPBACK, mapping->host_port, SOCK_NONBLOCK);
    AUTO_FREE char *problem = fd >= 0 ? NULL
                                      : mem_printf("cannot listen on port %d of the host: %s",
                                                   mapping->host_port, strerror(errno));
    if (fd >= 0)
        port_mapping_adopt(mapping, fd);
    report(mapping, problem);
}

static void answer_call(struct port_mapping *mapping)
{
    int fd = -1;
    for (const char *const *address = LIST(PORT_LOOPBACK, "::1");
         fd < 0 && *address && mapping->tunnel_count < MOST_TUNNELS; address++)
        fd = tcp_connect(*address, mapping->host_port, SOCK_NONBLOCK);
    if (fd >= 0)
        open_tunnel(mapping, fd, "claim");
    else
        stream_write(mapping->announcer, "-", 1);
}

static void on_announcer_closed(void *user, int status, const char *reason)
{
    struct port_mapping *mapping = user;
    mapping->announcer = NULL;
    mapping->announcer_ready = false;
    AUTO_FREE char *errors = text_safe(buf_text(&mapping->errors), TEXT_ONE_LINE);
    buf_free(&mapping->errors);
    report(mapping, status == STREAM_LOST ? NULL
                    : reason              ? reason
                    : *errors             ? errors
                                          : "its listener in the branch has ended");
}

static void on_announcement(void *user, bool is_stderr, const char *bytes, size_t length)
{
    struct port_mapping *mapping = user;
    stream_consumed(mapping->announcer, length);
    if (is_stderr) {
        buf_add(&mapping->errors, bytes, MIN(length, ERRORS_LIMIT - mapping->errors.length));
        return;
    }
    if (length && bytes[0] == PORT_LISTENING) {
        mapping->announcer_ready = true;
        report(mapping, NULL);
        bytes++;
        length--;
    }
    /* An honest listener waits for each answer, and reads it. */
    if (length > 1 || stream_backlog(mapping->announcer)) {
        stream_close(mapping->announcer);
        on_announcer_closed(mapping, STREAM_FAILED, "its listener in the branch misbehaved");
    } else if (length && bytes[0] == PORT_CALLED) {
        answer_call(mapping);
    }
}

static void listen_in_branch(struct port_mapping *mapping)
{
    static const struct stream_events events = {.data = on_announcement,
                                                .closed = on_announcer_closed};
    AUTO_STRV struct strv argv = {0};
    listeners_command("listen", mapping->port, &argv);
    mapping->announcer =
        stream_open(mapping->branch->link, &(struct command){strv_list(&argv)}, &events, mapping);
}

static void stop_listening(struct port_mapping *mapping)
{
    while (mapping->tunnel_count)
        tunnel_cut(mapping->tunnels[--mapping->tunnel_count]);
    if (mapping->accepting) {
        loop_drop(mapping->accepting);
        close(mapping->listener);
    }
    stream_close(mapping->announcer);
    buf_free(&mapping->errors);
    mapping->accepting = NULL;
    mapping->announcer = NULL;
    mapping->announcer_ready = false;
}

void port_mapping_update(struct port_mapping *mapping)
{
    const struct branch *branch = mapping->branch;
    if (!branch_is_running(branch) || branch->bare) {
        stop_listening(mapping);
        report(mapping, NULL);
    } else if (mapping->grant) {
        if (!mapping->announcer && branch_is(branch, BRANCH_LINKED))
            listen_in_branch(mapping);
    } else if (!mapping->accepting) {
        listen_on_host(mapping);
    } else if (mapping->tunnel_count < MOST_TUNNELS && !uv_is_active((void *)mapping->accepting)) {
        uv_poll_start(mapping->accepting, UV_READABLE, on_client);
    }
}

void port_mapping_await(struct port_mapping *mapping, struct job *job)
{
    if (mapping->announcer && !mapping->announcer_ready && !mapping->waiter &&
        !branch_is_paused(mapping->branch))
        mapping->waiter = job_wait(job, end_wait, mapping);
}

void port_mapping_free(struct port_mapping *mapping)
{
    stop_listening(mapping);
    end_wait(mapping);
    free(mapping->tunnels);
    free(mapping->problem);
    free(mapping);
}
