#include "ui/core/tty.h"

#include "base/file.h"
#include "base/text.h"

#include <curses.h>
#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Pastes, focus, the mouse, both kinds of extended keys, and a question about default colours. */
#define MODES_ON \
    "\033[?2004h\033[?1004h\033[?1002h\033[?1006h\033[>5u\033[>4;2m\033]10;?\033\\\033]11;?\033\\"
#define MODES_OFF \
    "\033[?2026l\033[>4m\033[<u\033[?1003l\033[?1006l\033[?1002l\033[?1004l\033[?2004l\033[0 q"

/* Without its padding, which only tputs() understands. NULL if the terminal lacks it. */
static char *capability(const char *name)
{
    const char *text = tigetstr(name);
    return text && (intptr_t)text != -1 ? mem_strndup(text, strcspn(text, "$")) : NULL;
}

static bool has_capability(const char *name)
{
    AUTO_FREE char *text = capability(name);
    return text;
}

static bool wants_utf8(void)
{
    const char *name = NULL;
    for (const char *const *variable = LIST("LC_ALL", "LC_CTYPE", "LANG");
         *variable && !(name && *name); variable++)
        name = getenv(*variable);
    if (setlocale(LC_CTYPE, ""))
        return text_equal(nl_langinfo(CODESET), "UTF-8");
    /* Over ssh the locale is often one that this machine does not have. */
    return name && strcasestr(name, "utf") && setlocale(LC_CTYPE, "C.UTF-8");
}

static enum colour_depth find_depth(void)
{
    int colours = tigetnum("colors");
    const char *claim = getenv("COLORTERM");
    if (colours < 8)
        return DEPTH_NONE;
    if (colours > 256 || text_equal(claim, "truecolor") || text_equal(claim, "24bit") ||
        tigetflag("Tc") > 0)
        return DEPTH_RGB;
    return colours == 256 ? DEPTH_256 : colours >= 16 ? DEPTH_16 : DEPTH_8;
}

bool tty_open(struct tty *tty, struct error *error)
{
    *tty = (struct tty){.abilities.utf8 = wants_utf8()};
    const char *name = getenv("TERM");
    FILE *nowhere = fopen("/dev/null", "r+e");
    /* An emulator's own entry is often missing over ssh, and they all pass for xterm. */
    bool known = nowhere && name && *name &&
                 (newterm(name, nowhere, nowhere) || newterm("xterm-256color", nowhere, nowhere));
    AUTO_FREE char *moves = known ? capability("cup") : NULL;
    if (!moves || !text_starts(moves, "\033[") || tcgetattr(STDIN_FILENO, &tty->saved) < 0)
        return error_set(error, "Set TERM, or use the commands: `coppice --help`.",
                         "the dashboard cannot run on a terminal of type \"%s\"",
                         text_or(name, ""));
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGTSTP, SIGWINCH, 0}; *number;
         number++)
        signal(*number, SIG_DFL); /* ncurses has taken them */
    tty->abilities.depth = find_depth();
    tty->abilities.italic = has_capability("sitm");
    tty->abilities.styled_underline = has_capability("Smulx");
    tty->abilities.modern =
        !text_starts(name, "vt") && !text_starts(name, "linux") && !text_starts(name, "ansi");
    bool alternate = has_capability("smcup"), modern = tty->abilities.modern;
    tty->enter = mem_printf("%s\033[?7l%s", alternate ? "\033[?1049h" : "", modern ? MODES_ON : "");
    tty->leave = mem_printf("\030%s\033[m\033[?7h\033[?25h%s", modern ? MODES_OFF : "",
                            alternate ? "\033[?1049l" : "\033[H\033[2J");
    return true;
}

void tty_close(struct tty *tty)
{
    free(tty->enter);
    free(tty->leave);
}

void tty_write(const char *bytes, size_t length)
{
    file_write_fd(STDOUT_FILENO, bytes, length);
}

void tty_enter(const struct tty *tty)
{
    struct termios raw = tty->saved;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    tty_write(tty->enter, strlen(tty->enter));
}

void tty_leave(const struct tty *tty)
{
    tty_write(tty->leave, strlen(tty->leave));
    tcsetattr(STDIN_FILENO, TCSANOW, &tty->saved);
}

void tty_size(int *cols, int *rows)
{
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    *cols = size.ws_col ? MIN(size.ws_col, 1000) : 80;
    *rows = size.ws_row ? MIN(size.ws_row, 1000) : 24;
}

void tty_guard(const struct tty *tty)
{
    sigset_t all, before;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);
    pid_t child = fork();
    if (child <= 0) {
        if (child == 0)
            prctl(PR_SET_PDEATHSIG, SIGTERM);
        sigaddset(&before, SIGTTOU); /* we may be in the background by the time we restore it */
        sigprocmask(SIG_SETMASK, &before, NULL);
        return;
    }
    int status;
    while (waitpid(child, &status, WNOHANG) != child) {
        siginfo_t info;
        /* What the terminal sends has reached the child too. */
        int number = sigwaitinfo(&all, &info);
        if (number > 0 && number != SIGCHLD && (info.si_code <= 0 || number == SIGHUP))
            kill(child, number);
    }
    if (WIFSIGNALED(status))
        tty_leave(tty);
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
