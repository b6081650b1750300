#include "pane/trial.h"

#include "base/file.h"
#include "base/finding.h"
#include "base/loop.h"
#include "base/sock.h"
#include "term/pane_client.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define WORDS "this is a trial"

enum { TIMEOUT_MS = 30000 };

struct pane_trial {
    struct job_wait *wait;
    struct error *problem;
    struct proc *process;
    struct pane_client *client;
    uv_timer_t *timer;
    bool shown; /* the words came back from its screen */
};

struct proc_spec pane_process_spec(const struct paths *paths, int listener, int cols, int rows,
                                   long history, int history_file, struct strv *argv)
{
    STRV_ADD(argv, PROC_SELF, "__pane");
    strv_printf(argv, "%d", cols);
    strv_printf(argv, "%d", rows);
    strv_printf(argv, "%ld", history);
    strv_printf(argv, "%d", history_file >= 0);
    return (struct proc_spec){strv_list(argv), .empty_env = true, .fd3 = listener,
                              .fd4 = MAX(history_file, 0), .file = paths->pane};
}

static void explain(const struct proc_result *result, struct error *problem)
{
    if (result->err.length)
        proc_error(result, "a pane's process cannot start", problem);
    else if (result->status > 128)
        error_set(problem, NULL, "a pane's process is killed as it starts (%s)",
                  strsignal(result->status - 128));
    else
        error_set(problem, NULL, "a pane's process shows nothing of its program's output");
    mem_replace(
        &problem->remedy,
        "Panes need a kernel with CONFIG_SECCOMP_FILTER, and no sandbox around Coppice that "
        "forbids filters. Mend that, then run `coppice server stop`.");
}

static void on_ended(void *user, struct proc_result *result)
{
    AUTO_FREE struct pane_trial *trial = user;
    pane_client_free(trial->client);
    loop_drop(trial->timer);
    if (!trial->shown && !trial->problem->message)
        explain(result, trial->problem);
    job_wait_done(trial->wait, NULL);
}

static void on_screen(void *user, const char *text)
{
    struct pane_trial *trial = user;
    trial->shown = text && strstr(text, WORDS);
    if (text)
        pane_client_quit(trial->client);
}

static void on_lost(void *user UNUSED)
{
}

static void stop(void *user)
{
    proc_stop(((struct pane_trial *)user)->process);
}

static void on_timeout(uv_timer_t *timer)
{
    stop(timer->data);
}

/* A PTY on which a program has written the words. */
static int open_terminal(struct error *error)
{
    AUTO_FD int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC | O_NONBLOCK);
    AUTO_FD int slave = master >= 0 && unlockpt(master) == 0
                            ? ioctl(master, TIOCGPTPEER, O_RDWR | O_NOCTTY | O_CLOEXEC)
                            : -1;
    if (slave >= 0 && file_write_fd(slave, WORDS, strlen(WORDS)))
        return file_take(&master);
    error_errno(error, "cannot open a pseudo-terminal");
    return -1;
}

void pane_trial_run(struct job *job, const struct paths *paths, struct error *problem)
{
    static const struct proc_events process_events = {.done = on_ended};
    static const struct pane_client_events client_events = {.lost = on_lost};
    int id = -job_info(job)->id; /* no pane's */
    AUTO_FREE char *path = pane_socket_path(paths, id);
    AUTO_FD int terminal = open_terminal(problem);
    AUTO_FD int listener = terminal < 0 ? -1 : sock_listen(path, problem);
    if (listener < 0)
        return;
    struct pane_trial *trial = mem_alloc(sizeof *trial);
    *trial = (struct pane_trial){job_wait(job, stop, trial), problem,
                                 .timer = loop_timer(job_loop(job), trial)};
    AUTO_STRV struct strv argv = {0};
    struct proc_spec spec = pane_process_spec(paths, listener, 80, 24, 0, -1, &argv);
    trial->process = proc_start(job_loop(job), &spec, &process_events, trial);
    trial->client = pane_client_open(job_loop(job), paths, id, &client_events, trial);
    if (trial->client) {
        pane_client_attach(trial->client, file_take(&terminal), true);
        pane_client_detach(trial->client); /* which reads all that is there */
        pane_client_ask(trial->client, PANE_ASK_SCREEN, on_screen, trial);
        loop_soon(trial->timer, on_timeout, TIMEOUT_MS);
    } else {
        error_errno(problem, "cannot connect to a pane's process");
        stop(trial);
    }
    unlink(path);
}

struct pane_check {
    const struct paths *paths;
    json_t *findings;
    struct error problem;
};

static void try_pane(struct job *job, struct pane_check *check)
{
    pane_trial_run(job, check->paths, &check->problem);
}

static void report(struct job *job UNUSED, struct pane_check *check)
{
    finding_add(check->findings, "a pane", "runs confined, and shows its program's output",
                FINDING_FAIL, &check->problem);
}

ROUTINE(check_steps, struct pane_check, .steps = {{NULL, try_pane}, {NULL, report}},
        .owns = {FIELD(problem)});

void pane_trial_check(struct job *job, struct core *core, json_t *findings)
{
    check_steps(job, (struct pane_check){core->paths, findings});
}
