#include "engine/local/container/container.h"

#include "base/asset.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/network.h"
#include "engine/local/common/rootfs.h"
#include "link/protocol.h"

#include <lxc/lxccontainer.h>
#include <sys/wait.h>
#include <unistd.h>

#define LOG_PATH STAGE "/lxc.log"

static bool write_config(const struct idmap *map, const json_t *request, const char *settings,
                         struct error *error)
{
    AUTO_BUF struct buf config = {0};
    buf_add_text(&config, asset_text("src/engine/local/container/machine.conf"));
    buf_add_text(&config, settings);
    buf_printf(&config, "lxc.uts.name = %s\n", record_text(request, "hostname"));
    buf_printf(&config, "lxc.idmap = u 0 %d %u\n", IDMAP_GUEST_ROOT, map->uids.count);
    buf_printf(&config, "lxc.idmap = g 0 %d %u\n", IDMAP_GUEST_ROOT, map->gids.count);
    buf_printf(&config, "lxc.init.cmd = " GUEST_HELPER " %s\n",
               record_bool(request, "bare") ? "bare" : "boot");
    buf_add_text(&config, !record_bool(request, "network")
                              ? "lxc.net.0.type = empty\n"
                              : "lxc.net.0.type = veth\n"
                                "lxc.net.0.veth.mode = router\n"
                                "lxc.net.0.name = eth0\n"
                                "lxc.net.0.flags = up\n"
                                "lxc.net.0.mtu = " NETWORK_MTU "\n"
                                "lxc.net.0.ipv4.address = " NETWORK_GUEST "/32 0.0.0.0\n"
                                "lxc.net.0.ipv4.gateway = " NETWORK_ROUTER "\n"
                                "lxc.environment = COPPICE_RESOLVER=" NETWORK_RESOLVER "\n");
    const char *filter = asset_text("src/engine/local/container/machine.seccomp");
    return file_make_dirs(STAGE "/lxc/guest", 0755, error) &&
           file_make_dirs(STAGE "/pivot", 0755, error) &&
           file_replace(STAGE "/seccomp", filter, strlen(filter), 0644, error) &&
           file_replace(STAGE "/lxc/guest/config", config.data, config.length, 0644, error);
}

static bool explain_failure(struct error *error)
{
    AUTO_BUF struct buf log = {0};
    file_read(LOG_PATH, 1 << 20, &log, NULL);
    const char *line = strstr(buf_text(&log), " - ");
    const char *cause = line ? line + 3 : "it gave no reason";
    const char *remedy = error_remedy_for(buf_text(&log));
    return error_set(error, text_or(remedy, "Run `coppice doctor`."),
                     "liblxc could not start the branch: %.*s", (int)strcspn(cause, "\n"), cause);
}

bool container_run(const struct idmap *map, const json_t *request, const char *settings,
                   enum ending *ending, struct error *error)
{
    if (!write_config(map, request, settings, error))
        return false;
    /* Without newuidmap on its PATH liblxc writes the guest's id maps itself, as it may here. */
    clearenv();
    setenv("PATH", STAGE "/dev", 1);
    if (chdir("/") < 0)
        return error_errno(error, "cannot enter /");
    lxc_log_init(&(struct lxc_log){"guest", STAGE "/lxc", LOG_PATH, "ERROR", "lxc", true});
    struct lxc_container *container = lxc_container_new("guest", STAGE "/lxc");
    if (!container)
        return explain_failure(error);
    if (lxc_config_item_is_supported("lxc.apparmor.profile"))
        container->set_config_item(container, "lxc.apparmor.profile", "unchanged");
    container->want_daemonize(container, false);
    bool ran = container->start(container, 0, NULL);
    int status = container->error_num;
    /* liblxc encodes a death by signal the way wait() encodes a stop. */
    *ending = (WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status)) == SIGKILL ? ENDING_KILLED
                                                                                    : ENDING_CLEAN;
    lxc_container_put(container);
    return ran || explain_failure(error);
}
