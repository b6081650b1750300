#include "access/cp_receive.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/risk.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

enum { NOTE_LIMIT = 20 };

struct receiver {
    struct archive *archive;
    const char *name;
    int top;            /* the folder that gets the top entry */
    const char *rename; /* its name there */
    struct strv *notes;
};

static bool skip(const struct receiver *receiver, const char *path, const char *why)
{
    AUTO_FREE char *safe = text_safe(path, TEXT_ONE_LINE);
    if (receiver->notes->count < NOTE_LIMIT)
        strv_printf(receiver->notes, "left out %.300s: %s", safe, why);
    else if (receiver->notes->count == NOTE_LIMIT)
        strv_add(receiver->notes, "more was left out");
    return true;
}

/* What was there is replaced only by a whole file, and never written through. */
static bool write_file(const struct receiver *receiver, struct archive_entry *entry, int folder,
                       const char *name)
{
    AUTO_FREE char *id = record_new_id();
    AUTO_FREE char *draft = mem_printf(".coppice-%s", id);
    bool written;
    if (archive_entry_filetype(entry) == AE_IFLNK) {
        written = symlinkat(archive_entry_symlink(entry), folder, draft) == 0;
    } else {
        AUTO_FD int fd = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                archive_entry_perm(entry) & 0755);
        errno = fd < 0 ? errno : EIO;
        written = fd >= 0 && archive_read_data_into_fd(receiver->archive, fd) == ARCHIVE_OK;
    }
    if (written && renameat(folder, draft, folder, name) == 0)
        return true;
    int cause = errno;
    unlinkat(folder, draft, 0);
    errno = cause;
    return false;
}

static bool place(const struct receiver *receiver, struct archive_entry *entry,
                  const struct strv *parts, const char *path, struct error *error)
{
    bool is_folder = archive_entry_filetype(entry) == AE_IFDIR;
    AUTO_FD int folder = dup(receiver->top);
    for (size_t i = 0; i < parts->count; i++) {
        const char *name = i ? parts->items[i] : receiver->rename;
        bool last = i + 1 == parts->count;
        if (last && !is_folder)
            return write_file(receiver, entry, folder, name) ||
                   error_errno(error, "cannot write %s", path);
        if (last && mkdirat(folder, name, (archive_entry_perm(entry) & 0755) | 0700) < 0 &&
            errno != EEXIST)
            return error_errno(error, "cannot create %s", path);
        AUTO_FD int parent = file_take(&folder);
        folder = openat(parent, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (folder < 0)
            return error_set(error, "Copy to a new folder.",
                             "cannot write %s: a symlink or file is in the way", path);
    }
    return true;
}

static bool take_entry(const struct receiver *receiver, struct archive_entry *entry,
                       struct error *error)
{
    AUTO_STRV struct strv parts = strv_pieces(text_or(archive_entry_pathname(entry), ""), "/");
    strv_remove(&parts, ".");
    AUTO_FREE char *path = strv_join(&parts, "/");
    if (!parts.count || !text_equal(parts.items[0], receiver->name) ||
        strv_contains(&parts, "..") || strv_contains(&parts, "."))
        return error_set(error, NULL, "the branch sent \"%s\", which was not asked for", path);
    for (size_t i = 0; i < parts.count; i++)
        if (strcasecmp(parts.items[i], ".git") == 0)
            return i + 1 < parts.count ||
                   skip(receiver, path, "git would run its hooks and settings; fetch it instead");
    mode_t type = archive_entry_hardlink(entry) ? 0 : archive_entry_filetype(entry);
    const char *target = archive_entry_symlink(entry);
    if (type == AE_IFLNK && parts.count == 1)
        return error_set(error, "Name the file that it points to.", "%s is a symlink, to %s", path,
                         text_or(target, ""));
    if (type == AE_IFLNK && (!target || risk_link_escapes(strchr(path, '/'), target)))
        return skip(receiver, path, "a symlink that leads out of the copy");
    if (type != AE_IFLNK && type != AE_IFREG && type != AE_IFDIR)
        return skip(receiver, path, "not a file or folder");
    return place(receiver, entry, &parts, path, error);
}

bool cp_receive(int fd, const char *name, const char *destination, struct strv *notes,
                struct error *error)
{
    AUTO_FREE char *parent = mem_strdup(destination);
    AUTO_FREE char *last = mem_strdup(destination);
    AUTO_FD int top = open(destination, O_PATH | O_DIRECTORY | O_CLOEXEC);
    const char *rename = top < 0 ? basename(last) : name;
    if (top < 0 && (text_ends(destination, "/") ||
                    (top = open(dirname(parent), O_PATH | O_DIRECTORY | O_CLOEXEC)) < 0))
        return error_errno(error, "cannot write to %s", destination);
    struct receiver receiver = {archive_read_new(), name, top, rename, notes};
    archive_read_support_format_tar(receiver.archive);
    archive_read_support_format_empty(receiver.archive);
    int status = archive_read_open_fd(receiver.archive, fd, 1 << 16);
    bool ok = true;
    for (struct archive_entry *entry; ok && (status == ARCHIVE_OK || status == ARCHIVE_WARN);) {
        status = archive_read_next_header(receiver.archive, &entry);
        if (status == ARCHIVE_OK || status == ARCHIVE_WARN)
            ok = take_entry(&receiver, entry, error);
    }
    if (ok && status != ARCHIVE_EOF)
        ok = error_set(error, NULL, "the branch sent a damaged archive");
    /* The sender pads the end, and would fail if that were not read. */
    for (char padding[1 << 14]; ok && read(fd, padding, sizeof padding) > 0;)
        continue;
    archive_read_free(receiver.archive);
    return ok;
}

int cp_receive_main(const char *name, const char *destination)
{
    enum { STREAM_FD = 3 };
    AUTO_STRV struct strv notes = {0};
    AUTO_ERROR struct error error = {0};
    bool ok = cp_receive(STREAM_FD, name, destination, &notes, &error);
    for (size_t i = 0; i < notes.count; i++)
        puts(notes.items[i]);
    AUTO_FREE char *safe = ok ? NULL : text_safe(error.message, TEXT_ONE_LINE);
    if (!ok)
        fprintf(stderr, "%s%s%s\n", safe, error.remedy ? ". " : "", text_or(error.remedy, ""));
    return !ok;
}
