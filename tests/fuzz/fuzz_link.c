/* Any bytes from a guest, on a real link that has a command running and takes connections. */
#include "base/file.h"
#include "base/loop.h"
#include "link/bridge.h"

#include <sys/socket.h>
#include <unistd.h>

struct host {
    uv_loop_t loop;
    struct link *link;
    int closings;
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void on_changed(void *user UNUSED)
{
}

static void on_lost(void *user, const char *fault UNUSED)
{
    struct host *host = user;
    link_free(host->link);
    host->link = NULL;
}

static void on_called(void *user, const struct link_call *call)
{
    struct host *host = user;
    if (call->id % 2 || call->port < 0 || call->port > UINT16_MAX ||
        strlen(call->host) > LINK_MAX_DATA)
        abort();
    AUTO_FD int fd UNUSED = bridge_accept(&host->loop, host->link, call);
}

static void on_closed(void *user, int status UNUSED, const char *reason UNUSED)
{
    ((struct host *)user)->closings++;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct link_events events = {on_changed, on_lost, on_called};
    static const struct stream_events stream_events = {.closed = on_closed};
    static const char call[] = "host=a.test\0port=443";
    struct host host = {0};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
        uv_loop_init(&host.loop) < 0)
        abort();
    host.link = link_new(&host.loop, ends[0], &events, &host);
    stream_open(host.link, &(struct command){0}, &stream_events, &host);
    AUTO_BUF struct buf bytes = {0};
    frame_add(&bytes, 2, LINK_CONNECT, call, sizeof call);
    buf_add(&bytes, data, MIN(size, 2 * (size_t)LINK_MAX_DATA));
    file_write_fd(ends[1], bytes.data, bytes.length);
    shutdown(ends[1], SHUT_WR);
    while (host.link)
        uv_run(&host.loop, UV_RUN_ONCE);
    close(ends[1]);
    uv_run(&host.loop, UV_RUN_DEFAULT);
    loop_close(&host.loop);
    if (host.closings != 1)
        abort();
    return 0;
}
