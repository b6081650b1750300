#include "control/launch.h"

#include "base/file.h"
#include "base/loop.h"
#include "base/proc.h"
#include "base/programs.h"
#include "base/record.h"
#include "base/sock.h"
#include "control/protocol.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LOG_LIMIT = 4 << 20, RETRY_MS = 25, TIMEOUT_MS = 30000 };

static int open_log(const struct paths *paths)
{
    AUTO_FREE char *path = mem_printf("%s/server.log", paths->state);
    AUTO_FREE char *older = mem_printf("%s.1", path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > LOG_LIMIT)
        rename(path, older);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

/* Returns the server's report, or NULL if it never made one. */
static json_t *run_server(const struct paths *paths, const char *const *argv)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return NULL;
    AUTO_FD int report = ends[0];
    AUTO_FD int log = open_log(paths);
    uv_loop_t loop;
    uv_loop_init(&loop);
    proc_detach(&loop,
                &(struct proc_spec){argv, .cwd = "/", .stdout_fd = MAX(log, 0), .fd3 = ends[1]},
                NULL, NULL);
    close(ends[1]);
    AUTO_BUF struct buf text = {0};
    file_read_fd(report, 65536, &text);
    loop_close(&loop);
    return json_loads(buf_text(&text), 0, NULL);
}

/* Under systemd, a scope of its own gives the server a cgroup, and a life beyond the terminal. */
static json_t *start_server(const struct paths *paths, const char *program)
{
    json_t *report = NULL;
    if (file_exists("/run/systemd/system")) {
        /* Unset under cron and su, where a lingering user's manager is there all the same. */
        AUTO_FREE char *runtime = mem_printf("/run/user/%u", geteuid());
        if (file_exists(runtime))
            setenv("XDG_RUNTIME_DIR", runtime, 0);
        AUTO_FREE char *id = record_new_id();
        AUTO_FREE char *unit = mem_printf("--unit=coppice-%s", id);
        report =
            run_server(paths, LIST("systemd-run", geteuid() ? "--user" : "--system", "--scope",
                                   "--quiet", "--collect", "--description=Coppice", unit,
                                   "--property=Delegate=yes", program, "__server", paths->self));
    }
    return report ? report : run_server(paths, LIST(program, "__server", paths->self));
}

int launch_connect(const struct paths *paths, bool may_start, struct error *error)
{
    AUTO_FREE char *path = control_socket_path(paths);
    int fd = sock_connect(path, may_start ? NULL : error);
    if (fd >= 0 || !may_start || !paths_create(paths, error))
        return fd;
    AUTO_FREE char *program = programs_find(paths, "coppice-server", error);
    if (!program)
        return -1;
    AUTO_FREE char *remedy = mem_printf("See %s/server.log.", paths->state);
    /* A report without a socket means that another server is starting or stopping. */
    for (int waited = 0; waited < TIMEOUT_MS; waited += RETRY_MS) {
        json_auto_t *report = start_server(paths, program);
        if (json_is_object(json_object_get(report, "error"))) {
            record_unpack_error(json_object_get(report, "error"), error);
            return -1;
        }
        if (!report)
            break;
        for (int tries = 0; tries < 8; tries++, waited += RETRY_MS) {
            if ((fd = sock_connect(path, NULL)) >= 0)
                return fd;
            usleep(RETRY_MS * 1000);
        }
    }
    error_set(error, remedy, "the server did not start");
    return -1;
}

bool launch_become_server(const struct paths *paths, struct error *error)
{
    AUTO_FREE char *program = programs_find(paths, "coppice-server", error);
    if (program)
        execl(program, program, "__server", paths->self, NULL);
    return program && error_errno(error, "cannot run %s", program);
}
