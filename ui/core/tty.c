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

/* Pastes, focus, the mouse, changes between light and dark, and both kinds of extended keys. */
#define MODES_ON "\033[?2004h\033[?1004h\033[?1002h\033[?1006h\033[?2031h\033[>5u\033[>4;2m\033[?u"
#define MODES_OFF                                                                             \
    "\033[?2026l\033[>4m\033[<u\033[?2031l\033[?1003l\033[?1006l\033[?1002l\033[?1004l\033[?" \
    "2004l\033[0 q"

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

/* The background comes last, so that its answer ends the round. */
static void ask_colours(const struct tty *tty)
{
    AUTO_BUF struct buf questions = {0};
    for (int index = 0; index < PALETTE_BASIC; index++)
        buf_printf(&questions, "\033]4;%d;?\033\\", index);
    if (!tty->wishes.cursor_colour) /* which would be the answer */
        buf_add_text(&questions, "\033]12;?\033\\");
    buf_add_text(&questions, "\033]10;?\033\\\033]11;?\033\\");
    if (tty->abilities.modern)
        tty_write(questions.data, questions.length);
}

static void change_modes(const struct tty *tty, struct tty_wishes from, struct tty_wishes to)
{
    AUTO_BUF struct buf out = {0};
    if (from.keypad != to.keypad)
        buf_add_text(&out, to.keypad ? "\033=" : "\033>");
    if (from.all_keys != to.all_keys)
        buf_add_text(&out, to.all_keys ? "\033[=29u" : "\033[=5u");
    if (from.cursor_colour != to.cursor_colour && tty->abilities.modern) {
        if (to.cursor_colour)
            buf_printf(&out, "\033]12;#%06x\033\\", to.cursor_colour & COLOUR_VALUE);
        else
            buf_add_text(&out, "\033]112\033\\");
    }
    tty_write(out.data, out.length);
}

void tty_wish(struct tty *tty, struct tty_wishes wishes)
{
    wishes.all_keys &= tty->has_kitty_keys;
    change_modes(tty, tty->wishes, wishes);
    tty->wishes = wishes;
}

void tty_enter(const struct tty *tty)
{
    struct termios raw = tty->saved;
    cfmakeraw(&raw);
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    tty_write(tty->enter, strlen(tty->enter));
    ask_colours(tty);
    change_modes(tty, (struct tty_wishes){0}, tty->wishes);
}

void tty_leave(const struct tty *tty)
{
    change_modes(tty, tty->wishes, (struct tty_wishes){0});
    tty_write(tty->leave, strlen(tty->leave));
    tcsetattr(STDIN_FILENO, TCSANOW, &tty->saved);
}

static void set_cell_size(struct tty *tty, struct cell_size size)
{
    tty->cell_size_changed |= memcmp(&size, &tty->cell_size, sizeof size) != 0;
    tty->cell_size = size;
}

void tty_measure_cells(struct tty *tty)
{
    static const char question[] = "\033[16t";
    struct winsize size = {0};
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    if (memcmp(&size, &tty->measured, sizeof size) == 0 || !size.ws_col || !size.ws_row)
        return;
    tty->measured = size;
    if (size.ws_xpixel >= size.ws_col && size.ws_ypixel >= size.ws_row)
        set_cell_size(
            tty, (struct cell_size){size.ws_xpixel / size.ws_col, size.ws_ypixel / size.ws_row});
    else if (tty->abilities.modern)
        tty_write(question, strlen(question));
}

static void hear_colour(struct tty *tty, int index, uint32_t rgb)
{
    struct outer_colours *colours = &tty->arriving;
    colours->palette.colours[index] = COLOUR_RGB | rgb;
    if (index != PALETTE_BG)
        return;
    /* The terminal's own word on its scheme holds until the background changes without one. */
    if (!colours->scheme)
        colours->scheme = tty->colours.palette.colours[PALETTE_BG] == (COLOUR_RGB | rgb)
                              ? tty->colours.scheme
                              : palette_scheme(rgb);
    tty->colours_answered = true;
    tty->colours_changed |= memcmp(colours, &tty->colours, sizeof *colours) != 0;
    tty->colours = *colours;
    colours->scheme = SCHEME_UNKNOWN;
}

bool tty_hear(struct tty *tty, const struct input_event *event)
{
    switch (event->kind) {
    case INPUT_FOCUS: /* a terminal without mode 2031 may have changed in the meantime */
        if (event->focused)
            ask_colours(tty);
        return false;
    case INPUT_SCHEME:
        tty->arriving.scheme = event->scheme;
        ask_colours(tty);
        return true;
    case INPUT_COLOUR:
        hear_colour(tty, event->colour, event->rgb);
        return true;
    case INPUT_CELL_SIZE:
        set_cell_size(tty, event->cell_size);
        return true;
    case INPUT_KITTY:
        tty->has_kitty_keys = true;
        return true;
    default:
        return false;
    }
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
    if (WIFSIGNALED(status)) {
        struct tty last = *tty; /* as the child may have left it */
        last.wishes = (struct tty_wishes){.keypad = true, .cursor_colour = COLOUR_RGB};
        tty_leave(&last);
    }
    _exit(WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status));
}
