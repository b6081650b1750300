#include "term/pane_pty.h"

#include "base/file.h"
#include "base/loop.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    READ_SIZE = 64 * 1024,
    TURN_BYTES = 64 * 1024, /* a flood yields to keys and viewers this often */
    LAST_BYTES = 1 << 20,   /* far more than a PTY holds */
    INPUT_LIMIT = 32 << 20,
    REPLY_LIMIT = 256 * 1024,
};

struct pty {
    uv_loop_t *loop;
    const struct pty_events *events;
    void *user;
    int fd;
    uv_poll_t *watch;
    bool was_attached, writing;
    bool ended; /* its program has ended. If only a relay's descriptor has, input waits */
    struct buf input;
    size_t written; /* of `input` */
};

static void on_ready(uv_poll_t *watch, int status, int events);

static void close_pty(struct pty *pty)
{
    loop_drop(pty->watch);
    pty->watch = NULL;
    pty->writing = false;
    file_close(&pty->fd);
}

static void flush_input(struct pty *pty)
{
    if (pty->fd < 0)
        return;
    size_t left = pty->input.length - pty->written;
    ssize_t sent = left ? write(pty->fd, pty->input.data + pty->written, left) : 0;
    pty->written += sent >= 0 ? (size_t)sent : errno == EAGAIN || errno == EINTR ? 0 : left;
    if (pty->written == pty->input.length) {
        buf_free(&pty->input);
        pty->written = 0;
    }
    if (pty->writing != (pty->input.length > 0)) {
        pty->writing = !pty->writing;
        uv_poll_start(pty->watch, UV_READABLE | (pty->writing ? UV_WRITABLE : 0), on_ready);
    }
}

/* False once the PTY has no program left. */
static bool read_output(struct pty *pty, size_t budget, bool until_empty)
{
    /* A read this short has emptied the PTY, and trying again would only delay an echo. */
    enum { SHORT_READ = 256 };
    char bytes[READ_SIZE];
    for (size_t total = 0; total < budget;) {
        ssize_t got = read(pty->fd, bytes, sizeof bytes);
        if (got <= 0)
            return got < 0 && (errno == EAGAIN || errno == EINTR);
        pty->events->output(pty->user, bytes, got);
        total += got;
        if (!until_empty && total < SHORT_READ)
            break;
    }
    return true;
}

static void on_ready(uv_poll_t *watch, int status, int events)
{
    struct pty *pty = watch->data;
    if (events & UV_WRITABLE)
        flush_input(pty);
    if (status < 0 || !read_output(pty, TURN_BYTES, false))
        close_pty(pty);
    pty->events->paused(pty->user);
}

struct pty *pty_new(uv_loop_t *loop, const struct pty_events *events, void *user)
{
    struct pty *pty = mem_alloc(sizeof *pty);
    *pty = (struct pty){loop, events, user, .fd = -1};
    return pty;
}

void pty_attach(struct pty *pty, int fd)
{
    close_pty(pty);
    pty->fd = fd;
    pty->watch = loop_watch(pty->loop, fd, on_ready, pty);
    pty->was_attached = true;
    pty->ended = false;
    flush_input(pty);
}

void pty_detach(struct pty *pty)
{
    if (pty->fd >= 0)
        read_output(pty, LAST_BYTES, true);
    close_pty(pty);
    pty->ended = pty->was_attached;
    if (pty->ended) {
        buf_free(&pty->input);
        pty->written = 0;
    }
}

bool pty_was_attached(const struct pty *pty)
{
    return pty->was_attached;
}

void pty_resize(struct pty *pty, int cols, int rows, struct cell_size cell)
{
    struct winsize size = {rows, cols, MIN(cols * cell.width, UINT16_MAX),
                           MIN(rows * cell.height, UINT16_MAX)};
    if (pty->fd >= 0)
        ioctl(pty->fd, TIOCSWINSZ, &size);
}

void pty_write(struct pty *pty, const char *bytes, size_t length)
{
    if (!length || pty->ended || pty->input.length > INPUT_LIMIT)
        return;
    buf_add(&pty->input, bytes, length);
    if (!pty->writing)
        flush_input(pty);
}

void pty_reply(struct pty *pty, const char *bytes, size_t length)
{
    if (pty->input.length - pty->written < REPLY_LIMIT)
        pty_write(pty, bytes, length);
}
