#include "base/proc.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/pid_files.h"
#include "base/text.h"
#include "base/wire.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

enum { OUTPUT_LIMIT = 64 << 20, TAIL_LIMIT = 8192, KILL_AFTER_MS = 5000, LINGER_MS = 500 };

struct proc {
    uv_process_t *process; /* NULL once it has exited */
    uv_timer_t *timer;
    struct wire *out, *err;
    struct proc_result result;
    const struct proc_events *events;
    void *user;
};

static bool names_variable(const char *change, const char *entry)
{
    size_t length = strcspn(change, "=");
    return strncmp(change, entry, length) == 0 && entry[length] == '=';
}

static void make_environment(const struct proc_spec *spec, struct strv *env)
{
    for (char **entry = environ; !spec->empty_env && *entry; entry++) {
        const char *const *change = spec->env;
        while (change && *change && !names_variable(*change, *entry))
            change++;
        if (!change || !*change)
            strv_add(env, *entry);
    }
    for (const char *const *change = spec->env; change && *change; change++)
        if (strchr(*change, '='))
            strv_add(env, *change);
}

static uv_process_t *spawn(uv_loop_t *loop, const struct proc_spec *spec, int out, int err,
                           uv_exit_cb exited, struct error *error)
{
    AUTO_FD int in = spec->input ? memfd_create("input", MFD_CLOEXEC) : -1;
    if (spec->input &&
        (in < 0 || !file_write_fd(in, spec->input, spec->input_length) || lseek(in, 0, SEEK_SET))) {
        error_errno(error, "cannot run %s", spec->argv[0]);
        return NULL;
    }
    int fds[] = {in, out, err, spec->fd3, spec->fd4};
    uv_stdio_container_t stdio[COUNT(fds)];
    for (size_t i = 0; i < COUNT(fds); i++)
        stdio[i] = (uv_stdio_container_t){fds[i] > 0 ? UV_INHERIT_FD : UV_IGNORE, {.fd = fds[i]}};
    AUTO_STRV struct strv env = {0};
    make_environment(spec, &env);
    const char *file = text_or(spec->file, text_equal(spec->argv[0], PROC_SELF) ? "/proc/self/exe"
                                                                                : spec->argv[0]);
    uv_process_t *process = mem_alloc(sizeof *process);
    int failure = uv_spawn(loop, process,
                           &(uv_process_options_t){.file = file,
                                                   .args = (char **)spec->argv,
                                                   .env = (char **)strv_list(&env),
                                                   .cwd = spec->cwd,
                                                   .flags = UV_PROCESS_DETACHED,
                                                   .stdio = stdio,
                                                   .stdio_count = COUNT(stdio),
                                                   .exit_cb = exited});
    if (!failure)
        return process;
    loop_drop(process);
    error_set(error, NULL, "cannot run %s: %s", spec->argv[0], strerror(-failure));
    return NULL;
}

static void finish(uv_timer_t *timer)
{
    struct proc *proc = timer->data;
    wire_free(proc->out);
    wire_free(proc->err);
    loop_drop(proc->timer);
    proc->events->done(proc->user, &proc->result);
    proc_result_free(&proc->result);
    free(proc);
}

/* A child of the program can hold its pipes open, so they get only a moment after it exits. */
static void finish_when_over(struct proc *proc)
{
    if (!proc->process)
        uv_timer_start(proc->timer, finish, proc->out || proc->err ? LINGER_MS : 0, 0);
}

static void on_process_exit(uv_process_t *process, int64_t status, int signal)
{
    struct proc *proc = process->data;
    if (!proc->result.status)
        proc->result.status = signal ? 128 + signal : (int)status;
    pid_files_remove(process->loop, process->pid);
    loop_drop(process);
    proc->process = NULL;
    finish_when_over(proc);
}

void proc_add_tail(struct buf *tail, const char *bytes, size_t length)
{
    buf_add(tail, bytes, length);
    if (tail->length > 2 * (size_t)TAIL_LIMIT)
        buf_drop_front(tail, tail->length - TAIL_LIMIT);
}

static size_t report(struct proc *proc, const char *bytes, size_t length)
{
    if (proc->events->output)
        proc->events->output(proc->user, bytes, length);
    return length;
}

static size_t on_out(void *user, const char *bytes, size_t length)
{
    struct proc *proc = user;
    if (proc->result.out.length < OUTPUT_LIMIT) {
        buf_add(&proc->result.out, bytes, length);
    } else if (!proc->result.status) {
        proc->result.status = 1;
        buf_add_text(&proc->result.err, "\nit printed more than 64 MiB\n");
        proc_stop(proc);
    }
    return report(proc, bytes, length);
}

static size_t on_err(void *user, const char *bytes, size_t length)
{
    struct proc *proc = user;
    proc_add_tail(&proc->result.err, bytes, length);
    return report(proc, bytes, length);
}

static void end_pipe(struct proc *proc, struct wire **pipe)
{
    wire_free(*pipe);
    *pipe = NULL;
    finish_when_over(proc);
}

static void on_out_end(void *user)
{
    end_pipe(user, &((struct proc *)user)->out);
}

static void on_err_end(void *user)
{
    end_pipe(user, &((struct proc *)user)->err);
}

static int open_pipe(struct proc *proc, struct wire **wire, const struct wire_events *events)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    *wire = wire_new(proc->timer->loop, ends[0], events, proc);
    return ends[1];
}

struct proc *proc_start(uv_loop_t *loop, const struct proc_spec *spec,
                        const struct proc_events *events, void *user)
{
    static const struct wire_events out_events = {on_out, on_out_end};
    static const struct wire_events err_events = {on_err, on_err_end};
    struct proc *proc = mem_alloc(sizeof *proc);
    *proc = (struct proc){.timer = loop_timer(loop, proc), .events = events, .user = user};
    AUTO_FD int out = spec->stdout_fd ? -1 : open_pipe(proc, &proc->out, &out_events);
    AUTO_FD int err = open_pipe(proc, &proc->err, &err_events);
    AUTO_ERROR struct error error = {0};
    if (err < 0 || (out < 0 && !spec->stdout_fd))
        error_errno(&error, "cannot run %s", spec->argv[0]);
    else
        proc->process = spawn(loop, spec, MAX(out, spec->stdout_fd), err, on_process_exit, &error);
    if (proc->process) {
        proc->process->data = proc;
        pid_files_add(loop, proc->process->pid, spec->must_finish);
    } else {
        proc->result.status = 127;
        buf_add_text(&proc->result.err, error.message);
        finish_when_over(proc);
    }
    return proc;
}

int proc_pid(const struct proc *proc)
{
    return proc->process ? proc->process->pid : 0;
}

static void kill_now(uv_timer_t *timer)
{
    const struct proc *proc = timer->data;
    kill(-proc->process->pid, SIGKILL);
}

void proc_stop(struct proc *proc)
{
    if (proc->process) {
        kill(-proc->process->pid, SIGTERM);
        loop_soon(proc->timer, kill_now, KILL_AFTER_MS);
    }
}

static void on_detached_exit(uv_process_t *process, int64_t status UNUSED, int signal UNUSED)
{
    loop_drop(process);
}

void proc_cancel(struct proc *proc)
{
    if (proc->process) {
        kill(-proc->process->pid, SIGKILL);
        pid_files_remove(proc->process->loop, proc->process->pid);
        proc->process->exit_cb = on_detached_exit;
    }
    wire_free(proc->out);
    wire_free(proc->err);
    loop_drop(proc->timer);
    proc_result_free(&proc->result);
    free(proc);
}

bool proc_detach(uv_loop_t *loop, const struct proc_spec *spec, int *pid, struct error *error)
{
    uv_process_t *process =
        spawn(loop, spec, spec->stdout_fd, spec->stdout_fd, on_detached_exit, error);
    if (!process)
        return false;
    uv_unref((uv_handle_t *)process);
    if (pid)
        *pid = process->pid;
    return true;
}

static void keep_result(void *user, struct proc_result *result)
{
    *(struct proc_result *)user = *result;
    *result = (struct proc_result){0};
}

bool proc_run(const struct proc_spec *spec, struct proc_result *result)
{
    static const struct proc_events events = {.done = keep_result};
    uv_loop_t loop = {0};
    uv_loop_init(&loop);
    proc_start(&loop, spec, &events, result);
    uv_run(&loop, UV_RUN_DEFAULT);
    loop_close(&loop);
    return result->status == 0;
}

bool proc_error(const struct proc_result *result, const char *what, struct error *error)
{
    enum { LINES_SHOWN = 6 };
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, result->err.data, result->err.length, TEXT_KEEP_NEWLINES | TEXT_KEEP_CRLF);
    AUTO_STRV struct strv lines = strv_pieces(buf_text(&safe), "\r\n");
    AUTO_BUF struct buf cause = {0};
    for (size_t i = lines.count - MIN(lines.count, LINES_SHOWN); i < lines.count; i++)
        buf_printf(&cause, "%s%.400s", lines.count > 1 ? "\n  " : " ", lines.items[i]);
    if (!lines.count)
        buf_printf(&cause, " exit status %d", result->status);
    return error_set(error, error_remedy_for(buf_text(&safe)), "%s:%s", what, buf_text(&cause));
}

void proc_result_free(struct proc_result *result)
{
    buf_free(&result->out);
    buf_free(&result->err);
}
