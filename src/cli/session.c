#include "cli/session.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "cli/raw_terminal.h"
#include "control/launch.h"
#include "link/protocol.h"
#include "term/pace.h"

#include <errno.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum { RUNNING = -1 };

/* A plain poll() loop: stdin and stdout may be files, which libuv cannot watch. */
struct client_relay {
    const struct session *session;
    struct error *error;
    int socket, signals;
    struct buf in, out;
    size_t unacknowledged; /* of stdin */
    bool answered, stdin_ended;
    struct raw_terminal *terminal; /* or NULL */
    uint64_t resized, resize_due;  /* in ms; the second is 0 unless a change of size waits */
    int status;
};

static struct winsize terminal_size(void)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return size.ws_col && size.ws_row ? size : (struct winsize){24, 80};
}

/* Guests know the classic terminals, not each emulator's own entry. */
static const char *guest_terminal(void)
{
    static const char *const known[] = {"dumb",  "linux", "screen",       "screen-256color",
                                        "vt100", "xterm", "tmux-256color"};
    for (size_t i = 0; i < COUNT(known); i++)
        if (text_equal(getenv("TERM"), known[i]))
            return known[i];
    return "xterm-256color";
}

static void add_request(struct client_relay *relay)
{
    const struct session *session = relay->session;
    struct winsize size = session->terminal ? terminal_size() : (struct winsize){0};
    AUTO_STRV struct strv env = {0};
    if (session->terminal)
        strv_printf(&env, "TERM=%s", guest_terminal());
    if (session->terminal && getenv("COLORTERM"))
        strv_printf(&env, "COLORTERM=%s", getenv("COLORTERM"));
    strv_extend(&env, session->env);
    json_auto_t *args =
        PACK(exec_request, session->branch, strv_borrow(session->argv), env, session->workdir,
             session->root, session->login, session->start, size.ws_col, size.ws_row);
    json_auto_t *id = json_integer(1);
    json_auto_t *request = PACK(request_envelope, CONTROL_FIRST_VERSION, id, "exec", args);
    record_dump(request, JSON_COMPACT, &relay->out);
    buf_add_char(&relay->out, '\n');
}

/* From here on, signals are for the command. */
static void begin(struct client_relay *relay)
{
    static const int passed[] = {SIGINT, SIGQUIT, SIGWINCH, SIGTERM, SIGHUP};
    sigset_t set;
    sigemptyset(&set);
    /* The last two are caught only to restore a terminal. Uncaught, they end us even in a write. */
    for (size_t i = 0; i < COUNT(passed) - (relay->session->terminal ? 0 : 2); i++)
        sigaddset(&set, passed[i]);
    sigprocmask(SIG_BLOCK, &set, NULL);
    relay->signals = signalfd(-1, &set, SFD_CLOEXEC);
    relay->answered = true;
    if (relay->session->terminal)
        relay->terminal = raw_terminal_open();
}

static size_t read_answer(struct client_relay *relay, const char *bytes, size_t length)
{
    const char *end = memchr(bytes, '\n', length);
    if (!end)
        return 0;
    json_auto_t *message = json_loadb(bytes, end - bytes, 0, NULL);
    if (json_object_get(message, "error")) {
        record_unpack_error(json_object_get(message, "error"), relay->error);
        relay->status = 1;
    } else if (json_object_get(message, "result")) {
        begin(relay);
    }
    return end - bytes + 1;
}

static size_t read_frame(struct client_relay *relay, char *bytes, size_t length)
{
    const struct session *session = relay->session;
    struct frame frame;
    long size = frame_parse(bytes, length, FRAME_MAX_PAYLOAD, &frame);
    if (size <= 0)
        return 0;
    if (frame.type == LINK_DATA || frame.type == LINK_STDERR) {
        if (session->filter)
            session->filter(bytes + FRAME_HEADER, frame.length, session->user);
        raw_terminal_note(relay->terminal, frame.payload, frame.length);
        if (!file_write_fd(frame.type == LINK_DATA ? STDOUT_FILENO : STDERR_FILENO, frame.payload,
                           frame.length))
            relay->status = errno == EPIPE ? 128 + SIGPIPE
                                           : !error_errno(relay->error, "cannot write the output");
    } else if (frame.type == LINK_CREDIT) {
        relay->unacknowledged -= frame_number(&frame, 0);
    } else if (frame.type == LINK_EXIT) {
        relay->status = frame_number(&frame, 0) & 0xff;
    } else if (frame.type == LINK_ERROR) {
        error_set(relay->error, NULL, "%.*s", (int)frame.length, frame.payload);
        relay->status = 1;
    }
    return size;
}

static void read_socket(struct client_relay *relay)
{
    enum { READ_SIZE = 256 * 1024 };
    struct buf *in = &relay->in;
    ssize_t got = read(relay->socket, buf_reserve(in, READ_SIZE), READ_SIZE);
    if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
        error_set(relay->error, NULL, "the server went away");
        relay->status = 1;
    }
    buf_commit(in, MAX(got, 0));
    size_t used = 0;
    for (size_t step = 1; step && relay->status == RUNNING; used += step)
        step = relay->answered ? read_frame(relay, in->data + used, in->length - used)
                               : read_answer(relay, in->data + used, in->length - used);
    buf_drop_front(in, used);
}

static uint64_t now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000ULL + now.tv_nsec / 1000000;
}

static void send_size(struct client_relay *relay)
{
    struct winsize size = terminal_size();
    frame_add_numbers(&relay->out, 0, LINK_RESIZE, FRAME_NUMBERS(size.ws_col, size.ws_row), NULL,
                      0);
    relay->resized = now_ms();
    relay->resize_due = 0;
}

static void read_stdin(struct client_relay *relay)
{
    char bytes[LINK_MAX_DATA];
    ssize_t got = read(STDIN_FILENO, bytes, sizeof bytes);
    if (got < 0 && (errno == EAGAIN || errno == EINTR))
        return;
    relay->stdin_ended = got <= 0;
    relay->unacknowledged += MAX(got, 0);
    frame_add(&relay->out, 0, got > 0 ? LINK_DATA : LINK_EOF, bytes, MAX(got, 0));
}

/* Only Ctrl+C and its like are the command's to handle. Being told to end, we end, and hang up. */
static void read_signal(struct client_relay *relay)
{
    struct signalfd_siginfo signal;
    if (read(relay->signals, &signal, sizeof signal) != sizeof signal)
        return;
    int number = (int)signal.ssi_signo;
    uint64_t now = now_ms();
    if (number != SIGWINCH)
        frame_add_numbers(&relay->out, 0, LINK_SIGNAL, FRAME_NUMBERS(number), NULL, 0);
    else if (relay->session->terminal)
        relay->resize_due = now + pace_delay(now - relay->resized);
    if (number == SIGTERM || number == SIGHUP)
        relay->status = 128 + number;
}

static void carry(struct client_relay *relay)
{
    while (relay->status == RUNNING) {
        bool reading =
            relay->answered && !relay->stdin_ended && relay->unacknowledged < LINK_WINDOW;
        struct pollfd fds[] = {{relay->socket, POLLIN | (relay->out.length ? POLLOUT : 0)},
                               {reading ? STDIN_FILENO : -1, POLLIN},
                               {relay->signals, POLLIN}};
        int64_t patience = (int64_t)(relay->resize_due - now_ms());
        if (poll(fds, COUNT(fds), relay->resize_due ? (int)MAX(patience, 0) : -1) < 0)
            continue;
        if (fds[0].revents & ~POLLOUT)
            read_socket(relay);
        if (fds[2].revents)
            read_signal(relay);
        /* What is typed after a change of size counts on it. */
        if (relay->resize_due && (fds[1].revents || now_ms() >= relay->resize_due))
            send_size(relay);
        if (fds[1].revents && relay->status == RUNNING)
            read_stdin(relay);
        ssize_t sent = 0;
        if (relay->out.length)
            sent = send(relay->socket, relay->out.data, relay->out.length, MSG_NOSIGNAL);
        buf_drop_front(&relay->out, MAX(sent, 0));
    }
}

int session_run(struct cli *cli, const struct session *session)
{
    struct client_relay relay = {session, &cli->error,
                                 launch_connect(&cli->paths, true, &cli->error), .signals = -1,
                                 .status = RUNNING};
    if (relay.socket < 0)
        return 1;
    add_request(&relay);
    carry(&relay);
    raw_terminal_close(relay.terminal);
    if (relay.terminal && cli->error.message)
        file_write_fd(STDOUT_FILENO, "\n", 1);
    file_close(&relay.socket);
    file_close(&relay.signals);
    buf_free(&relay.in);
    buf_free(&relay.out);
    return relay.status;
}

int session_shell(struct cli *cli, const char *branch, bool root)
{
    return session_run(cli, &(struct session){branch, .root = root, .start = true,
                                              .terminal = cli_is_interactive()});
}
