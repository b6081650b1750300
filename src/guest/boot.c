#include "guest/boot.h"

#include "base/file.h"
#include "guest/display.h"
#include "guest/gateway.h"
#include "guest/identity.h"
#include "guest/preload.h"
#include "guest/provision.h"
#include "guest/serve.h"
#include "guest/user.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#define NOTIFY_PATH GUEST_RUN "/notify"

static void write_identity(void)
{
    identity_write();
    provision_hosts(GATEWAY_HOSTS_MARK, "");
    provision_reset();

    const char *resolver = getenv("COPPICE_RESOLVER");
    AUTO_FREE char *settings = resolver ? mem_printf("nameserver %s\n", resolver) : NULL;
    provision_file("/etc/resolv.conf", settings ? settings : "");
    unsetenv("COPPICE_RESOLVER");
}

static void bind_storage(const char *name, const char *target, uid_t owner)
{
    AUTO_FREE char *source = mem_printf(GUEST_STORAGE "/%s", name);
    if (mkdir(source, 0711) == 0 && chown(source, owner, owner) < 0)
        return;
    if (file_make_dirs(target, 0755, NULL))
        mount(source, target, NULL, MS_BIND, NULL);
}

/* Container engines stack overlays, which cannot themselves lie on one. */
static void prepare_folders(void)
{
    bool has_storage = file_exists(GUEST_STORAGE);
    if (has_storage) {
        bind_storage("containers", "/var/lib/containers", 0);
        bind_storage("containerd", "/var/lib/containerd", 0);
        bind_storage("docker", "/var/lib/docker", 0);
    }
    struct user user;
    if (!user_find(GUEST_USER, &user))
        return;
    if (has_storage)
        bind_storage("user", GUEST_KEPT "/containers", user.uid);
    AUTO_FREE char *runtime = mem_printf("/run/user/%u", user.uid);
    mkdir("/run/user", 0755);
    if (mkdir(runtime, 0700) == 0 && chown(runtime, user.uid, user.gid) < 0)
        rmdir(runtime);
    display_offer(runtime);
    user_free(&user);
}

/* systemd reports the end of the boot to the socket that NOTIFY_SOCKET names. */
static int open_notify_socket(void)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = NOTIFY_PATH};
    AUTO_FD int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof address) < 0)
        return -1;
    setenv("NOTIFY_SOCKET", NOTIFY_PATH, 1);
    return file_take(&fd);
}

int boot_supervise(int notify)
{
    for (;;) {
        pid_t helper = fork();
        if (helper == 0)
            _exit(serve(SERVE_GUEST, notify));
        for (pid_t ended = 0; helper > 0 && ended != helper;)
            if ((ended = wait(NULL)) < 0 && errno != EINTR)
                break;
        usleep(100 * 1000);
    }
    return 1;
}

static bool has_systemd(void)
{
    return file_exists("/usr/lib/systemd/systemd") || file_exists("/lib/systemd/systemd");
}

void boot_prepare(bool bare)
{
    if (!bare)
        write_identity();
    prepare_folders();
}

int boot(bool bare)
{
    umask(022);
    fcntl(GUEST_LISTEN_FD, F_SETFD, FD_CLOEXEC);
    boot_prepare(bare);
    preload_put_back();
    if (!bare)
        preload_install();
    file_write_fd(GUEST_STARTED_FD, "{}\n", 3);
    close(GUEST_STARTED_FD);
    /* A base system may have no init yet; the helper is enough to install one. */
    if (bare || access("/sbin/init", X_OK) < 0) {
        signal(GUEST_POWER_OFF, _exit);
        return boot_supervise(-1);
    }

    int notify = has_systemd() ? open_notify_socket() : -1;
    if (fork() == 0) {
        setsid();
        _exit(boot_supervise(notify));
    }
    signal(SIGPIPE, SIG_DFL);
    execl("/sbin/init", "/sbin/init", NULL);
    return 1;
}
