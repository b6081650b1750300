#include "engine/local/common/rootfs.h"

#include "base/file.h"
#include "engine/local/common/idmap.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

int rootfs_make_devices(const char *const *granted)
{
    AUTO_FD int context = geteuid() ? -1 : fsopen("tmpfs", FSOPEN_CLOEXEC);
    if (context < 0 || fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
        return -1;
    AUTO_FD int devices = fsmount(context, FSMOUNT_CLOEXEC, 0);
    mode_t mask = umask(0);
    bool made = devices >= 0 && mknodat(devices, "tun", S_IFCHR | 0666, makedev(10, 200)) == 0 &&
                mknodat(devices, "fuse", S_IFCHR | 0666, makedev(10, 229)) == 0;
    for (struct stat host; made && *granted; granted++)
        made = stat(*granted, &host) == 0 &&
               mknodat(devices, basename(*granted), S_IFCHR | 0666, host.st_rdev) == 0;
    umask(mask);
    return made ? file_take(&devices) : -1;
}

bool rootfs_stage(int devices, const char *const *granted, struct error *error)
{
    if (unshare(CLONE_NEWNS) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) < 0 ||
        mount("tmpfs", "/run", "tmpfs", MS_NOSUID, "mode=755") < 0)
        return error_errno(error, "cannot create a mount namespace");
    if (!file_make_dirs(STAGE "/root", 0755, error) || !file_make_dirs(STAGE "/dev", 0755, error))
        return false;
    if (devices >= 0 &&
        move_mount(devices, "", AT_FDCWD, STAGE "/dev", MOVE_MOUNT_F_EMPTY_PATH) == 0)
        return true;
    /* A branch does without a device that the host lacks. */
    rootfs_bind("/dev/net/tun", "dev/tun", true, NULL);
    rootfs_bind("/dev/fuse", "dev/fuse", true, NULL);
    for (; granted && *granted; granted++) {
        AUTO_FREE char *name = mem_printf("dev/%s", basename(*granted));
        if (!rootfs_bind(*granted, name, true, error))
            return false;
    }
    return true;
}

bool rootfs_make_guest_dir(const char *path, struct error *error)
{
    if (mkdir(path, 0755) < 0)
        return errno == EEXIST || error_errno(error, "cannot create %s", path);
    return chown(path, IDMAP_GUEST_ROOT, IDMAP_GUEST_ROOT) == 0 ||
           error_errno(error, "cannot give %s to the branch", path);
}

bool rootfs_mount(const char *folder, const struct strv *lowers, struct error *error)
{
    AUTO_FREE char *upper = mem_printf("%s/upper", folder);
    AUTO_FREE char *work = mem_printf("%s/work", folder);
    if (!rootfs_make_guest_dir(upper, error) || !file_make_dirs(work, 0700, error))
        return false;
    AUTO_FREE char *lower = strv_join(lowers, ":");
    AUTO_FREE char *options =
        mem_printf("userxattr,lowerdir=%s,upperdir=%s,workdir=%s", lower, upper, work);
    if (mount("overlay", STAGE "/root", "overlay", 0, options) < 0)
        return error_set(error,
                         "Coppice needs Linux 5.11 or later, and its data on a local filesystem "
                         "such as ext4, XFS or btrfs. COPPICE_HOME moves the data.",
                         "cannot mount the branch's overlay: %s", strerror(errno));
    /* When it cannot write to its work folder, overlayfs goes read-only instead of failing. */
    struct statvfs mounted;
    if (statvfs(STAGE "/root", &mounted) == 0 && mounted.f_flag & ST_RDONLY) {
        errno = ENOSPC;
        return error_errno(error, "cannot write to the branch's overlay");
    }
    return true;
}

/* A remount must repeat the flags that the source's mount has locked. */
static unsigned long locked_flags(const char *path)
{
    struct statvfs source = {0};
    statvfs(path, &source);
    return (source.f_flag & ST_NOEXEC ? MS_NOEXEC : 0) | MS_NOSUID | MS_NODEV;
}

bool rootfs_bind(const char *source, const char *name, bool writable, struct error *error)
{
    AUTO_FREE char *target = mem_printf(STAGE "/%s", name);
    struct stat status;
    if (stat(source, &status) < 0 ||
        (S_ISDIR(status.st_mode) ? mkdir(target, 0755) : mknod(target, S_IFREG | 0644, 0)) < 0 ||
        mount(source, target, NULL, MS_BIND, NULL) < 0 ||
        (!writable && mount(NULL, target, NULL,
                            MS_REMOUNT | MS_BIND | MS_RDONLY | locked_flags(target), NULL) < 0))
        return error_errno(error, "cannot mount %s", source);
    return true;
}
