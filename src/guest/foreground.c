#include "guest/foreground.h"

#include "base/strv.h"
#include "guest/procfs.h"
#include "guest/program.h"

#include <termios.h>

/* The server reads no more than TEXT_LIMIT. */
enum { MOST_VISITS = 48, MOST_CHILDREN = 12, MOST_DEPTH = 12, TEXT_LIMIT = 3800 };

#define RELAYS LIST("sudo", "sudo-rs", "su", "runuser", "script", "expect", "unbuffer")
/* These have terminals in windows of their own, and keys mean other things to them. */
#define EDITORS LIST("vi", "vim", "nvim", "emacs", "mc", "screen", "zellij")

struct walk {
    struct buf *out;
    bool is_raw; /* the terminal is, as it must be for a program to pass it through */
    int visits;
    pid_t tmux_client;
    pid_t innermost; /* the leader of the last terminal's group */
};

static bool is_named(const struct process *process, const char *const *names)
{
    AUTO_FREE char *stem = mem_strndup(process->name, strcspn(process->name, "."));
    struct strv list = strv_borrow(names);
    return strv_contains(&list, stem);
}

static bool reads_a_terminal(const struct process *process)
{
    char target[PROCFS_LIMIT];
    return procfs_link(process->pid, "fd/0", target) &&
           strncmp(target, "/dev/pts/", strlen("/dev/pts/")) == 0;
}

/* A test that drives a program on a terminal which nobody sees leaves ours as it is. */
static bool passes_through(const struct walk *walk, const struct process *parent)
{
    return is_named(parent, RELAYS) || (walk->is_raw && !is_named(parent, EDITORS));
}

/*
 * Under a shell, a child in another group is a job in the background. Elsewhere it is the likes of
 * `timeout`; or if it has no terminal but reads ours, of `su -c`.
 */
static bool stays_in_front(const struct process *parent, const struct process *child)
{
    if (child->session != parent->session)
        return !child->terminal && reads_a_terminal(child);
    return child->group == child->front || child->group == parent->group ||
           !parent->controls_jobs || is_named(parent, RELAYS);
}

static void add_terminal(struct walk *walk, const struct process *first, int depth);

static void add_family(struct walk *walk, const struct process *process, int depth)
{
    char line[PROCFS_LIMIT], executable[PROCFS_LIMIT];
    size_t length = procfs_read(process->pid, "cmdline", line);
    bool is_known = procfs_link(process->pid, "exe", executable);
    if (length)
        program_add_lines(line, length, is_known ? executable : NULL, walk->out);
    if (!walk->tmux_client && strcmp(process->name, "tmux: client") == 0)
        walk->tmux_client = process->pid;
    pid_t children[MOST_CHILDREN];
    size_t count = depth < MOST_DEPTH ? procfs_children(process, children, COUNT(children)) : 0;
    for (size_t i = 0; i < count && walk->visits++ < MOST_VISITS; i++) {
        struct process child;
        if (walk->out->length > TEXT_LIMIT || !procfs_process(children[i], &child))
            continue;
        if (child.terminal && child.terminal != process->terminal) {
            if (passes_through(walk, process))
                add_terminal(walk, &child, depth + 1);
        } else if (stays_in_front(process, &child)) {
            add_family(walk, &child, depth + 1);
        }
    }
}

/* The rest of a pipeline are children of the shell, which stands in for a leader that has ended. */
static void add_terminal(struct walk *walk, const struct process *first, int depth)
{
    struct process leader, shell, sibling;
    if (!procfs_process(first->front, &leader))
        leader = *first;
    walk->innermost = leader.pid;
    add_family(walk, &leader, depth);
    pid_t siblings[MOST_CHILDREN];
    size_t count = leader.pid != first->pid && procfs_process(leader.parent, &shell)
                       ? procfs_children(&shell, siblings, COUNT(siblings))
                       : 0;
    for (size_t i = 0; i < count; i++)
        if (siblings[i] != leader.pid && procfs_process(siblings[i], &sibling) &&
            sibling.group == leader.pid)
            add_family(walk, &sibling, depth);
}

static void add_tmux_panes(struct walk *walk, const struct tmux *tmux)
{
    pid_t focused = walk->innermost;
    EACH (pane, tmux->panes, tmux->count) {
        struct process first;
        if (walk->out->length > TEXT_LIMIT || !procfs_process(pane->pid, &first))
            continue;
        buf_printf(walk->out, " tmux %d %d %d %d %d %d %s\n", pane->left, pane->top, pane->cols,
                   pane->rows, pane->shown, pane->focused, pane->title);
        walk->is_raw = false; /* which is not known */
        walk->visits = MOST_VISITS / 2;
        add_terminal(walk, &first, 0);
        focused = pane->focused ? walk->innermost : focused;
    }
    walk->innermost = focused;
}

pid_t foreground_describe(int pty, pid_t first, struct tmux *tmux, struct buf *out)
{
    struct termios modes;
    struct walk walk = {out, tcgetattr(pty, &modes) == 0 && !(modes.c_lflag & ICANON),
                        .innermost = first};
    struct process process;
    if (procfs_process(first, &process))
        add_terminal(&walk, &process, 0);
    if (!walk.tmux_client) {
        tmux_free(tmux);
        return walk.innermost;
    }
    tmux_update(tmux, walk.tmux_client);
    add_tmux_panes(&walk, tmux);
    return walk.innermost;
}
