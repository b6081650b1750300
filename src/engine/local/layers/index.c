#include "engine/local/layers/index.h"

#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#define MAGIC "coppice index 1"

struct header {
    char magic[16], layer[16];
    uint64_t hash; /* of the scan that follows */
};

static char *index_path(const char *id, enum marks marks)
{
    return mem_printf("machines/%s/index/%s", id, marks == MARKS_STORAGE ? "storage" : "upper");
}

char *index_load(const char *id, enum marks marks, struct scanned *scan)
{
    AUTO_FREE char *path = index_path(id, marks);
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct header header;
    if (fd < 0 || read(fd, &header, sizeof header) != sizeof header ||
        memcmp(header.magic, MAGIC, sizeof MAGIC) != 0)
        return NULL;
    AUTO_BUF struct buf bytes = {0};
    if (scan && !(file_read_fd(fd, SIZE_MAX / 2, &bytes) &&
                  text_hash(buf_text(&bytes), bytes.length) == header.hash &&
                  scan_unpack(buf_text(&bytes), bytes.length, scan)))
        return NULL;
    return mem_strndup(header.layer, strnlen(header.layer, sizeof header.layer));
}

/* Written in place: the hash tells if that was cut short. */
void index_save(const char *id, enum marks marks, const char *layer, const struct scanned *scan)
{
    AUTO_FREE char *folder = mem_printf("machines/%s/index", id);
    AUTO_FREE char *path = index_path(id, marks);
    AUTO_BUF struct buf bytes = {0};
    scan_pack(scan, &bytes);
    struct header header = {MAGIC, .hash = text_hash(bytes.data, bytes.length)};
    snprintf(header.layer, sizeof header.layer, "%s", layer);
    mkdir(folder, 0700);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0 || !file_write_fd(fd, &header, sizeof header) ||
        !file_write_fd(fd, bytes.data, bytes.length) ||
        ftruncate(fd, (off_t)(sizeof header + bytes.length)) < 0)
        unlink(path);
}

bool index_drop(const char *id, enum marks marks, struct error *error)
{
    AUTO_FREE char *path = index_path(id, marks);
    if (unlink(path) < 0)
        return errno == ENOENT || error_errno(error, "cannot remove %s", path);
    file_sync_folder_of(path);
    return true;
}
