#include "cli/raw_terminal.h"

#include "base/file.h"
#include "term/leftover.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

/* In memory that is shared with the watcher. */
struct raw_terminal {
    struct termios saved, raw;
    struct leftover leftover;
    bool restored;
    pid_t watcher;
    int lifeline; /* a pipe, whose end the watcher waits for */
};

static void undo_modes(const struct raw_terminal *terminal)
{
    AUTO_BUF struct buf undo = {0};
    leftover_undo(&terminal->leftover, &undo);
    if (isatty(STDOUT_FILENO))
        file_write_fd(STDOUT_FILENO, undo.data, undo.length);
}

static _Noreturn void watch(const struct raw_terminal *terminal, int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setpgid(0, 0); /* out of reach of a kill of the whole job */
    TEMP_FAILURE_RETRY(read(lifeline, &(char){0}, 1));
    if (terminal->restored)
        _exit(0);
    undo_modes(terminal);
    /* The user's shell may have set the terminal up for its prompt by now. */
    struct termios now;
    if (tcgetattr(STDIN_FILENO, &now) == 0 && now.c_lflag == terminal->raw.c_lflag &&
        now.c_oflag == terminal->raw.c_oflag)
        tcsetattr(STDIN_FILENO, TCSANOW, &terminal->saved);
    _exit(0);
}

static void start_watcher(struct raw_terminal *terminal)
{
    int ends[2];
    terminal->lifeline = -1;
    if (pipe2(ends, O_CLOEXEC) < 0)
        return;
    pid_t watcher = fork();
    close(ends[watcher == 0]);
    if (watcher == 0)
        watch(terminal, ends[0]);
    terminal->watcher = watcher;
    terminal->lifeline = ends[1];
}

struct raw_terminal *raw_terminal_open(void)
{
    struct termios saved;
    if (tcgetattr(STDIN_FILENO, &saved) < 0)
        return NULL;
    struct raw_terminal *terminal =
        mmap(NULL, sizeof *terminal, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (terminal == MAP_FAILED)
        return NULL;
    terminal->saved = terminal->raw = saved;
    cfmakeraw(&terminal->raw);
    start_watcher(terminal);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->raw);
    return terminal;
}

void raw_terminal_note(struct raw_terminal *terminal, const char *bytes, size_t length)
{
    if (terminal)
        leftover_feed(&terminal->leftover, bytes, length);
}

void raw_terminal_close(struct raw_terminal *terminal)
{
    if (!terminal)
        return;
    undo_modes(terminal);
    tcsetattr(STDIN_FILENO, TCSADRAIN, &terminal->saved);
    terminal->restored = true;
    file_close(&terminal->lifeline);
    if (terminal->watcher > 0)
        TEMP_FAILURE_RETRY(waitpid(terminal->watcher, NULL, 0));
    munmap(terminal, sizeof *terminal);
}
