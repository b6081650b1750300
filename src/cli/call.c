/* Asking the server and waiting for the answer, with progress on stderr. */
#include "cli/cli.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/proc.h"
#include "base/programs.h"
#include "base/record.h"
#include "base/text.h"
#include "control/launch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { QUIET_MS = 250, BAR_WIDTH = 20 };

struct waiting {
    struct cli *cli;
    json_t *result;
    bool over;
    int job;
    char *step;
    int percent;
    uint64_t began;
    bool at_terminal, line_shown, step_told;
};

static void clear_line(struct waiting *waiting)
{
    if (waiting->line_shown)
        fputs("\r\033[K", stderr);
    waiting->line_shown = false;
}

/* Quick work shows nothing. Away from a terminal only a step that takes seconds is named. */
static void show_progress(uv_timer_t *timer)
{
    struct waiting *waiting = timer->data;
    uint64_t elapsed = uv_now(timer->loop) - waiting->began;
    if (!waiting->step)
        return;
    if (!waiting->at_terminal) {
        if (elapsed > 3000 && !waiting->step_told)
            fprintf(stderr, "%s...\n", waiting->step);
        waiting->step_told |= elapsed > 3000;
        return;
    }
    fprintf(stderr, "\r\033[K%.44s ", waiting->step);
    if (waiting->percent >= 0) {
        int filled = waiting->percent * BAR_WIDTH / 100;
        fprintf(stderr, "[%.*s%*s] %d%% ", filled, "####################", BAR_WIDTH - filled, "",
                waiting->percent);
    }
    fprintf(stderr, "%ds", (int)(elapsed / 1000));
    waiting->line_shown = true;
}

static void on_progress(void *user, const json_t *progress)
{
    struct waiting *waiting = user;
    PARSED(job_progress, now, progress);
    waiting->job = now.job;
    if (now.log) {
        clear_line(waiting);
        fprintf(stderr, "%s\n", now.log);
        return;
    }
    waiting->step_told &= text_equal(waiting->step, now.step);
    mem_replace(&waiting->step, now.step);
    waiting->percent = CLAMP(now.percent, -1, 100);
}

static void on_done(void *user, json_t *result, const struct error *error)
{
    struct waiting *waiting = user;
    waiting->result = json_incref(result);
    waiting->over = true;
    if (error)
        error_copy(&waiting->cli->error, error);
}

/* The first Ctrl+C cancels and waits for the clean-up. The second leaves the server to it. */
static void on_interrupt(uv_signal_t *signal, int number UNUSED)
{
    struct waiting *waiting = signal->data;
    if (waiting->cli->interrupted || !waiting->job) {
        control_forget(waiting->cli->control, waiting);
        error_set(&waiting->cli->error, NULL, "interrupted");
        waiting->over = true;
    } else {
        control_call(waiting->cli->control, "job.cancel", PACK(job_request, waiting->job), NULL,
                     NULL, NULL);
    }
    waiting->cli->interrupted = true;
}

static void on_lost(void *user)
{
    struct cli *cli = user;
    control_free(cli->control);
    cli->control = NULL;
}

/* What was typed while the job ran is no answer. Unlike a read, poll() ends at a Ctrl+C. */
static void on_asked(void *user, json_t *json)
{
    struct cli *cli = user;
    PARSED(job_question, question, json);
    if (!question.text)
        return;
    tcflush(STDIN_FILENO, TCIFLUSH);
    fprintf(stderr, "%s%s\n%c%s? [y/N] ", output_is_rich(STDERR_FILENO) ? "\r\033[K" : "",
            question.text, toupper(*question.offer), question.offer + 1);
    char line[256] = "";
    if (poll(&(struct pollfd){STDIN_FILENO, POLLIN}, 1, -1) < 0 && errno == EINTR) {
        fputc('\n', stderr);
        return; /* on_interrupt() cancels the job */
    }
    if (read(STDIN_FILENO, line, sizeof line) <= 0)
        fputc('\n', stderr);
    control_call(cli->control, "job.answer", PACK(job_answer, question.id, tolower(*line) == 'y'),
                 NULL, NULL, NULL);
}

bool cli_connect(struct cli *cli, struct error *error)
{
    static const struct control_events alone = {.lost = on_lost},
                                       attended = {.lost = on_lost, .asked = on_asked};
    bool can_ask =
        cli_is_interactive() && isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
    int fd = cli->control ? -1 : launch_connect(&cli->paths, true, error);
    if (fd >= 0)
        cli->control = control_new(&cli->loop, fd, can_ask ? &attended : &alone, cli);
    return cli->control;
}

json_t *cli_call(struct cli *cli, const char *op, json_t *args)
{
    if (!cli_connect(cli, &cli->error)) {
        json_decref(args);
        return NULL;
    }
    uv_update_time(&cli->loop);
    struct waiting waiting = {cli, .began = uv_now(&cli->loop),
                              .at_terminal = output_is_rich(STDERR_FILENO)};
    uv_timer_t *timer = loop_timer(&cli->loop, &waiting);
    uv_signal_t *interrupt = loop_signal(&cli->loop, SIGINT, on_interrupt, &waiting);
    uv_timer_start(timer, show_progress, QUIET_MS, QUIET_MS);
    control_call(cli->control, op, args, on_done, on_progress, &waiting);
    while (!waiting.over)
        uv_run(&cli->loop, UV_RUN_ONCE);
    clear_line(&waiting);
    loop_drop(timer);
    loop_drop(interrupt);
    free(waiting.step);
    AUTO_STRV struct strv notes = control_notes(waiting.result);
    EACH (note, notes.items, notes.count)
        output_warn("note:", *note);
    return waiting.result;
}

struct listings cli_list(struct cli *cli, const char *op, json_t *args)
{
    json_auto_t *result = cli_call(cli, op, args);
    return listings_read(result);
}

json_t *cli_call_branch(struct cli *cli, const char *op)
{
    return cli_call(cli, op, PACK(branch_request, cli_word(cli, 0)));
}

int cli_print(const struct cli *cli, json_t *result, const char *key, const struct column *columns)
{
    json_auto_t *owned = result;
    if (owned)
        output_records(cli->format, key ? json_object_get(owned, key) : owned, columns);
    return !owned;
}

int cli_call_each(struct cli *cli, const char *op, json_t *args, const char *past_tense)
{
    json_auto_t *shared = args;
    int status = 0;
    for (size_t i = 0; i < cli->words.count && !cli->interrupted; i++) {
        json_t *own = PACK(branch_request, cli->words.items[i]);
        json_object_update(own, shared);
        json_auto_t *result = cli_call(cli, op, own);
        if (result)
            fprintf(stderr, "%s %s\n", past_tense, cli->words.items[i]);
        cli_report_error(cli);
        status |= !result;
    }
    return status;
}

int cli_become_dashboard(struct cli *cli, int pane, const struct strv *branches)
{
    AUTO_FREE char *program = programs_find(&cli->paths, "coppice-dashboard", &cli->error);
    if (!program)
        return 1;
    AUTO_STRV struct strv argv = STRV_OF(program, cli->paths.self);
    if (pane || branches)
        strv_printf(&argv, "%d", pane);
    strv_extend(&argv, branches ? strv_list(branches) : NULL);
    execv(program, argv.items);
    return !error_errno(&cli->error, "cannot run %s", program);
}

int cli_run(const char *const *argv, struct buf *out)
{
    enum { NOT_STARTED = 127, OUTPUT_LIMIT = 1 << 20 };
    int ends[2] = {-1, -1}, status = 0;
    if (out && pipe2(ends, O_CLOEXEC) < 0)
        return NOT_STARTED;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    if (out)
        posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
    pid_t pid;
    bool started = !posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
    posix_spawn_file_actions_destroy(&actions);
    file_close(&ends[1]);
    if (out)
        file_read_fd(ends[0], OUTPUT_LIMIT, out);
    file_close(&ends[0]);
    if (!started || waitpid(pid, &status, 0) < 0)
        return NOT_STARTED;
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

bool cli_edit(const char *path, struct error *error)
{
    return !cli_run(PROC_EDITOR(path), NULL) ||
           error_set(error, "$VISUAL or $EDITOR names the one to use.", "the editor failed on %s",
                     path);
}

void cli_pair_checkout(struct cli *cli)
{
    json_decref(cli_call(cli, "review.pair", PACK(checkout_request, cli->folder)));
    error_clear(&cli->error);
}

void cli_report_error(struct cli *cli)
{
    if (!cli->error.message)
        return;
    json_auto_t *packed = record_pack_error(&cli->error);
    PARSED(listed_error, safe, packed);
    fprintf(stderr, "%s %s\n", output_paint(STDERR_FILENO, PAINT_BAD, "coppice:").text,
            safe.message);
    if (cli->error.remedy)
        fprintf(stderr, "%s\n", safe.remedy);
    error_clear(&cli->error);
}

bool cli_is_interactive(void)
{
    return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO);
}

bool cli_confirm(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fputs(" [y/N] ", stderr);
    AUTO_FREE char *answer = NULL;
    return getline(&answer, &(size_t){0}, stdin) > 0 && (answer[0] == 'y' || answer[0] == 'Y');
}
