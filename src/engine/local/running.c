/*
 * Running machines, as the server sees them: starting a monitor, watching it end for whatever
 * reason, and clearing up after it. A machine counts as running until that is done.
 */
#include "engine/local/local.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/record.h"
#include "base/text.h"
#include "base/wire.h"
#include "engine/exposure.h"
#include "engine/local/common/ending.h"
#include "engine/local/container/desktop.h"
#include "engine/local/monitor.h"
#include "engine/local/virtual_machines.h"
#include "link/helper.h"
#include "link/protocol.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { FORMAT = 1, SHUTDOWN_MS = 15000, VM_SHUTDOWN_MS = 45000 };

struct running *running_find(struct local *local, const char *id)
{
    for (size_t i = 0; i < local->running_count; i++)
        if (text_equal(local->running[i]->id, id))
            return local->running[i];
    return NULL;
}

static struct running *running_new(struct local *local, const char *id)
{
    struct running *running = mem_alloc(sizeof *running);
    *running = (struct running){.local = local,
                                .id = mem_strdup(id),
                                .folder = mem_printf("%s/machines/%s", local->paths->run, id),
                                .pidfd = -1,
                                .deadline = loop_timer(local->loop, running)};
    ARRAY_PUSH(local->running, local->running_count) = running;
    return running;
}

void running_free(struct running *running)
{
    struct local *local = running->local;
    ARRAY_REMOVE_VALUE(local->running, local->running_count, running);
    loop_drop(running->exit_watch);
    loop_drop(running->deadline);
    wire_free(running->started);
    file_close(&running->pidfd);
    cgroups_free(&running->cgroups);
    error_clear(&running->start_error);
    free(running->id);
    free(running->folder);
    free(running);
}

static void on_reaped(void *user, const json_t *result, const struct error *error)
{
    struct running *running = user;
    struct local *local = running->local;
    AUTO_FREE char *id = mem_strdup(running->id);
    if (!running->bare && !running->stop_wait && !running->start_wait)
        ending_keep(local->store, id,
                    ending_find(running->folder, record_bool(result, "memory_ran_out")));
    if (error)
        log_line("machine %s: %s", id, error->message);
    else
        file_remove_tree(running->folder, NULL);
    if (!running->start_error.message)
        error_set(&running->start_error, "Run `coppice doctor`; a low --memory can do this too.",
                  "the branch stopped as it was starting");
    if (running->start_wait)
        job_wait_done(running->start_wait, &running->start_error);
    if (running->stop_wait)
        job_wait_done(running->stop_wait, error);
    if (!running->bare) /* it may have held layers that have been merged since */
        copies_tidy(local);
    running_free(running);
    local->events->stopped(local->user, id);
}

static void call_on_cgroups(struct running *running, const char *action, local_done_fn *done,
                            void *user)
{
    json_auto_t *packed = cgroups_pack(&running->cgroups);
    AUTO_FREE char *text = json_dumps(packed, JSON_COMPACT);
    local_call(running->local, "cgroups", LIST(action, text), done, user);
}

static void reap(struct running *running)
{
    loop_drop(running->exit_watch);
    running->exit_watch = NULL;
    running->reaping = true;
    call_on_cgroups(running, "remove", on_reaped, running);
}

static void on_monitor_exit(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    reap(watch->data);
}

static void watch_monitor(struct running *running)
{
    running->pidfd = running->pid ? (int)syscall(SYS_pidfd_open, running->pid, 0) : -1;
    if (running->pidfd < 0)
        reap(running);
    else
        running->exit_watch =
            loop_watch(running->local->loop, running->pidfd, on_monitor_exit, running);
}

static char *copy_mark(const struct running *running)
{
    return mem_printf("%s/copying", running->folder);
}

bool running_begin_copy(struct running *running, struct error *error)
{
    AUTO_FREE char *mark = copy_mark(running);
    running->copying = file_put(mark, "", 0, 0600, error);
    return running->copying;
}

/* The copy has thawed it, unless that was killed: perhaps while it was only partly frozen. */
void running_end_copy(struct running *running)
{
    AUTO_FREE char *mark = copy_mark(running);
    if (file_exists(mark))
        cgroups_freeze(&running->cgroups, false, NULL);
    unlink(mark);
    running->copying = false;
}

void running_adopt_all(struct local *local)
{
    AUTO_FREE char *folder = mem_printf("%s/machines", local->paths->run);
    AUTO_STRV struct strv ids = file_names(folder);
    EACH (id, ids.items, ids.count) {
        struct running *running = running_new(local, *id);
        AUTO_FREE char *path = mem_printf("%s/cgroups.json", running->folder);
        json_auto_t *packed = record_load(path, FORMAT, NULL);
        cgroups_unpack(packed, &running->cgroups);
        running->pid = monitor_find(running->folder);
        running->vm = record_bool(packed, "vm");
        running->bare = record_bool(packed, "bare");
        placement_adopt(running);
        running_end_copy(running);
        watch_monitor(running);
        if (running->bare && !running->reaping) /* its reader went with the last server */
            reap(running);
    }
}

static void on_report_end(void *user)
{
    struct running *running = user;
    wire_free(running->started);
    running->started = NULL;
}

/* After a failure the start ends only once the monitor is cleared up. */
static size_t on_report(void *user, const char *bytes, size_t length)
{
    struct running *running = user;
    const char *end = memchr(bytes, '\n', length);
    if (!end)
        return 0;
    json_auto_t *report = json_loadb(bytes, end - bytes, 0, NULL);
    if (json_object_get(report, "error")) {
        record_unpack_error(json_object_get(report, "error"), &running->start_error);
    } else {
        job_wait_done(running->start_wait, NULL);
        running->start_wait = NULL;
    }
    on_report_end(running);
    return length;
}

static void signal_monitor(const struct running *running, int number)
{
    if (running->pidfd >= 0)
        syscall(SYS_pidfd_send_signal, running->pidfd, number, NULL, 0);
}

static void kill_monitor(void *running)
{
    signal_monitor(running, SIGKILL);
}

static void add_mounts(json_t *request, const struct paths *paths,
                       const struct machine_config *config)
{
    json_t *mounts = json_array();
    EACH (mount, config->mounts, config->mount_count)
        json_array_append_new(mounts, machine_mount_write_all(mount));
    json_object_set_new(request, "mounts", mounts);
    AUTO_STRV struct strv hidden = {0};
    exposure_hidden_folders(paths, &hidden);
    json_object_set_new(request, "hidden", record_pack_list(strv_list(&hidden)));
}

static json_t *make_request(const struct local *local, const struct machine_config *config)
{
    json_t *request = json_pack(
        "{ss ss ss sb sb si sI si so}", "id", config->id, "hostname", config->hostname, "helper",
        local->helper, "bare", config->bare, "network", config->network_device && !config->bare,
        "millicpus", config->limits.millicpus, "memory", (json_int_t)config->limits.memory,
        "processes", config->limits.processes, "grants", desktop_pack(&config->grants));
    add_mounts(request, local->paths, config);
    return request;
}

static bool spawn_monitor(struct running *running, json_t *request, struct error *error)
{
    static const struct wire_events events = {on_report, on_report_end};
    struct local *local = running->local;
    json_auto_t *cgroups = cgroups_pack(&running->cgroups);
    AUTO_FREE char *path = mem_printf("%s/cgroups.json", running->folder);
    json_object_set_new(cgroups, "bare", json_boolean(running->bare));
    json_object_set_new(cgroups, "vm", json_boolean(running->vm));
    if (!file_make_dirs(running->folder, 0700, error) || !record_put(path, FORMAT, cgroups, error))
        return false;
    json_object_set_new(request, "run", record_pack_bytes(running->folder));
    json_object_set(request, "cgroups", cgroups);
    AUTO_FREE char *cores = cores_format(&running->cores);
    if (*cores)
        json_object_set_new(request, "cores", json_string(cores));
    AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot create a pipe");
    running->started = wire_new(local->loop, ends[0], &events, running);
    AUTO_FD int report = ends[1];
    struct proc_spec spec = {LIST(PROC_SELF, "__engine", "monitor", local->store, text),
                             .fd4 = report, .file = local->paths->engine};
    return proc_detach(local->loop, &spec, &running->pid, error);
}

struct monitor_launch {
    struct local *local;
    json_t *request;
};

static void launch_monitor(struct job *job, struct monitor_launch *launch)
{
    struct local *local = launch->local;
    struct running *running = running_new(local, record_text(launch->request, "id"));
    running->bare = record_bool(launch->request, "bare");
    running->vm = json_object_get(launch->request, "vm");
    if (!running->bare)
        ending_keep(local->store, running->id, ENDING_NONE);
    if (running->vm)
        job_label(job, "Starting its kernel");
    else
        placement_choose(running, (int)record_int(launch->request, "millicpus"));
    cgroups_child(&local->base, running->id, &running->cgroups);
    running->start_wait = job_wait(job, kill_monitor, running);
    spawn_monitor(running, launch->request, &running->start_error);
    watch_monitor(running);
}

ROUTINE(running_start_steps, struct monitor_launch, .steps = {{NULL, launch_monitor}},
        .owns = {FIELD(request)});

void running_start(struct local *local, struct job *job, const struct machine_config *config)
{
    if (!local->helper && !(local->helper = helper_write(local->store, job_error(job))))
        return;
    json_auto_t *request = make_request(local, config);
    if (!config->vm)
        launch_monitor(job, &(struct monitor_launch){local, request});
    else if (vm_prepare(local, job, config, request)) /* which may have a download to wait for */
        running_start_steps(job, (struct monitor_launch){local, json_incref(request)});
}

static void on_deadline(uv_timer_t *timer)
{
    kill_monitor(timer->data);
}

void running_stop(struct running *running, struct job *job, bool force)
{
    running->stop_wait = job_wait(job, kill_monitor, running);
    /* liblxc passes signals on to the guest's first process. */
    signal_monitor(running,
                   force || cgroups_are_frozen(&running->cgroups) ? SIGKILL : GUEST_POWER_OFF);
    loop_soon(running->deadline, on_deadline, running->vm ? VM_SHUTDOWN_MS : SHUTDOWN_MS);
}

void running_pause(struct running *running, struct job *job, bool paused)
{
    call_on_cgroups(running, paused ? "pause" : "resume", local_end_wait,
                    job_wait(job, NULL, NULL));
}
