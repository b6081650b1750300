#include "engine/incus/tunnel.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/record.h"

#include <netdb.h>
#include <netinet/tcp.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LISTEN_FD = 3, REPORT_FD = 4, CONNECT_SECONDS = 7 };

static void report(const json_t *message)
{
    AUTO_BUF struct buf line = {0};
    record_dump(message, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    file_write_fd(REPORT_FD, line.data, line.length);
}

void tunnel_fail(const struct incus_tunnel *tunnel, const struct error *error)
{
    json_auto_t *message =
        json_pack("{so sb}", "error", record_pack_error(error), "refused", tunnel->refused);
    report(message);
    _exit(1);
}

/* With little queued in the kernel, a key is not stuck behind an upload on the same connection. */
void tunnel_tune(int fd)
{
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    setsockopt(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){TUNNEL_BACKLOG / 2}, sizeof(int));
}

int tunnel_dial(struct incus_tunnel *tunnel, const char *host, int port, struct error *error)
{
    AUTO_FREE char *service = mem_printf("%d", port);
    struct addrinfo *found;
    int status = getaddrinfo(host, service, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status) {
        error_set(error, NULL, "cannot look up %s: %s", host, gai_strerror(status));
        return -1;
    }
    int fd = -1, cause = 0;
    for (const struct addrinfo *one = found; one && fd < 0; one = one->ai_next) {
        fd = socket(one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
        if (fd < 0) { /* prefer any other address's error to a missing family */
            cause = cause ? cause : errno;
            continue;
        }
        setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &(struct timeval){CONNECT_SECONDS},
                   sizeof(struct timeval));
        tunnel_tune(fd);
        memcpy(&tunnel->peer, one->ai_addr, tunnel->peer_length = one->ai_addrlen);
        if (connect(fd, one->ai_addr, one->ai_addrlen) < 0) {
            cause = errno == EINPROGRESS ? ETIMEDOUT : errno;
            file_close(&fd);
        }
    }
    freeaddrinfo(found);
    if (fd < 0)
        error_set(error, NULL, "cannot connect to %s port %d: %s", host, port, strerror(cause));
    return fd;
}

static void on_client(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct incus_tunnel *tunnel = watch->data;
    int fd = accept4(LISTEN_FD, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0)
        tunnel->carry(tunnel, fd);
}

static void on_server_gone(uv_poll_t *watch UNUSED, int status UNUSED, int events UNUSED)
{
    _exit(0);
}

int tunnel_main(const char *settings)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL); /* also while it blocks */
    signal(SIGPIPE, SIG_IGN);
    json_auto_t *record = json_loads(settings, 0, NULL);
    struct incus_tunnel tunnel = {.settings = record};
    uv_loop_init(&tunnel.loop);
    AUTO_ERROR struct error error = {0};
    if (!address_parse(record_text_or(record, "address", ""), &tunnel.address, &error) ||
        !(tunnel.address.kind == ADDRESS_SSH ? tunnel_open_ssh : tunnel_open_tls)(&tunnel, &error))
        tunnel_fail(&tunnel, &error);
    json_auto_t *connected = json_object();
    report(connected);
    loop_watch(&tunnel.loop, LISTEN_FD, on_client, &tunnel);
    loop_watch(&tunnel.loop, REPORT_FD, on_server_gone, NULL);
    return uv_run(&tunnel.loop, UV_RUN_DEFAULT);
}
