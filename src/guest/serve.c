#include "guest/serve.h"

#include "base/file.h"
#include "base/sock.h"
#include "guest/channel.h"
#include "guest/gateway.h"
#include "guest/provision.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Lets a restarted helper know that the boot is over. */
#define READY_MARK GUEST_RUN "/ready"

enum { CONGESTED = 64 * 1024, REPORT_MS = 500, EXIT_CHECK_MS = 50 };
enum { AT_LISTENER, AT_LINK, AT_SIGNALS, AT_NOTIFY, AT_GATEWAY, AT_CHANNELS };

struct helper {
    enum serve_place place;
    int link, signals, notify;
    bool ready;
    struct buf in, out;
    struct channel **channels;
    size_t count;
    uint64_t reported;
    struct gateway *gateway; /* once the host has asked for one */
    int received;            /* a descriptor whose frame is still to be read, or -1 */
};

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

static void drop_link(struct helper *helper)
{
    file_close(&helper->link);
    file_close(&helper->received);
    gateway_unlinked(helper->gateway);
    buf_free(&helper->in);
    buf_free(&helper->out);
    for (size_t i = 0; i < helper->count; i++) {
        helper->channels[i]->stream = 0;
        helper->channels[i]->over |= !helper->channels[i]->session;
    }
}

static void accept_link(struct helper *helper)
{
    int fd = accept4(GUEST_LISTEN_FD, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd < 0)
        return;
    drop_link(helper);
    helper->link = fd;
    frame_add_numbers(&helper->out, 0, LINK_HELLO, FRAME_NUMBERS(LINK_VERSION), NULL, 0);
    if (helper->ready)
        frame_add(&helper->out, 0, LINK_READY, NULL, 0);
}

/* Returns whether the descriptor, if any, went out. */
static bool send_some(struct helper *helper, int fd)
{
    ssize_t sent = sock_send(helper->link, helper->out.data, helper->out.length, fd);
    if (sent > 0)
        buf_drop_front(&helper->out, sent);
    return sent > 0;
}

/* A descriptor may arrive before its frame but not after, so this waits until it is sent. */
static void send_descriptor(struct helper *helper, int fd)
{
    while (!send_some(helper, fd) && (errno == EAGAIN || errno == EINTR))
        poll(&(struct pollfd){helper->link, POLLOUT}, 1, -1);
}

static void open_channel(struct helper *helper, const struct frame *request)
{
    const char *session = frame_field(request, "session", NULL);
    struct channel *channel = NULL;
    for (size_t i = 0; session && i < helper->count; i++)
        if (!helper->channels[i]->over && helper->channels[i]->session &&
            strcmp(helper->channels[i]->session, session) == 0)
            channel = helper->channels[i];
    bool started = !channel;
    AUTO_ERROR struct error error = {0};
    if (channel) {
        channel_join(channel, request);
    } else if (frame_field(request, "join", NULL)) {
        static const char gone[] = "the session has ended";
        frame_add(&helper->out, request->stream, LINK_ERROR, gone, strlen(gone));
        return;
    } else if ((channel = channel_new(request, helper->place == SERVE_GUEST, &error))) {
        ARRAY_PUSH(helper->channels, helper->count) = channel;
    } else {
        frame_add(&helper->out, request->stream, LINK_ERROR, error.message, strlen(error.message));
        return;
    }
    frame_add_numbers(
        &helper->out, request->stream, LINK_OPENED,
        FRAME_NUMBERS(started, channel->passed, (int32_t)replay_position(&channel->replay)), NULL,
        0);
    if (channel->passed)
        send_descriptor(helper, channel->child.out);
}

static void open_gateway(struct helper *helper, const struct frame *egress)
{
    AUTO_FD int sample = file_take(&helper->received);
    AUTO_ERROR struct error error = {0};
    provision_apply(egress);
    if (!helper->gateway)
        helper->gateway = gateway_new(frame_field(egress, "everything", NULL), &error);
    if (helper->gateway)
        gateway_configure(helper->gateway, egress, sample >= 0);
    else
        frame_add(&helper->out, 0, LINK_NO_EGRESS, error.message, strlen(error.message));
}

static void connect_client(struct helper *helper, const struct frame *answer)
{
    bool passed = frame_number(answer, 0);
    AUTO_FD int host = passed ? file_take(&helper->received) : -1;
    int client = gateway_claim(helper->gateway, answer->stream);
    if (client < 0 || (passed && host < 0))
        gateway_reset(client);
    else if (passed)
        gateway_join(helper->gateway, client, file_take(&host));
    else
        ARRAY_PUSH(helper->channels, helper->count) = channel_for_socket(answer->stream, client);
}

static void dispatch(struct helper *helper, const struct frame *frame)
{
    if (frame->type == LINK_EGRESS && helper->place == SERVE_GUEST)
        open_gateway(helper, frame);
    if (frame->type == LINK_CONNECTED)
        connect_client(helper, frame);
    if (frame->type == LINK_CLOSE && frame->stream % 2 == 0)
        gateway_reset(gateway_claim(helper->gateway, frame->stream));
    if (frame->type == LINK_OPEN) {
        open_channel(helper, frame);
        helper->reported = 0; /* so that the host can ask for fresh reports */
        return;
    }
    for (size_t i = 0; frame->stream && i < helper->count; i++)
        if (helper->channels[i]->stream == frame->stream && !helper->channels[i]->over)
            channel_receive(helper->channels[i], frame, &helper->out);
}

static void read_link(struct helper *helper)
{
    enum { READ_SIZE = 128 * 1024 };
    int fds[SOCK_MAX_FDS];
    size_t count = 0;
    /* A read stops at the end of a write that had a descriptor, so they come one at a time. */
    ssize_t got =
        sock_receive(helper->link, buf_reserve(&helper->in, READ_SIZE), READ_SIZE, fds, &count);
    for (size_t i = 0; i < count; i++) {
        file_close(&helper->received);
        helper->received = fds[i];
    }
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    long size = -1;
    size_t used = 0;
    if (got > 0) {
        buf_commit(&helper->in, got);
        struct frame frame;
        while ((size = frame_parse(helper->in.data + used, helper->in.length - used, LINK_MAX_OPEN,
                                   &frame)) > 0) {
            dispatch(helper, &frame);
            used += size;
        }
    }
    buf_drop_front(&helper->in, used);
    if (size < 0)
        drop_link(helper);
}

static void reap_children(struct helper *helper)
{
    struct signalfd_siginfo signal;
    while (read(helper->signals, &signal, sizeof signal) > 0)
        continue;
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        for (size_t i = 0; i < helper->count; i++) {
            struct channel *channel = helper->channels[i];
            if (channel->child.pid == pid && !channel->exited) {
                channel->exited = true;
                channel->quiet_since = now_ms();
                channel->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
            }
        }
    }
}

static void read_notification(struct helper *helper)
{
    char message[4096];
    ssize_t got = read(helper->notify, message, sizeof message);
    if (got <= 0 || helper->ready || !memmem(message, got, "READY=1", 7))
        return;
    helper->ready = true;
    AUTO_FD int mark UNUSED = open(READY_MARK, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (helper->link >= 0)
        frame_add(&helper->out, 0, LINK_READY, NULL, 0);
}

static int poll_timeout(const struct helper *helper)
{
    int timeout = -1;
    for (size_t i = 0; i < helper->count; i++) {
        const struct channel *channel = helper->channels[i];
        if (channel_has_backlog(channel) && helper->out.length <= CONGESTED)
            return 0;
        if (channel->stream && channel->exited)
            return EXIT_CHECK_MS;
        if (channel->stream && channel->session)
            timeout = REPORT_MS;
    }
    return timeout;
}

static void run_once(struct helper *helper)
{
    size_t polled = helper->count;
    size_t total = AT_CHANNELS + polled * CHANNEL_FDS;
    AUTO_FREE struct pollfd *fds = mem_resize(NULL, total, sizeof *fds);
    fds[AT_LISTENER] = (struct pollfd){GUEST_LISTEN_FD, POLLIN};
    fds[AT_LINK] = (struct pollfd){helper->link, POLLIN | (helper->out.length ? POLLOUT : 0)};
    fds[AT_SIGNALS] = (struct pollfd){helper->signals, POLLIN};
    fds[AT_NOTIFY] = (struct pollfd){helper->notify, POLLIN};
    fds[AT_GATEWAY] = (struct pollfd){gateway_fd(helper->gateway), POLLIN};
    for (size_t i = 0; i < polled; i++)
        channel_prepare(helper->channels[i], helper->out.length > CONGESTED,
                        &fds[AT_CHANNELS + i * CHANNEL_FDS]);
    if (poll(fds, total, poll_timeout(helper)) < 0)
        return;

    if (fds[AT_SIGNALS].revents)
        reap_children(helper);
    if (fds[AT_NOTIFY].revents)
        read_notification(helper);
    if (fds[AT_LINK].revents & ~POLLOUT)
        read_link(helper);
    if (fds[AT_GATEWAY].revents)
        gateway_work(helper->gateway, helper->link >= 0 ? &helper->out : NULL);
    uint64_t now = now_ms();
    bool report = now - helper->reported >= REPORT_MS;
    helper->reported = report ? now : helper->reported;
    for (size_t i = 0; i < polled; i++) {
        channel_work(helper->channels[i], &fds[AT_CHANNELS + i * CHANNEL_FDS], now, &helper->out);
        if (report)
            channel_report(helper->channels[i], &helper->out);
    }
    if (fds[AT_LISTENER].revents)
        accept_link(helper);
    if (helper->out.length)
        send_some(helper, -1);
    for (size_t i = helper->count; i-- > 0;) {
        if (helper->channels[i]->over) {
            channel_free(helper->channels[i]);
            ARRAY_REMOVE(helper->channels, helper->count, i);
        }
    }
}

int serve(enum serve_place place, int notify)
{
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    sigprocmask(SIG_BLOCK, &children, NULL);
    fcntl(GUEST_LISTEN_FD, F_SETFD, FD_CLOEXEC);
    struct helper helper = {.place = place,
                            .link = -1,
                            .received = -1,
                            .signals = signalfd(-1, &children, SFD_CLOEXEC | SFD_NONBLOCK),
                            .notify = notify,
                            .ready = notify < 0 || file_exists(READY_MARK)};
    do
        run_once(&helper);
    while (place == SERVE_GUEST || helper.link >= 0 || helper.count);
    return 0;
}
