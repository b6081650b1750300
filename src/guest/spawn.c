#include "guest/spawn.h"

#include "base/file.h"
#include "guest/provision.h"
#include "guest/user.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

void spawn_resize(int pty, int cols, int rows)
{
    ioctl(pty, TIOCSWINSZ, &(struct winsize){.ws_col = cols, .ws_row = rows});
}

static int number_field(const struct frame *request, const char *key)
{
    const char *text = frame_field(request, key, NULL);
    return text ? (int)strtol(text, NULL, 10) : 0;
}

/* Fills `ours` and `theirs` with the two ends of stdin, stdout and stderr. */
static bool open_pty(const struct frame *request, int ours[3], int theirs[3])
{
    ours[1] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ours[1] < 0 || unlockpt(ours[1]) < 0)
        return false;
    spawn_resize(ours[1], number_field(request, "cols"), number_field(request, "rows"));
    struct termios modes;
    if (tcgetattr(ours[1], &modes) == 0) {
        modes.c_iflag |= IUTF8;
        tcsetattr(ours[1], TCSANOW, &modes);
    }
    ours[0] = fcntl(ours[1], F_DUPFD_CLOEXEC, 0);
    for (int i = 0; i < 3; i++)
        theirs[i] = ioctl(ours[1], TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC);
    return ours[0] >= 0 && theirs[2] >= 0;
}

static bool open_pipes(int ours[3], int theirs[3])
{
    for (int i = 0; i < 3; i++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return false;
        ours[i] = ends[i == 0];
        theirs[i] = ends[i != 0];
    }
    return true;
}

static bool switch_to_user(const struct frame *request, struct error *error)
{
    const char *name = frame_field(request, "user", NULL);
    struct user user;
    if (!user_find(name ? name : "root", &user))
        return error_set(error, NULL, "the branch has no user %s", name ? name : "root");
    /* Lets the user open /dev/stdout, and has the OOM killer pick commands before the helper. */
    for (int fd = 0; fd < 3; fd++)
        if (fchown(fd, user.uid, -1) < 0)
            break;
    file_poke("/proc/self/oom_score_adj", "300", NULL);
    bool ok = user_become(&user, error);
    user_free(&user);
    provision_export();
    return ok;
}

static bool enter_folder(const struct frame *request, struct error *error)
{
    const char *home = getenv("HOME");
    if ((!home || chdir(home) < 0) && chdir("/") < 0)
        return error_errno(error, "cannot enter /");
    const char *cwd = frame_field(request, "cwd", NULL);
    const char *fallback = frame_field(request, "fallback", NULL);
    if ((cwd && chdir(cwd) == 0) || (fallback && chdir(fallback) == 0))
        return true;
    /* With a fallback that is gone too, the home folder will do. */
    return !cwd || fallback || error_errno(error, "cannot enter %s", cwd);
}

/* The others, such as zsh and fish, get the template's environment from a bash that becomes them.
 */
static bool reads_profile(const char *shell)
{
    EACH_OF (name, "bash", "sh", "dash")
        if (strcmp(basename(shell), *name) == 0)
            return true;
    return false;
}

/* Returns only if it fails before the command could be tried. */
static void become_command(const struct frame *request, bool switch_user, struct error *error)
{
    if ((switch_user && !switch_to_user(request, error)) || !enter_folder(request, error))
        return;
    for (const char *entry = NULL; (entry = frame_field(request, "env", entry));)
        putenv(mem_strdup(entry));
    const char *shell = getenv("SHELL");
    shell = shell && *shell ? shell : "/bin/sh";
    AUTO_STRV struct strv argv = {0};
    const char *program = frame_field(request, "arg", NULL);
    if (!program && switch_user && !reads_profile(shell) && file_exists("/bin/bash")) {
        program = "/bin/bash";
        STRV_ADD(&argv, "-bash", "-ic", "exec \"$SHELL\" -l");
    } else if (!program) {
        program = shell;
        strv_printf(&argv, "-%s", basename(shell));
    } else if (frame_field(request, "login", NULL)) {
        program = file_exists("/bin/bash") ? "/bin/bash" : "/bin/sh";
        STRV_ADD(&argv, program, "-lc", "exec \"$@\"", "coppice");
    }
    for (const char *arg = NULL; (arg = frame_field(request, "arg", arg));)
        strv_add(&argv, arg);
    execvp(program, (char **)strv_list(&argv));
    int cause = errno;
    fprintf(stderr, "%s: %s\n", program, strerror(cause));
    _exit(cause == ENOENT ? 127 : 126);
}

static void run_child(const struct frame *request, bool switch_user, const int theirs[3],
                      int report)
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    setsid();
    for (int fd = 0; fd < 3; fd++)
        dup2(theirs[fd], fd);
    ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    struct error error = {0};
    become_command(request, switch_user, &error);
    file_write_fd(report, error.message, strlen(error.message));
    _exit(126);
}

static pid_t fork_command(const struct frame *request, bool switch_user, const int theirs[3],
                          struct error *error)
{
    int ends[2] = {-1, -1};
    pid_t pid = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (pid == 0)
        run_child(request, switch_user, theirs, ends[1]);
    if (pid < 0)
        error_errno(error, "cannot start a process");
    file_close(&ends[1]);
    AUTO_BUF struct buf failure = {0};
    if (pid > 0 && file_read_fd(ends[0], 8192, &failure) && failure.length) {
        error_set(error, NULL, "%s", failure.data);
        pid = -1;
    }
    file_close(&ends[0]);
    return pid;
}

bool spawn_command(const struct frame *request, bool switch_user, struct child_process *child,
                   struct error *error)
{
    int ours[3] = {-1, -1, -1}, theirs[3] = {-1, -1, -1};
    bool pty = number_field(request, "cols") > 0;
    pid_t pid = -1;
    if (pty ? open_pty(request, ours, theirs) : open_pipes(ours, theirs))
        pid = fork_command(request, switch_user, theirs, error);
    else
        error_errno(error, "cannot open %s", pty ? "a terminal" : "pipes");
    for (int i = 0; i < 3; i++) {
        file_close(&theirs[i]);
        if (pid < 0)
            file_close(&ours[i]);
        else if (ours[i] >= 0)
            fcntl(ours[i], F_SETFL, O_NONBLOCK);
    }
    *child = (struct child_process){pid, ours[0], ours[1], ours[2], pty};
    return pid > 0;
}
