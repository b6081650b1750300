#include "guest/tmux.h"

#include "base/file.h"
#include "guest/procfs.h"

#include <fcntl.h>
#include <grp.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

enum { WAIT_MS = 100, GIVE_UP_SECONDS = 10, ANSWER_LIMIT = 64 << 10, MOST_PANES = 16 };
enum { TITLE_LIMIT = 100 };

/* The format gives these numbers, and then the title. */
enum { SERVER, PID, LEFT, TOP, COLS, ROWS, ABOVE, WINDOW, ACTIVE, ZOOMED, IN_MODE, NUMBERS };
static const char format[] =
    "#{pid} #{pane_pid} #{pane_left} #{pane_top} #{pane_width} #{pane_height} "
    "#{?#{==:#{status-position},top},#{s/on/1/;s/off/0/:status},0} #{window_active} "
    "#{pane_active} #{window_zoomed_flag} #{pane_in_mode} #{pane_title}";

/* Questions go by sendmsg(), which these figures leave out. Negative if it is not known. */
static long long traffic_of(pid_t server)
{
    char text[PROCFS_LIMIT];
    procfs_read(server, "io", text);
    const char *in = strstr(text, "rchar:"), *out = strstr(text, "wchar:");
    size_t label = strlen("rchar:");
    return in && out ? strtoll(in + label, NULL, 10) + strtoll(out + label, NULL, 10) : -1;
}

static struct strv read_list(pid_t pid, const char *file)
{
    AUTO_FREE char *path = mem_printf("/proc/%d/%s", pid, file);
    AUTO_BUF struct buf text = {0};
    struct strv list = {0};
    file_read(path, 1 << 20, &text, NULL);
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        strv_add(&list, text.data + at);
    return list;
}

/* The options before tmux's command that say which server it is for. */
static void add_socket_options(const struct strv *given, struct strv *argv)
{
    for (size_t i = 1; i < given->count && given->items[i][0] == '-'; i++) {
        const char *letter = strpbrk(given->items[i], "cfLST");
        const char *value = !letter ? NULL : letter[1] ? letter + 1 : given->items[++i];
        if (value && strchr("LS", *letter))
            strv_printf(argv, "-%c%s", *letter, value);
    }
}

/*
 * In a child: the client's own program, as its user. Any process can take the client's name, a
 * setuid one too, so the program must be tmux, and gets no variable that could load code into it.
 */
static void become_query(pid_t client, int out)
{
    AUTO_FREE char *folder = mem_printf("/proc/%d", client);
    AUTO_STRV struct strv given = read_list(client, "cmdline");
    AUTO_STRV struct strv variables = read_list(client, "environ");
    AUTO_STRV struct strv env = {0};
    EACH (each, variables.items, variables.count)
        if (strncmp(*each, "TMUX", strlen("TMUX")) == 0)
            strv_add(&env, *each);
    AUTO_STRV struct strv argv = STRV_OF("tmux", "-u");
    char terminal[PROCFS_LIMIT];
    procfs_link(client, "fd/0", terminal);
    add_socket_options(&given, &argv);
    STRV_ADD(&argv, "list-panes", "-s", "-F", format, "-t");
    strv_printf(&argv, "%s:", terminal);
    struct stat owner;
    if (chdir(folder) < 0 || stat(".", &owner) < 0)
        return;
    AUTO_FD int program = open("exe", O_PATH | O_CLOEXEC);
    AUTO_FD int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    AUTO_FREE char *opened = mem_printf("fd/%d", program);
    char path[PROCFS_LIMIT];
    procfs_link(getpid(), opened, path);
    if (!strstr(basename(path), "tmux") || chdir("cwd") < 0 ||
        (owner.st_uid != geteuid() &&
         (setgroups(0, NULL) < 0 || setgid(owner.st_gid) < 0 || setuid(owner.st_uid) < 0)))
        return;
    dup2(nothing, STDIN_FILENO);
    dup2(out, STDOUT_FILENO);
    dup2(nothing, STDERR_FILENO);
    close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    alarm(GIVE_UP_SECONDS);
    fexecve(program, argv.items, (char **)strv_list(&env));
}

static void ask(struct tmux *tmux)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    if (fork() == 0) { /* the helper reaps every child */
        become_query(tmux->client, ends[1]);
        _exit(1);
    }
    close(ends[1]);
    tmux->answer_fd = ends[0];
    tmux->asking = true;
}

static void drop_panes(struct tmux *tmux)
{
    while (tmux->count)
        free(tmux->panes[--tmux->count].title);
}

static void take_answer(struct tmux *tmux)
{
    AUTO_STRV struct strv lines = strv_pieces(buf_text(&tmux->answer), "\n");
    buf_free(&tmux->answer);
    drop_panes(tmux);
    for (size_t i = 0; i < MIN(lines.count, MOST_PANES); i++) {
        char *next = lines.items[i];
        int field[NUMBERS];
        for (int k = 0; k < NUMBERS; k++)
            field[k] = (int)strtol(next, &next, 10);
        bool shown = field[WINDOW] && (field[ACTIVE] || !field[ZOOMED]) && !field[IN_MODE];
        tmux->server = field[SERVER];
        ARRAY_PUSH(tmux->panes, tmux->count) =
            (struct tmux_pane){field[PID],
                               field[LEFT],
                               field[TOP] + field[ABOVE],
                               field[COLS],
                               field[ROWS],
                               shown,
                               shown && field[ACTIVE],
                               mem_strndup(next + (*next == ' '), TITLE_LIMIT)};
    }
}

static void collect(struct tmux *tmux)
{
    while (tmux->asking && poll(&(struct pollfd){tmux->answer_fd, POLLIN}, 1, WAIT_MS) > 0) {
        char bytes[PROCFS_LIMIT];
        ssize_t got = read(tmux->answer_fd, bytes, sizeof bytes);
        buf_add(&tmux->answer, bytes, MAX(got, 0));
        if (got > 0 && tmux->answer.length < ANSWER_LIMIT)
            continue;
        close(tmux->answer_fd);
        tmux->asking = false;
        take_answer(tmux);
    }
}

void tmux_update(struct tmux *tmux, pid_t client)
{
    if (client != tmux->client)
        tmux_free(tmux);
    tmux->client = client;
    long long traffic = traffic_of(tmux->server);
    if (!tmux->asking && (traffic < 0 || traffic != tmux->traffic)) {
        tmux->traffic = traffic;
        ask(tmux);
    } else if (tmux->asking && poll(&(struct pollfd){tmux->answer_fd, POLLIN}, 1, 0) <= 0) {
        return; /* it has had its moment */
    }
    collect(tmux);
}

void tmux_free(struct tmux *tmux)
{
    if (tmux->asking)
        close(tmux->answer_fd);
    drop_panes(tmux);
    free(tmux->panes);
    buf_free(&tmux->answer);
    *tmux = (struct tmux){0};
}
