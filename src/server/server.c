#include "server/server.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/programs.h"
#include "base/record.h"
#include "base/saver.h"
#include "base/sock.h"
#include "control/protocol.h"
#include "server/client.h"
#include "server/events.h"
#include "server/recovery.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum { REPORT_FD = 3, TICK_MS = 1000 };

static void on_changed(struct server *server)
{
    events_changed(&server->core);
}

static void on_branch_changed(struct server *server, struct branch *branch)
{
    CALL_FEATURES(server, branch_changed, branch);
}

/* In reverse, as they close: a feature hears of it before those that it builds on. */
static void on_branch_removed(struct server *server, struct branch *branch)
{
    for (size_t i = server->open_count; i-- > 0;)
        if (server->features[i]->branch_removed)
            server->features[i]->branch_removed(branch);
}

static void on_branch_linked(struct server *server, struct branch *branch)
{
    CALL_FEATURES(server, branch_linked, branch);
}

static void on_branch_called(struct server *server, struct branch *branch,
                             const struct link_call *call)
{
    if (server->core.stopping) {
        link_refuse(branch->link, call);
        return;
    }
    CALL_FEATURES(server, branch_called, branch, call);
}

static void on_littered(struct server *server, struct engine *engine)
{
    events_forget_projects(&server->core);
    CALL_FEATURES(server, littered, &server->core, engine);
}

static void describe_branch(struct server *server, const struct branch *branch, json_t *listing)
{
    CALL_FEATURES(server, describe_branch, branch, listing);
}

static void on_job_changed(void *user, struct job *job)
{
    struct server *server = user;
    const struct job_info *info = job_info(job);
    clients_job_changed(server, job);
    if (info->status == JOB_FAILED)
        log_line("%s failed: %s", info->quiet ? "a job" : info->title, info->error.message);
    if (info->status >= JOB_DONE && !info->quiet)
        events_forget_projects(&server->core);
    if (!info->quiet)
        events_changed(&server->core);
    if (server->core.stopping && !jobs_unfinished(server->core.jobs, NULL))
        uv_stop(&server->loop);
}

static void on_job_logged(void *user, struct job *job, const char *line)
{
    clients_job_logged(user, job, line);
}

static void on_connection(uv_poll_t *watch, int status UNUSED, int events UNUSED)
{
    struct server *server = watch->data;
    int fd = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (fd >= 0)
        client_new(server, fd);
    else if (errno == EMFILE || errno == ENFILE)
        uv_poll_stop(watch); /* until the next tick; clients wait in the kernel's queue */
}

static void on_tick(uv_timer_t *timer)
{
    struct server *server = timer->data;
    if (!uv_is_active((uv_handle_t *)server->accepting))
        uv_poll_start(server->accepting, UV_READABLE, on_connection);
    for (size_t i = 0; i < server->core.engine_count; i++) {
        struct engine *engine = server->core.engines[i];
        engine->watched = server->core.attended;
        engine->ops->sample(engine);
    }
    events_publish_usage(&server->core);
    CALL_FEATURES(server, tick, &server->core);
    /* A dashboard reads a job's log again with each state. */
    const struct job *job;
    for (size_t i = 0; (job = jobs_at(server->core.jobs, i)); i++)
        if (job_info(job)->status == JOB_RUNNING && !job_info(job)->quiet)
            events_changed(&server->core);
}

static void on_signal(uv_signal_t *signal, int number UNUSED)
{
    server_stop(signal->data);
}

void server_stop(struct server *server)
{
    if (server->core.stopping)
        return;
    server->core.stopping = true;
    AUTO_FREE char *path = control_socket_path(&server->paths);
    unlink(path);
    uv_poll_stop(server->accepting);
    uv_timer_stop(server->tick);
    jobs_cancel(server->core.jobs, NULL, NULL, "the server was stopped");
    CALL_FEATURES(server, stopping, &server->core);
    if (!jobs_unfinished(server->core.jobs, NULL))
        uv_stop(&server->loop);
}

/* Drops the descriptors, git variables and umask of the command that started the server. */
static void reset_process_state(void)
{
    close_range(REPORT_FD + 1, ~0U, 0);
    fcntl(REPORT_FD, F_SETFD, FD_CLOEXEC);
    AUTO_STRV struct strv names = strv_pieces(
        "GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_OBJECT_DIRECTORY GIT_COMMON_DIR "
        "GIT_NAMESPACE GIT_PREFIX GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_CONFIG GIT_PROTOCOL "
        "GIT_CONFIG_PARAMETERS GIT_SHALLOW_FILE GIT_GRAFT_FILE GIT_ALLOW_PROTOCOL "
        "GIT_PROTOCOL_FROM_USER GIT_EXTERNAL_DIFF GIT_DIFF_OPTS TMUX TMUX_PANE OLDPWD",
        " ");
    for (size_t i = 0; i < names.count; i++)
        unsetenv(names.items[i]);
    umask(022);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = MAX(files.rlim_cur, MIN(files.rlim_max, 65536));
        setrlimit(RLIMIT_NOFILE, &files);
    }
}

/* False with no error if another server has the store. */
static bool take_store(struct server *server, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/server.lock", server->paths.data);
    server->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (server->lock < 0)
        return error_errno(error, "cannot open %s", path);
    if (flock(server->lock, LOCK_EX | LOCK_NB) < 0)
        return errno != EWOULDBLOCK && error_errno(error, "cannot lock %s", path);
    AUTO_FREE char *scratch = mem_printf("%s/scratch", server->paths.cache);
    return file_remove_tree(scratch, error) && file_make_dirs(scratch, 0700, error);
}

static void register_features(struct server *server)
{
    size_t count = 0;
    for (const struct feature *const *feature = server->features; *feature; feature++) {
        void *state = mem_alloc(MAX((*feature)->state_size, 1));
        ARRAY_PUSH(server->states, count) = state;
        for (const struct setting *const *each = (*feature)->settings; each && *each; each++)
            ARRAY_PUSH(server->core.settings, server->core.setting_count) = *each;
    }
}

static bool start(struct server *server, struct error *error)
{
    static const struct core_events core_events = {
        on_changed,       on_branch_changed, on_branch_removed, on_branch_linked,
        on_branch_called, on_littered,       describe_branch};
    static const struct jobs_events jobs_events = {on_job_changed, on_job_logged};
    uv_loop_t *loop = &server->loop;
    server->tick = loop_timer(loop, server);
    server->publish_timer = loop_timer(loop, server);
    server->core = (struct core){loop,
                                 &server->paths,
                                 jobs_new(loop, &jobs_events, server),
                                 saver_new(loop),
                                 &core_events,
                                 server,
                                 .started = time(NULL)};
    register_features(server);
    if (!core_open(&server->core, error))
        return false;
    recovery_open(server);
    for (const struct feature *feature; (feature = server->features[server->open_count]);
         server->open_count++)
        if (feature->open && !feature->open(&server->core, error))
            return false;
    AUTO_FREE char *path = control_socket_path(&server->paths);
    if ((server->listener = sock_listen(path, error)) < 0)
        return false;
    core_connect(&server->core);
    server->accepting = loop_watch(loop, server->listener, on_connection, server);
    server->signals[0] = loop_signal(loop, SIGTERM, on_signal, server);
    server->signals[1] = loop_signal(loop, SIGINT, on_signal, server);
    uv_timer_start(server->tick, on_tick, 0, TICK_MS);
    return true;
}

static void finish(struct server *server)
{
    clients_drop_streams(server);
    while (server->open_count) {
        const struct feature *feature = server->features[--server->open_count];
        if (feature->close)
            feature->close(&server->core);
    }
    core_close(&server->core);
    jobs_free(server->core.jobs);
    saver_free(server->core.saver);
    recovery_close(server);
    for (size_t i = 0; server->features[i]; i++)
        free(server->states[i]);
    free(server->states);
    /* The lock goes before the connections, so that whoever sees us go can start the next. */
    file_close(&server->lock);
    while (server->client_count)
        client_free(server->clients[0]);
    free(server->clients);
    json_decref(server->projects);
    void *handles[] = {server->accepting, server->signals[0], server->signals[1], server->tick,
                       server->publish_timer};
    for (size_t i = 0; i < COUNT(handles); i++)
        loop_drop(handles[i]);
    loop_close(&server->loop);
    paths_free(&server->paths);
}

int server_main(const struct feature *const *features, const char *client)
{
    reset_process_state();
    signal(SIGPIPE, SIG_IGN);
    struct server server = {.features = features};
    uv_loop_init(&server.loop);
    AUTO_ERROR struct error error = {0};
    bool ok = paths_init(&server.paths, &error) && paths_create(&server.paths, &error) &&
              programs_pin(&server.paths, &error);
    mem_replace(&server.paths.self, client);
    ok = ok && take_store(&server, &error) && start(&server, &error);
    json_auto_t *report =
        json_pack("{so?}", "error", error.message ? record_pack_error(&error) : NULL);
    json_dumpfd(report, REPORT_FD, JSON_COMPACT);
    close(REPORT_FD);
    if (!ok)
        _exit(1);
    uv_run(&server.loop, UV_RUN_DEFAULT);
    finish(&server);
    return 0;
}
