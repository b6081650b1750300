/* A pane's process: starting it, hearing from it, replacing it, and giving up on it. */
#include "pane/panes.h"

#include "base/config.h"
#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/sock.h"
#include "base/text.h"
#include "pane/history.h"
#include "pane/trial.h"

enum { HISTORY_LINES = 10000, MOST_HISTORY_LINES = 1000000, RESPAWN_MS = 100 };
/* Once that many processes in a row have ended so early, the cause is looked for. */
enum { MOST_EARLY_ENDS = 5, EARLY_MS = 5000 };

static void on_alert(void *user, const char *text)
{
    struct pane *pane = user;
    if (pane->panes->watcher && pane->panes->watcher->speaks_for(pane))
        return;
    pane->alerts++;
    pane->unseen = true;
    mem_replace(&pane->alert, *text ? text : NULL);
    core_changed(pane->panes->core);
}

static void on_resized(void *user, int cols, int rows)
{
    struct pane *pane = user;
    pane->cols = cols;
    pane->rows = rows;
    terminal_resize(pane->terminal, cols, rows);
    panes_save_soon(pane->panes);
}

static void on_process_lost(void *user);

static struct pane_client *open_client(struct pane *pane)
{
    static const struct pane_client_events events = {
        .alert = on_alert, .resized = on_resized, .lost = on_process_lost};
    const struct core *core = pane->panes->core;
    return pane_client_open(core->loop, core->paths, pane->id, &events, pane);
}

static void on_first_answer(void *user, const char *text)
{
    if (text)
        ((struct pane *)user)->answered = true;
}

/* It connects while we still hold the listener, so even a process that ends at once is `lost`. */
static void spawn_process(struct pane *pane, struct error *error)
{
    const struct core *core = pane->panes->core;
    long history = HISTORY_LINES;
    yaml_read_int(config_read_or_log(core->paths, "history-lines"), 0, MOST_HISTORY_LINES, &history,
                  NULL);
    AUTO_FREE char *path = pane_socket_path(core->paths, pane->id);
    AUTO_FD int listener = sock_listen(path, error);
    AUTO_FD int history_file = pane_history_open(pane);
    AUTO_STRV struct strv argv = {0};
    struct proc_spec spec = pane_process_spec(core->paths, listener, pane->cols, pane->rows,
                                              history, history_file, &argv);
    pane->spawned = uv_now(core->loop);
    pane->blank = true;
    pane->answered = false;
    if (listener >= 0 && proc_detach(core->loop, &spec, &pane->pid, error) &&
        !(pane->client = open_client(pane)))
        error_errno(error, "cannot connect to the process of pane %d", pane->id);
    if (pane->client)
        pane_client_ask(pane->client, PANE_ASK_SCREEN, on_first_answer, pane);
}

bool pane_connect_process(struct pane *pane, struct error *error)
{
    pane->client = open_client(pane);
    if (!pane->client)
        spawn_process(pane, error);
    pane_connect_session(pane);
    return pane->client;
}

static void on_respawn_due(uv_timer_t *timer)
{
    pane_revive(timer->data);
}

void pane_revive(struct pane *pane)
{
    AUTO_ERROR struct error error = {0};
    if (!pane_connect_process(pane, &error))
        uv_timer_start(pane->respawn, on_respawn_due, 50 * RESPAWN_MS, 0);
    if (error.message)
        log_line("pane %d: %s", pane->id, error.message);
    core_changed(pane->panes->core);
}

/*
 * A detached process reports no status, so a trial run finds the cause. The pane may close first.
 */
struct diagnosis {
    struct panes *panes;
    int id;
    struct error problem;
};

static void run_trial(struct job *job, struct diagnosis *diagnosis)
{
    pane_trial_run(job, diagnosis->panes->core->paths, &diagnosis->problem);
}

static void conclude(struct job *job UNUSED, struct diagnosis *diagnosis)
{
    struct pane *pane = panes_find(diagnosis->panes, diagnosis->id, NULL);
    if (!pane || pane->client)
        return;
    const char *cause = diagnosis->problem.message;
    if (!cause && pane->answered) { /* it could start, and something else has ended it */
        pane->early_ends = 1;
        pane_revive(pane);
        return;
    }
    mem_replace(&pane->fault, text_or(cause, "its process ends as soon as it has started"));
    log_line("pane %d: %s", pane->id, pane->fault);
    pane_announce(pane);
}

ROUTINE(diagnose_steps, struct diagnosis, .steps = {{NULL, run_trial}, {NULL, conclude}},
        .owns = {FIELD(problem)});

static void diagnose(const struct pane *pane)
{
    struct job *job = job_new(pane->panes->core->jobs, NULL, NULL, NULL);
    diagnose_steps(job, (struct diagnosis){pane->panes, pane->id});
}

static void on_process_lost(void *user)
{
    struct pane *pane = user;
    pane_client_free(pane->client);
    pane->client = NULL;
    pane->pid = 0;
    terminal_abandon(pane->terminal);
    pane->terminal = NULL;
    bool early = pane->spawned && uv_now(pane->panes->core->loop) - pane->spawned < EARLY_MS;
    pane->early_ends = early ? pane->early_ends + 1 : 0;
    if (pane->early_ends <= 1)
        log_line("the process of pane %d ended; starting another", pane->id);
    if (pane->early_ends < MOST_EARLY_ENDS)
        loop_soon(pane->respawn, on_respawn_due, RESPAWN_MS);
    else
        diagnose(pane);
}
