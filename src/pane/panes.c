#include "pane/panes.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/text.h"
#include "pane/host_link.h"
#include "pane/messages.h"

#include <unistd.h>

#define PANE_FAULT_REMEDY "Run `coppice doctor`. `coppice pane restart` tries again."

enum { PROGRAMS_LIMIT = 4096, REDRAW_MS = 100 };
enum { CANNOT_RUN = 126 }; /* as a shell's exit status */

struct pane_waiter {
    struct pane *pane;
    struct job *job;
    struct job_wait *wait;
    bool until_exit;
};

struct branch *pane_branch(const struct pane *pane)
{
    return pane->branch_id ? branch_by_id(pane->panes->core, pane->branch_id) : NULL;
}

void pane_notify(struct pane *pane, enum pane_event event)
{
    if (event != PANE_FOREGROUND && event != PANE_SAVING)
        mem_replace(&pane->programs, NULL);
    if (pane->panes->watcher)
        pane->panes->watcher->event(pane, event);
}

static enum pane_status pane_state(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    if (pane->exited || pane->fault)
        return PANE_EXITED;
    if (pane->attached)
        return PANE_RUNNING;
    return branch && branch_is_stopped(branch) ? PANE_STOPPED : PANE_STARTING;
}

json_t *pane_describe(const struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    AUTO_FREE char *cwd = pane->cwd ? text_safe(pane->cwd, TEXT_ONE_LINE) : NULL;
    json_t *description = pane_summary_write_all(&(struct pane_summary){
        pane->id,
        branch ? branch->name : NULL,
        pane_state(pane),
        {pane->exited || pane->fault, pane->exited ? pane->status : CANNOT_RUN},
        pane->command,
        cwd,
        pane->cols,
        pane->rows,
        pane->argv,
        branch ? network_mode_names[branch->network] : NULL,
        text_or(pane->fault, pane->problem),
        pane->alerts,
        pane->unseen,
        pane->alert,
        pane->pid,
        pane->restarts});
    if (pane->panes->watcher)
        pane->panes->watcher->describe(pane, description);
    return description;
}

json_t *panes_describe(const struct panes *panes)
{
    json_t *items = json_array();
    for (size_t i = 0; i < panes->count; i++)
        json_array_append_new(items, pane_describe(panes->items[i]));
    return items;
}

struct pane *panes_find(const struct panes *panes, int id, struct error *error)
{
    for (size_t i = 0; i < panes->count; i++)
        if (panes->items[i]->id == id)
            return panes->items[i];
    error_set(error, "`coppice pane list` shows the panes.", "there is no pane %d", id);
    return NULL;
}

bool pane_has_process(const struct pane *pane, struct error *error)
{
    if (pane->fault)
        return error_set(error, PANE_FAULT_REMEDY, "pane %d: %s", pane->id, pane->fault);
    return pane->client || error_set(error, "Try again.", "pane %d is restarting", pane->id);
}

bool pane_takes_input(const struct pane *pane, struct error *error)
{
    if (pane->exited || (pane->client && !pane->attached && !pane->terminal))
        return error_set(error, "`coppice pane list` shows its state.",
                         "nothing is running in pane %d", pane->id);
    return pane_has_process(pane, error);
}

/*
 * A login shell's name starts with a dash, except to an older helper. The one that follows a
 * resumed agent has -l instead.
 */
bool pane_has_only_a_shell(const struct pane *pane)
{
    const char *programs = pane->attached ? pane->programs : NULL;
    if (!programs)
        return true;
    const char *rest = programs + strcspn(programs, " \n");
    return *rest ? text_equal(rest, " -l") && text_ends(programs, "sh -l")
                 : *programs == '-' || text_equal(programs, "bash");
}

static void end_wait(struct pane_waiter *waiter, const struct error *error)
{
    struct pane *pane = waiter->pane;
    ARRAY_REMOVE_VALUE(pane->waiters, pane->waiter_count, waiter);
    job_result(waiter->job, "pane", pane_describe(pane));
    job_wait_done(waiter->wait, error);
    free(waiter);
}

void pane_announce(struct pane *pane)
{
    AUTO_ERROR struct error error = {0};
    if (pane->fault)
        pane_has_process(pane, &error);
    else if (pane->problem)
        error_set(&error, NULL, "pane %d could not start: %s", pane->id, pane->problem);
    else if (pane_state(pane) == PANE_STOPPED)
        error_set(&error, NULL, "the branch of pane %d is stopped", pane->id);
    else if (pane->interrupted)
        error_set(&error, "`coppice pane restart` runs it again.",
                  "the command of pane %d was lost when its branch stopped", pane->id);
    for (size_t i = pane->waiter_count; i-- > 0;)
        if (error.message || pane->exited || (pane->attached && !pane->waiters[i]->until_exit))
            end_wait(pane->waiters[i], &error);
    core_changed(pane->panes->core);
}

static void on_wait_cancelled(void *waiter)
{
    end_wait(waiter, NULL);
}

void pane_await(struct pane *pane, struct job *job, bool until_exit)
{
    struct pane_waiter *waiter = mem_alloc(sizeof *waiter);
    *waiter = (struct pane_waiter){pane, job, job_wait(job, on_wait_cancelled, waiter), until_exit};
    ARRAY_PUSH(pane->waiters, pane->waiter_count) = waiter;
    pane_announce(pane);
}

static void restore_size(uv_timer_t *timer)
{
    const struct pane *pane = timer->data;
    terminal_resize(pane->terminal, pane->cols, pane->rows);
}

static void on_opened(void *user, bool started, int pty)
{
    struct pane *pane = user;
    if (started && !pane->fresh && pane->argv.count && !pane->restarts) {
        pane->interrupted = true;
        panes_save_soon(pane->panes);
    }
    if (started) {
        mem_replace(&pane->lost_line, pane->fresh ? NULL : pane->line);
        mem_replace(&pane->line, NULL);
    }
    if (started && !pane->fresh)
        pane_notify(pane, PANE_LOST);
    strv_free(&pane->instead);
    pane->fresh = false;
    pane->attached = true;
    /* Two changes of size make a program redraw. A pane process can make them only on a PTY. */
    bool redraw = pane->blank && !started;
    pane->blank = false;
    terminal_resize(pane->terminal, pane->cols + redraw, pane->rows);
    if (redraw)
        uv_timer_start(pane->redraw, restore_size, REDRAW_MS, 0);
    if (pane->client && pty >= 0)
        pane_client_attach(pane->client, pty, started);
    else
        file_close(&pty);
    pane_announce(pane);
}

static void on_programs(void *user, const char *lines)
{
    struct pane *pane = user;
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, lines, lines ? strnlen(lines, PROGRAMS_LIMIT) : 0, TEXT_KEEP_NEWLINES);
    buf_trim_end(&safe);
    mem_replace(&pane->programs, lines ? buf_text(&safe) : NULL);
}

/* What a shutdown ends was still running as far as the user is concerned. */
static void note_line(struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    AUTO_FREE char *line = pane_has_only_a_shell(pane)
                               ? NULL
                               : mem_strndup(pane->programs, strcspn(pane->programs, "\n"));
    if (line && (!*line || *line == '-')) /* the shell itself, at its login */
        mem_replace(&line, NULL);
    if (branch && !branch->activity && !text_equal(line, pane->line)) {
        mem_replace(&pane->line, line);
        panes_save_soon(pane->panes);
    }
}

static void on_info(void *user, const char *cwd, const char *command)
{
    struct pane *pane = user;
    bool moved = cwd && strlen(cwd) < PATH_MAX && !text_equal(cwd, pane->cwd);
    if (moved) {
        mem_replace(&pane->cwd, cwd);
        panes_save_soon(pane->panes);
    }
    AUTO_FREE char *cut = command ? mem_strndup(command, 32) : NULL;
    AUTO_FREE char *name = cut ? text_safe(cut, TEXT_ONE_LINE) : NULL;
    if (moved || !text_equal(name, pane->command))
        core_changed(pane->panes->core);
    mem_replace(&pane->command, name);
    if (!pane->programs) /* an older helper knows only the name */
        mem_replace(&pane->programs, name);
    note_line(pane);
    pane_notify(pane, PANE_FOREGROUND);
}

static void on_session_closed(void *user, int status, const char *reason)
{
    struct pane *pane = user;
    const struct branch *branch = pane_branch(pane);
    pane->terminal = NULL;
    pane->attached = false;
    /* Its session may be alive; and a shell that a shutdown ends is back at the next start. */
    if (status == STREAM_LOST || (branch && branch->activity))
        return;
    pane->exited = true;
    pane->status = status == STREAM_FAILED ? CANNOT_RUN : status;
    mem_replace(&pane->problem, reason);
    if (pane->client)
        pane_client_detach(pane->client);
    pane_notify(pane, status > 128 && status != 128 + SIGINT ? PANE_LOST : PANE_ENDED);
    pane_announce(pane);
    if (pane->closes && status == 0)
        pane_kill(pane);
    else
        panes_save(pane->panes);
}

static void on_host_linked(void *user);

static struct link *link_of(struct pane *pane)
{
    const struct branch *branch = pane_branch(pane);
    if (pane->branch_id)
        return branch && branch_is(branch, BRANCH_USABLE) ? branch->link : NULL;
    if (!pane->panes->host)
        pane->panes->host = host_link_new(pane->panes->core, on_host_linked, pane->panes);
    return host_link_get(pane->panes->host);
}

/* Joins the pane's session, or starts one if the helper has none of that name. */
void pane_connect_session(struct pane *pane)
{
    static const struct stream_events events = {
        .opened = on_opened, .info = on_info, .closed = on_session_closed, .programs = on_programs};
    struct link *link = pane->terminal || pane->exited || !pane->client ? NULL : link_of(pane);
    if (!link)
        return;
    const struct branch *branch = pane_branch(pane);
    AUTO_FREE char *session = mem_printf("%d", pane->id);
    AUTO_STRV struct strv env = strv_copy(strv_list(&pane->env));
    STRV_ADD(&env, "TERM=xterm-256color", "COLORTERM=truecolor");
    strv_printf(&env, "COPPICE_PANE=%d", pane->id);
    const struct strv *argv = pane->instead.count ? &pane->instead : &pane->argv;
    struct command command = {.argv = pane->fresh || pane->restarts ? strv_list(argv) : NULL,
                              .env = strv_list(&env),
                              .user = GUEST_USER,
                              .cwd = pane->cwd,
                              .fallback_cwd = branch && branch->workdir ? branch->workdir : ".",
                              .login = branch,
                              .cols = pane->cols,
                              .rows = pane->rows,
                              .session = session,
                              .mark = &pane->mark};
    pane->terminal = terminal_open(pane->panes->core->loop, link, &command, &events, pane);
}

static void on_host_linked(void *user)
{
    struct panes *panes = user;
    for (size_t i = 0; i < panes->count; i++)
        if (!panes->items[i]->branch_id)
            pane_connect_session(panes->items[i]);
}

static void pane_free(struct pane *pane)
{
    struct panes *panes = pane->panes;
    ARRAY_REMOVE_VALUE(panes->items, panes->count, pane);
    pane_notify(pane, PANE_CLOSING);
    terminal_abandon(pane->terminal);
    pane_client_free(pane->client);
    loop_drop(pane->respawn);
    loop_drop(pane->redraw);
    strv_free(&pane->argv);
    strv_free(&pane->env);
    free(pane->branch_id);
    free(pane->cwd);
    free(pane->problem);
    free(pane->fault);
    free(pane->command);
    free(pane->programs);
    free(pane->line);
    free(pane->lost_line);
    free(pane->alert);
    json_decref(pane->agent_record);
    strv_free(&pane->instead);
    free(pane->waiters);
    free(pane);
}

struct pane *pane_create(struct panes *panes, const struct pane *wanted, struct error *error)
{
    struct pane *pane = panes_add(panes, ++panes->last_id);
    pane->branch_id = mem_strdup(wanted->branch_id);
    strv_extend(&pane->argv, strv_list(&wanted->argv));
    strv_extend(&pane->env, strv_list(&wanted->env));
    pane->cwd = mem_strdup(wanted->cwd);
    pane->cols = wanted->cols;
    pane->rows = wanted->rows;
    pane->closes = wanted->closes;
    pane->restarts = wanted->restarts;
    pane->fresh = true;
    if (!pane_connect_process(pane, error)) {
        pane_free(pane);
        return NULL;
    }
    panes_save(panes);
    core_changed(panes->core);
    return pane;
}

static void end_session(struct pane *pane)
{
    terminal_close(pane->terminal);
    pane->terminal = NULL;
    pane->attached = false;
}

int pane_size(int wanted, int fallback)
{
    return wanted > 0 ? MIN(wanted, TERM_MAX_SIZE) : fallback;
}

void pane_restart(struct pane *pane, const struct strv *instead)
{
    if (pane->fault) {
        mem_replace(&pane->fault, NULL);
        pane->early_ends = 0;
        pane_revive(pane);
        if (!pane->exited) /* its program still runs, and only needed a screen */
            return;
    }
    end_session(pane);
    pane_notify(pane, PANE_REPLACED);
    strv_free(&pane->instead);
    strv_extend(&pane->instead, instead ? strv_list(instead) : NULL);
    if (pane->client)
        pane_client_detach(pane->client);
    pane->exited = pane->interrupted = pane->dropped = false;
    pane->fresh = true;
    mem_replace(&pane->problem, NULL);
    pane_connect_session(pane);
    panes_save(pane->panes);
    pane_announce(pane);
}

void pane_kill(struct pane *pane)
{
    struct panes *panes = pane->panes;
    AUTO_ERROR struct error error = {0};
    error_set(&error, NULL, "pane %d was closed", pane->id);
    while (pane->waiter_count)
        end_wait(pane->waiters[0], &error);
    end_session(pane);
    if (pane->client)
        pane_client_quit(pane->client);
    AUTO_FREE char *path = pane_socket_path(panes->core->paths, pane->id);
    unlink(path);
    pane_free(pane);
    panes_save(panes);
    core_changed(panes->core);
}

void panes_branch_changed(struct branch *branch)
{
    const struct panes *panes = panes_of(branch->core);
    for (size_t i = 0; i < panes->count; i++) {
        if (text_equal(panes->items[i]->branch_id, branch->id)) {
            pane_connect_session(panes->items[i]);
            pane_announce(panes->items[i]);
        }
    }
}

void panes_branch_removed(struct branch *branch)
{
    const struct panes *panes = panes_of(branch->core);
    for (size_t i = panes->count; i-- > 0;)
        if (text_equal(panes->items[i]->branch_id, branch->id))
            pane_kill(panes->items[i]);
}

bool panes_open(struct core *core, struct error *error)
{
    struct panes *panes = panes_of(core);
    *panes = (struct panes){core, .save_timer = loop_timer(core->loop, panes),
                            .layout_timer = loop_timer(core->loop, panes)};
    AUTO_FREE char *folder = mem_printf("%s/panes", core->paths->run);
    if (!file_make_dirs(folder, 0700, error) || !panes_load(panes, error))
        return false;
    for (size_t i = panes->count; i-- > 0;) {
        struct pane *pane = panes->items[i];
        pane_revive(pane);
        if (pane->branch_id && !pane_branch(pane) &&
            !strv_contains(&core->unreadable_ids, pane->branch_id))
            pane_kill(pane);
    }
    return true;
}

void panes_close(struct core *core)
{
    struct panes *panes = panes_of(core);
    panes_flush(panes);
    while (panes->count)
        pane_free(panes->items[0]);
    host_link_free(panes->host);
    loop_drop(panes->save_timer);
    loop_drop(panes->layout_timer);
    json_decref(panes->layout);
    free(panes->items);
}
