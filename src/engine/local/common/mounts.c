#include "engine/local/common/mounts.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/export.h"
#include "engine/local/common/fuse.h"
#include "engine/local/common/idmap.h"
#include "engine/local/common/rootfs.h"
#include "link/protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/openat2.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { OWNER = IDMAP_GUEST_ROOT + 1000, MAX_DEPTH = 100 };

bool mounts_open(struct mounts *mounts, const json_t *request, struct error *error)
{
    AUTO_STRV struct strv hidden = {0};
    record_unpack_list(json_object_get(request, "hidden"), &hidden);
    bool has_fuse = access("/dev/fuse", R_OK | W_OK) == 0;
    const json_t *list = json_object_get(request, "mounts");
    EACH_ITEM (item, list) {
        AUTO_FREE char *source = record_unpack_bytes(json_object_get(item, "source"));
        if (!file_exists(source)) /* removed since; the branch starts without it */
            continue;
        struct host_mount *mount = &ARRAY_PUSH(mounts->items, mounts->count);
        *mount = (struct host_mount){.source = realpath(source, NULL),
                                     record_unpack_bytes(json_object_get(item, "target")),
                                     record_bool(item, "overlay"),
                                     -1};
        if (!share_open(&mount->share, source, &hidden, error) ||
            (has_fuse && (mount->server = export_start(&mount->share, OWNER, error)) < 0))
            return false;
    }
    return true;
}

void mounts_close(struct mounts *mounts)
{
    EACH (host, mounts->items, mounts->count) {
        share_close(&host->share);
        file_close(&host->server);
        free(host->source);
        free(host->target);
    }
    free(mounts->items);
    *mounts = (struct mounts){0};
}

static bool make_node(int parent, const char *name, bool is_file, uid_t owner)
{
    return (is_file ? mknodat(parent, name, S_IFREG | 0644, 0) : mkdirat(parent, name, 0755)) ==
               0 &&
           fchownat(parent, name, owner, owner, AT_SYMLINK_NOFOLLOW) == 0;
}

/* The guest made this tree, so its symlinks mean what they mean to the guest. */
static int open_target(const char *target, bool is_file)
{
    AUTO_FD int root = open(STAGE "/root", O_PATH | O_CLOEXEC);
    AUTO_FD int fd = fcntl(root, F_DUPFD_CLOEXEC, 0);
    struct open_how how = {.flags = O_PATH | O_CLOEXEC,
                           .resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS};
    for (const char *end = target; *end && fd >= 0;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *path = mem_strndup(target, end - target);
        AUTO_FD int parent = file_take(&fd);
        make_node(parent, basename(path), is_file && !*end,
                  text_starts(path, GUEST_HOME "/") ? OWNER : IDMAP_GUEST_ROOT);
        for (int tries = 0; fd < 0 && (!tries || errno == EAGAIN) && tries < 100; tries++)
            fd = (int)syscall(SYS_openat2, root, path, &how, sizeof how);
    }
    return file_take(&fd);
}

/*
 * Without FUSE the host's folder is an overlay's lowest layer, where its files are nobody's. This
 * makes the layer above: the same folders as the guest user's, and whiteouts over what is hidden.
 */
static void make_mask(const struct share *share, int mask, const char *path, int depth)
{
    AUTO_FREE char *folder = mem_printf("/proc/self/fd/%d/%s", share->root, path);
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *child = mem_printf("%s/%s", path, *name);
        struct stat status;
        if (!share_stat(share, child, &status) || depth == MAX_DEPTH)
            mknodat(mask, child, S_IFCHR, 0);
        else if (S_ISDIR(status.st_mode) && make_node(mask, child, false, OWNER))
            make_mask(share, mask, child, depth + 1);
    }
}

static bool add_masked(const struct host_mount *host, const char *place, struct strv *lowers)
{
    AUTO_FD int mask = open(place, O_PATH | O_CLOEXEC);
    AUTO_FREE char *bound = mem_printf("%s-source", place);
    make_mask(&host->share, mask, ".", 0);
    STRV_ADD(lowers, place, bound);
    return mask >= 0 && mkdir(bound, 0700) == 0 &&
           mount(host->source, bound, NULL, MS_BIND, NULL) == 0;
}

static bool copy_file(const struct share *share, const char *place)
{
    AUTO_FD int from = share_open_path(share, share->file, O_RDONLY);
    AUTO_FD int to = open(place, O_WRONLY | O_CLOEXEC);
    AUTO_BUF struct buf content = {0};
    struct stat status;
    return file_read_fd(from, 64 << 20, &content) && fstat(from, &status) == 0 &&
           file_write_fd(to, content.data, content.length) &&
           fchmod(to, status.st_mode & 0777) == 0;
}

static bool mount_overlay(const char *target, const char *changes, const struct strv *lowers)
{
    AUTO_FREE char *lower = strv_join(lowers, ":");
    AUTO_BUF struct buf options = {0};
    buf_printf(&options, "userxattr,lowerdir=%s", lower);
    if (changes) {
        AUTO_FREE char *upper = mem_printf("%s/upper", changes);
        AUTO_FREE char *work = mem_printf("%s/work", changes);
        file_make_dirs(work, 0700, NULL);
        make_node(AT_FDCWD, upper, false, OWNER);
        buf_printf(&options, ",upperdir=%s,workdir=%s", upper, work);
    }
    return mount("overlay", target, "overlay", MS_NOSUID | MS_NODEV | (changes ? 0 : MS_RDONLY),
                 options.data) == 0;
}

static bool bind_read_only(const char *place, const char *target)
{
    return mount(place, place, NULL, MS_BIND, NULL) == 0 &&
           mount(NULL, place, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV,
                 NULL) == 0 &&
           mount(place, target, NULL, MS_BIND, NULL) == 0;
}

static bool attach(const struct host_mount *host, const char *place, const char *folder,
                   const struct strv *layers)
{
    bool is_file = host->share.file, served = host->server >= 0;
    AUTO_FD int fd = open_target(host->target, is_file);
    AUTO_FREE char *target = mem_printf("/proc/self/fd/%d", fd);
    if (fd < 0 || !make_node(AT_FDCWD, place, is_file, OWNER) ||
        (served ? !fuse_mount(place, is_file ? S_IFREG : S_IFDIR, host->server)
                : is_file && !copy_file(&host->share, place)))
        return false;
    if (is_file || (served && !host->overlay))
        return bind_read_only(place, target);

    /* What builds and earlier layers wrote there lies between the host's files and the machine's.
     */
    AUTO_FREE char *name =
        mem_printf("mounts/%016" PRIx64, text_hash(host->target, strlen(host->target)));
    AUTO_STRV struct strv lowers = {0};
    for (size_t i = 0; host->overlay && i < layers->count; i++) {
        AUTO_FREE char *written = mem_printf("%s/%s/upper", layers->items[i], name);
        if (file_exists(written))
            strv_add(&lowers, written);
    }
    if (served)
        strv_add(&lowers, place);
    AUTO_FREE char *changes = host->overlay ? mem_printf("%s/%s", folder, name) : NULL;
    return (served || add_masked(host, place, &lowers)) && mount_overlay(target, changes, &lowers);
}

bool mounts_attach(const struct mounts *mounts, const char *folder, const struct strv *layers,
                   struct error *error)
{
    for (size_t i = 0; i < mounts->count; i++) {
        const struct host_mount *host = &mounts->items[i];
        AUTO_FREE char *place = mem_printf(STAGE "/host-%zu", i);
        if (!attach(host, place, folder, layers))
            return error_set(error,
                             host->server < 0 && errno == EINVAL
                                 ? "A folder with mounts inside it needs access to /dev/fuse."
                                 : NULL,
                             "cannot mount a host folder at %s: %s", host->target, strerror(errno));
    }
    return true;
}
