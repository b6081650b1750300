#include "guest/channel.h"

#include "base/file.h"
#include "guest/foreground.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

/* A background process can hold the output open for ever; this much silence counts as its end. */
enum { QUIET_MS = 2000 };
enum { STALL_MS = 15000 };

struct channel *channel_new(const struct frame *request, bool switch_user, struct error *error)
{
    struct child_process child;
    if (!spawn_command(request, switch_user, &child, error))
        return NULL;
    struct channel *channel = mem_alloc(sizeof *channel);
    channel->child = child;
    channel->session = mem_strdup(frame_field(request, "session", NULL));
    channel_join(channel, request);
    return channel;
}

struct channel *channel_for_socket(uint32_t stream, int fd)
{
    struct channel *channel = mem_alloc(sizeof *channel);
    *channel = (struct channel){stream, .child = {0, fd, fcntl(fd, F_DUPFD_CLOEXEC, 0), -1},
                                .connection = true, .may_send = LINK_WINDOW};
    return channel;
}

void channel_free(struct channel *channel)
{
    if (!channel->exited && !channel->connection) {
        kill(-channel->child.pid, SIGHUP);
        kill(-channel->child.pid, SIGCONT);
    }
    file_close(&channel->child.in);
    file_close(&channel->child.out);
    file_close(&channel->child.err);
    buf_free(&channel->input);
    buf_free(&channel->info);
    tmux_free(&channel->tmux);
    buf_free(&channel->replay.kept);
    free(channel->session);
    free(channel);
}

void channel_join(struct channel *channel, const struct frame *request)
{
    channel->stream = request->stream;
    channel->passed = channel->child.pty && frame_field(request, "pass", NULL);
    channel->may_send = LINK_WINDOW;
    const char *from = frame_field(request, "from", NULL);
    const char *cols = frame_field(request, "cols", NULL),
               *rows = frame_field(request, "rows", NULL);
    if (from)
        replay_seek(&channel->replay, strtoul(from, NULL, 10));
    if (cols && rows && !channel->passed)
        spawn_resize(channel->child.out, (int)strtol(cols, NULL, 10), (int)strtol(rows, NULL, 10));
    buf_free(&channel->input);
    buf_free(&channel->info);
}

static void write_input(struct channel *channel, struct buf *out)
{
    ssize_t used = channel->input.length;
    if (used && channel->child.in >= 0) {
        used = write(channel->child.in, channel->input.data, channel->input.length);
        if (used < 0 && errno != EAGAIN && errno != EINTR) {
            file_close(&channel->child.in);
            used = channel->input.length;
        }
    }
    if (used > 0) {
        buf_drop_front(&channel->input, used);
        frame_add_numbers(out, channel->stream, LINK_CREDIT, FRAME_NUMBERS(used), NULL, 0);
    }
    if (channel->input_ended && !channel->input.length) {
        if (channel->child.pty && write(channel->child.in, "\4", 1) < 0 && errno == EAGAIN)
            return; /* until the terminal has room */
        if (channel->connection)
            shutdown(channel->child.in, SHUT_WR);
        file_close(&channel->child.in);
    }
}

void channel_receive(struct channel *channel, const struct frame *frame, struct buf *out)
{
    switch (frame->type) {
    case LINK_DATA:
        buf_add(&channel->input, frame->payload, frame->length);
        write_input(channel, out);
        break;
    case LINK_EOF:
        channel->input_ended = true;
        write_input(channel, out);
        break;
    case LINK_CREDIT:
        channel->may_send += frame_number(frame, 0);
        channel->acked_at = 0;
        break;
    case LINK_RESIZE:
        spawn_resize(channel->child.out, frame_number(frame, 0), frame_number(frame, 1));
        break;
    case LINK_SIGNAL:
        if (!channel->exited && !channel->connection)
            kill(-channel->child.pid, frame_number(frame, 0));
        break;
    case LINK_CLOSE:
        channel->over = true;
        break;
    default:
        break;
    }
}

bool channel_has_backlog(const struct channel *channel)
{
    return channel->stream && channel->may_send && replay_unsent(&channel->replay);
}

void channel_prepare(const struct channel *channel, bool congested, struct pollfd *fds)
{
    bool wanted = channel->may_send && !congested && !replay_unsent(&channel->replay);
    bool reading = !channel->passed &&
                   (channel->stream ? wanted || channel->stalled : channel->session != NULL);
    bool writing = channel->stream && (channel->input.length || channel->input_ended);
    fds[0] = (struct pollfd){writing ? channel->child.in : -1, POLLOUT};
    fds[1] = (struct pollfd){reading ? channel->child.out : -1, POLLIN};
    fds[2] = (struct pollfd){reading ? channel->child.err : -1, POLLIN};
}

static void read_output(struct channel *channel, int *fd, uint8_t type, struct buf *out)
{
    char bytes[LINK_MAX_DATA];
    if (!channel->may_send)
        return;
    ssize_t got = read(*fd, bytes, MIN(sizeof bytes, channel->may_send));
    if (got > 0) {
        frame_add(out, channel->stream, type, bytes, got);
        channel->may_send -= got;
    } else if (got == 0 || (errno != EAGAIN && errno != EINTR)) {
        file_close(fd);
        if (type == LINK_DATA)
            frame_add(out, channel->stream, LINK_EOF, NULL, 0);
    }
}

static void keep_output(struct channel *channel)
{
    char bytes[LINK_MAX_DATA];
    ssize_t got = read(channel->child.out, bytes, sizeof bytes);
    if (got > 0)
        replay_add(&channel->replay, bytes, got);
    else if (got == 0 || (errno != EAGAIN && errno != EINTR))
        file_close(&channel->child.out);
}

static void send_kept(struct channel *channel, struct buf *out)
{
    struct replay *replay = &channel->replay;
    size_t size = MIN(MIN(replay_unsent(replay), channel->may_send), LINK_MAX_DATA);
    frame_add(out, channel->stream, LINK_DATA, replay->kept.data + replay->sent, size);
    replay->sent += size;
    channel->may_send -= size;
}

/* Moves data as poll() allows, and sends LINK_EXIT once the command and its output have ended. */
void channel_work(struct channel *channel, const struct pollfd *fds, uint64_t now, struct buf *out)
{
    if (channel->session && fds[1].revents)
        keep_output(channel);
    if (!channel->stream || !channel->acked_at ||
        (channel->may_send && !replay_unsent(&channel->replay)))
        channel->acked_at = now;
    channel->stalled = channel->session && now - channel->acked_at >= STALL_MS;
    if (!channel->stream || channel->over)
        return;
    if (fds[0].revents)
        write_input(channel, out);
    if (channel_has_backlog(channel))
        send_kept(channel, out);
    if (fds[1].revents && !channel->session)
        read_output(channel, &channel->child.out, LINK_DATA, out);
    if (fds[2].revents)
        read_output(channel, &channel->child.err, LINK_STDERR, out);
    bool listened = fds[1].fd >= 0 || fds[2].fd >= 0;
    if (!channel->exited || !listened || fds[1].revents || fds[2].revents)
        channel->quiet_since = now;
    bool drained = channel->passed || (channel->child.out < 0 && channel->child.err < 0) ||
                   now - channel->quiet_since >= QUIET_MS;
    bool hung_up = channel->connection && channel->child.in < 0 && channel->child.out < 0;
    if (hung_up || (channel->exited && drained && !replay_unsent(&channel->replay))) {
        frame_add_numbers(out, channel->stream, LINK_EXIT, FRAME_NUMBERS(channel->status), NULL, 0);
        channel->over = true;
    }
}

void channel_report(struct channel *channel, struct buf *out)
{
    if (!channel->session || !channel->stream || channel->exited)
        return;
    pid_t pid = tcgetpgrp(channel->child.out);
    pid = pid > 0 && kill(pid, 0) == 0 ? pid : channel->child.pid;
    AUTO_BUF struct buf programs = {0};
    pid_t inner =
        foreground_describe(channel->child.out, channel->child.pid, &channel->tmux, &programs);
    AUTO_FREE char *cwd_path = mem_printf("/proc/%d/cwd", inner);
    AUTO_FREE char *name_path = mem_printf("/proc/%d/comm", pid);
    AUTO_FREE char *cwd = realpath(cwd_path, NULL);
    AUTO_BUF struct buf name = {0};
    AUTO_BUF struct buf fields = {0};
    file_read(name_path, 256, &name, NULL);
    buf_trim_end(&name);
    frame_add_field(&fields, "cwd", cwd);
    frame_add_field(&fields, "command", buf_text(&name));
    frame_add_field(&fields, "programs", buf_text(&programs));
    if (fields.length == channel->info.length &&
        memcmp(buf_text(&fields), buf_text(&channel->info), fields.length) == 0)
        return;
    frame_add(out, channel->stream, LINK_INFO, fields.data, fields.length);
    buf_truncate(&channel->info, 0);
    buf_add(&channel->info, fields.data, fields.length);
}
