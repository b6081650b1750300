#include "engine/local/unpack.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/common/rootfs.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(struct archive *archive, const char *what, struct error *error)
{
    const char *reason = archive_error_string(archive);
    errno = archive_errno(archive);
    if (errno == ENOSPC || errno == EDQUOT)
        return error_errno(error, "cannot unpack %s", what);
    return error_set(error, NULL, "cannot unpack %s: %s", what, text_or(reason, "it is damaged"));
}

static bool unpack_entries(struct archive *reader, struct archive *writer, const char *name,
                           struct error *error)
{
    size_t count = 0;
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(reader, &entry)) != ARCHIVE_EOF; count++) {
        if (status < ARCHIVE_WARN)
            return fail(reader, name, error);
        mode_t type = archive_entry_filetype(entry);
        if (type == AE_IFCHR || type == AE_IFBLK) /* a machine gets a /dev of its own */
            continue;
        /* libarchive counts a failed write as a warning, like an xattr that we may not set. */
        status = archive_read_extract2(reader, entry, writer);
        int cause = status == ARCHIVE_OK ? 0 : archive_errno(reader);
        if (status < ARCHIVE_WARN || cause == ENOSPC || cause == EDQUOT || cause == EIO)
            return fail(reader, archive_entry_pathname(entry), error);
    }
    if (!count)
        return error_set(error, NULL, "%s holds no files", name);
    return archive_write_close(writer) >= ARCHIVE_WARN || fail(writer, name, error);
}

/* An image for Incus has its root filesystem in rootfs/, beside its metadata. */
static bool unwrap_image(struct error *error)
{
    if (!file_exists("/metadata.yaml") || !file_exists("/rootfs"))
        return true;
    AUTO_STRV struct strv wrapping = {0};
    AUTO_STRV struct strv names = {0};
    file_list("/", &wrapping);
    strv_remove(&wrapping, "rootfs");
    EACH (name, wrapping.items, wrapping.count)
        if (!file_remove_tree(*name, error))
            return false;
    file_list("/rootfs", &names);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("/rootfs/%s", *name);
        if (rename(path, *name) < 0)
            return error_errno(error, "cannot move %s", path);
    }
    return (rmdir("/rootfs") == 0 && chmod("/", 0755) == 0) ||
           error_errno(error, "cannot unwrap the image");
}

bool unpack_archive(const struct idmap *map, const char *archive, const char *target,
                    struct error *error)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    archive_version_number(); /* loads the library while the host's root is ours */
    AUTO_FD int fd = open(archive, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return error_errno(error, "cannot read %s", archive);
    if (!rootfs_make_guest_dir(target, error))
        return false;
    if (chdir(target) < 0)
        return error_errno(error, "cannot enter %s", target);
    if (!idmap_enter_guest(map, error))
        return false;
    if (chroot(".") < 0)
        return error_errno(error, "cannot enter %s", target);

    struct archive *reader = archive_read_new();
    struct archive *writer = archive_write_disk_new();
    archive_read_support_filter_gzip(reader);
    archive_read_support_filter_xz(reader);
    archive_read_support_filter_zstd(reader);
    archive_read_support_filter_bzip2(reader);
    archive_read_support_format_tar(reader);
    archive_write_disk_set_options(writer, ARCHIVE_EXTRACT_OWNER | ARCHIVE_EXTRACT_PERM |
                                               ARCHIVE_EXTRACT_TIME | ARCHIVE_EXTRACT_XATTR);
    bool ok = archive_read_open_fd(reader, fd, 1 << 18) == ARCHIVE_OK
                  ? unpack_entries(reader, writer, archive, error)
                  : fail(reader, archive, error);
    archive_read_free(reader);
    archive_write_free(writer);
    return ok && unwrap_image(error);
}
