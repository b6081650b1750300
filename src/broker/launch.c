#include "broker/launch.h"

#include "base/file.h"
#include "base/proc.h"
#include "base/record.h"
#include "broker/common/keeper_protocol.h"
#include "broker/policy/settings.h"

#include <unistd.h>

static size_t on_message(void *user, const char *bytes, size_t length)
{
    struct launch *launch = user;
    enum keeper_message type = 0;
    json_auto_t *message = NULL;
    size_t used = keeper_receive(bytes, length, &type, &message);
    if (type == KEEPER_STARTED)
        launch->broker_pid = (int)record_int(message, "pid");
    else if (type == KEEPER_FAILED)
        record_unpack_error(message, &launch->failure);
    return used;
}

static void on_keeper_gone(void *user)
{
    struct launch *launch = user;
    launch->broker_pid = 0;
    launch->ended = true;
}

int launch_start(struct launch *launch, uv_loop_t *loop, const struct paths *paths,
                 struct error *error)
{
    static const struct wire_events events = {on_message, on_keeper_gone};
    enum { TYPE = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK };
    int broker[2] = {-1, -1}, keeper[2] = {-1, -1}, fd = -1;
    *launch = (struct launch){paths};
    if (socketpair(AF_UNIX, TYPE, 0, broker) < 0 || socketpair(AF_UNIX, TYPE, 0, keeper) < 0) {
        error_errno(error, "no socket");
    } else if (proc_detach(loop,
                           &(struct proc_spec){LIST(PROC_SELF, "__keeper"),
                                               .stdout_fd = STDERR_FILENO, .fd3 = broker[1],
                                               .fd4 = keeper[1]},
                           NULL, error)) {
        launch->keeper = wire_new(loop, file_take(&keeper[0]), &events, launch);
        fd = file_take(&broker[0]);
    }
    for (int end = 0; end < 2; end++) {
        file_close(&broker[end]);
        file_close(&keeper[end]);
    }
    return fd;
}

void launch_stop(struct launch *launch)
{
    wire_free(launch->keeper);
    error_clear(&launch->failure);
    *launch = (struct launch){0};
}

void launch_send(struct launch *launch, struct wire *broker, enum broker_message type,
                 json_t *message, int fd)
{
    if (type == BROKER_CONNECT) /* the broker cannot look at the file itself */
        json_object_set_new(message, "settings",
                            json_integer((json_int_t)settings_stamp(launch->paths)));
    if (type != BROKER_CONNECT || record_bool(message, "granted")) {
        json_object_set_new(message, "serial", json_integer(++launch->serial));
        broker_send(launch->keeper, type, json_incref(message), -1);
    }
    broker_send(broker, type, message, fd);
}
