#include "engine/incus/channel.h"

#include "base/codec.h"
#include "base/file.h"
#include "base/record.h"
#include "base/sock.h"
#include "base/wire.h"
#include "engine/incus/address.h"
#include "engine/incus/settings.h"

#include <errno.h>
#include <unistd.h>

static void end_opening(struct incus_channel *channel, const struct error *error)
{
    if (channel->opening)
        job_wait_done(channel->opening, error);
    channel->opening = NULL;
}

/* While its end of the wire is open it has not been reaped, so the pid is still the tunnel's. */
static void end_tunnel(struct incus_channel *channel, bool running)
{
    if (!channel->tunnel)
        return;
    if (running)
        kill(channel->tunnel_pid, SIGKILL);
    wire_free(channel->tunnel);
    channel->tunnel = NULL;
    unlink(channel->socket);
}

static void fail(struct incus_channel *channel, const struct error *error)
{
    end_tunnel(channel, false);
    if (channel->opening)
        end_opening(channel, error);
    else if (channel->lost)
        channel->lost(channel->user, error);
}

static size_t on_report(void *user, const char *bytes, size_t length)
{
    struct incus_channel *channel = user;
    const char *end = memchr(bytes, '\n', length);
    if (!end)
        return 0;
    json_auto_t *report = json_loadb(bytes, end - bytes, 0, NULL);
    AUTO_ERROR struct error error = {0};
    if (json_object_get(report, "error")) {
        record_unpack_error(json_object_get(report, "error"), &error);
        channel->refused = record_bool(report, "refused");
        fail(channel, &error);
    } else {
        end_opening(channel, NULL);
    }
    return end - bytes + 1;
}

static void on_tunnel_end(void *user)
{
    fail(user, &(struct error){"its tunnel process ended"});
}

static void cancel_opening(void *user)
{
    end_tunnel(user, true);
    end_opening(user, NULL);
}

static void start_tunnel(struct incus_channel *channel, struct job *job)
{
    static const struct wire_events events = {on_report, on_tunnel_end};
    AUTO_FREE char *folder = mem_printf("%s/hosts", channel->paths->run);
    /* A new host and the one that it replaces may both be connected for a moment. */
    channel->socket = mem_printf("%s/%s%s", folder, channel->host, channel->lost ? "" : ".new");
    AUTO_FD int listener = file_make_dirs(folder, 0700, job_error(job))
                               ? sock_listen(channel->socket, job_error(job))
                               : -1;
    int ends[2];
    if (listener < 0 || (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 &&
                         !error_errno(job_error(job), "cannot create a socket")))
        return;
    AUTO_FD int ours = ends[0];
    AUTO_FD int theirs = ends[1];
    AUTO_FREE char *own = settings_identity(channel->paths, channel->host);
    json_auto_t *whole =
        json_pack("{so so}", "certificate", record_pack_bytes(own), "key", record_pack_bytes(own));
    json_object_update(whole, channel->settings);
    AUTO_FREE char *settings = json_dumps(whole, JSON_COMPACT);
    struct proc_spec spec = {LIST(PROC_SELF, "__incus", "tunnel", settings), .fd3 = listener,
                             .fd4 = theirs};
    if (!proc_detach(channel->loop, &spec, &channel->tunnel_pid, job_error(job)))
        return;
    channel->tunnel = wire_new(channel->loop, file_take(&ours), &events, channel);
    channel->opening = job_wait(job, cancel_opening, channel);
}

static void find_socket(struct incus_channel *channel, const char *given, struct error *error)
{
    const char *path = given ? given : address_usual_sockets[0];
    for (const char *const *usual = address_usual_sockets; !given && *usual; usual++)
        if (access(path, W_OK) < 0 && access(*usual, W_OK) == 0)
            path = *usual;
    channel->socket = mem_strdup(path);
    AUTO_FD int fd = sock_connect(path, NULL);
    if (fd < 0)
        error_set(error,
                  errno == EACCES
                      ? "Join the group incus-admin, log in again, and run `coppice server stop`."
                      : "Start Incus, as with `sudo systemctl start incus`.",
                  "cannot connect to %s: %s", path, strerror(errno));
}

void channel_open(struct incus_channel *channel, struct job *job)
{
    struct error *error = job_error(job);
    AUTO_STRUCT(address) address = {0};
    mem_replace(&channel->socket, NULL);
    channel->refused =
        !address_parse(record_text_or(channel->settings, "address", ""), &address, error);
    if (channel->refused)
        return;
    if (address.kind == ADDRESS_UNIX)
        find_socket(channel, address.path, error);
    else
        start_tunnel(channel, job);
    channel->refused =
        !error->message && !(channel->rest = rest_new(channel->loop, channel->socket, error));
}

void channel_close(struct incus_channel *channel, const struct error *why)
{
    struct rest *rest = channel->rest;
    channel->rest = NULL;
    end_tunnel(channel, true);
    end_opening(channel, why);
    rest_fail_all(rest, why);
    rest_free(rest);
}

void channel_free(struct incus_channel *channel)
{
    free(channel->socket);
}
