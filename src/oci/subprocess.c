#include "oci/subprocess.h"

#include "base/file.h"
#include "base/text.h"
#include "oci/context.h"
#include "oci/flatten.h"
#include "oci/ignore.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <locale.h>
#include <stdio.h>
#include <unistd.h>

enum { IGNORE_LIMIT = 256 << 10, BLOCK = 1 << 16 };

static bool fail_to_send(struct archive *writer, struct error *error)
{
    return error_set(error, NULL, "cannot send the files: %s",
                     text_or(archive_error_string(writer), "the build has ended"));
}

static bool pack_file(const struct context_file *file, void *writer, struct error *error)
{
    mode_t mode = file->status->st_mode;
    char bytes[BLOCK] = {0};
    AUTO_FD int fd =
        S_ISREG(mode) ? open(file->path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (S_ISREG(mode) ? fd < 0 : S_ISLNK(mode) && readlink(file->path, bytes, BLOCK - 1) < 0)
        return error_errno(error, "cannot read %s", file->path);
    struct archive_entry *entry = archive_entry_new();
    archive_entry_copy_pathname(entry, file->name);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_mtime(entry, file->status->st_mtime, 0);
    archive_entry_set_size(entry, S_ISREG(mode) ? file->status->st_size : 0);
    archive_entry_copy_symlink(entry, S_ISLNK(mode) ? bytes : NULL);
    bool ok = archive_write_header(writer, entry) >= ARCHIVE_WARN;
    archive_entry_free(entry);
    for (ssize_t got; ok && fd >= 0 && (got = read(fd, bytes, sizeof bytes));) {
        if (got < 0)
            return error_errno(error, "cannot read %s", file->path);
        ok = archive_write_data(writer, bytes, got) >= 0;
    }
    return ok || fail_to_send(writer, error);
}

static bool pack(const char *folder, const char *ignore_file, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    AUTO_STRV struct strv ignored = {0};
    if (ignore_file && !context_read(ignore_file, IGNORE_LIMIT, &text, error))
        return false;
    if (strlen(buf_text(&text)) < text.length)
        return error_set(error, NULL, "%s is not text, or is UTF-16", ignore_file);
    ignore_parse(buf_text(&text), &ignored);
    struct archive *writer = archive_write_new();
    archive_write_set_format_gnutar(writer);
    archive_write_open_fd(writer, STDOUT_FILENO);
    bool ok = context_walk(folder, &ignored, pack_file, writer, error) &&
              (archive_write_close(writer) == ARCHIVE_OK || fail_to_send(writer, error));
    archive_write_free(writer);
    return ok;
}

static bool receive(struct error *error)
{
    char bytes[BLOCK];
    int64_t size = 0;
    for (ssize_t got; (got = read(3, bytes, sizeof bytes));)
        if (got < 0 || !file_write_fd(STDOUT_FILENO, bytes, got))
            return error_errno(error, "cannot store it");
        else if ((size += got) > FLATTEN_SIZE_LIMIT)
            return error_set(error, NULL, "it is larger than %s",
                             text_format_size(FLATTEN_SIZE_LIMIT).text);
    return true;
}

int oci_subprocess(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    AUTO_ERROR struct error error = {0};
    if (argc >= 3 && text_equal(argv[0], "flatten"))
        flatten_image(argv[2], (const char *const *)argv + 3, *argv[1] ? argv[1] : NULL, &error);
    else if (argc >= 2 && text_equal(argv[0], "pack"))
        pack(argv[1], argv[2], &error);
    else if (argc == 1 && text_equal(argv[0], "receive"))
        receive(&error);
    else
        error_set(&error, NULL, "no such command");
    if (!error.message)
        return 0;
    AUTO_FREE char *message = text_safe(error.message, TEXT_ONE_LINE);
    fprintf(stderr, "%s\n", message);
    if (text_equal(argv[0], "flatten"))
        printf("%s\n%s\n", message, text_or(error.remedy, ""));
    return 1;
}
