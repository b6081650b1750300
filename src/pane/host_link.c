#include "pane/host_link.h"

#include "base/file.h"
#include "base/log.h"
#include "base/loop.h"
#include "base/sock.h"
#include "link/helper.h"

enum { RETRY_MS = 500 };

struct host_link {
    struct core *core;
    void (*linked)(void *user);
    void *user;
    struct link *link;
    uv_timer_t *retry;
};

static bool start_helper(const struct core *core, const char *socket, struct error *error)
{
    AUTO_FREE char *file = helper_write(core->paths->cache, error);
    if (!file)
        return false;
    AUTO_FREE char *program = mem_printf("%s/%s", core->paths->cache, file);
    AUTO_FD int listener = sock_listen(socket, error);
    /* Enough for a login shell. The rest of our environment is some earlier command's. */
    AUTO_STRV struct strv env = {0};
    EACH_OF (name, "HOME", "USER", "LOGNAME", "SHELL", "PATH", "LANG", "XDG_RUNTIME_DIR")
        if (getenv(*name))
            strv_printf(&env, "%s=%s", *name, getenv(*name));
    struct proc_spec spec = {LIST(program, "host"), strv_list(&env), .empty_env = true,
                             .fd3 = listener};
    return listener >= 0 && proc_detach(core->loop, &spec, NULL, error);
}

static void on_retry(uv_timer_t *timer);

static void on_changed(void *user UNUSED)
{
}

static void drop_link(struct host_link *host)
{
    struct link *link = host->link;
    host->link = NULL;
    link_free(link);
}

static void on_lost(void *user, const char *fault UNUSED)
{
    struct host_link *host = user;
    drop_link(host);
    loop_soon(host->retry, on_retry, RETRY_MS);
}

static void connect_helper(struct host_link *host)
{
    static const struct link_events events = {on_changed, on_lost};
    AUTO_FREE char *socket = mem_printf("%s/host-link", host->core->paths->run);
    AUTO_ERROR struct error error = {0};
    int fd = sock_connect(socket, NULL);
    if (fd < 0 && start_helper(host->core, socket, &error))
        fd = sock_connect(socket, &error);
    if (fd >= 0) {
        host->link = link_new(host->core->loop, fd, &events, host);
        return;
    }
    log_line("cannot start shells on the host: %s", error.message);
    loop_soon(host->retry, on_retry, 10 * RETRY_MS);
}

static void on_retry(uv_timer_t *timer)
{
    struct host_link *host = timer->data;
    connect_helper(host);
    host->linked(host->user);
}

struct host_link *host_link_new(struct core *core, void (*linked)(void *user), void *user)
{
    struct host_link *host = mem_alloc(sizeof *host);
    *host = (struct host_link){core, linked, user, .retry = loop_timer(core->loop, host)};
    connect_helper(host);
    return host;
}

struct link *host_link_get(struct host_link *host)
{
    return host->link;
}

void host_link_free(struct host_link *host)
{
    if (host) {
        drop_link(host);
        loop_drop(host->retry);
        free(host);
    }
}
