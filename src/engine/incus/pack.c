#include "engine/incus/pack.h"

#include "base/asset.h"
#include "base/text.h"

#include <archive.h>
#include <archive_entry.h>
#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <time.h>

#define ROOT "rootfs/"

struct packer {
    struct archive *reader, *writer;
    bool decided, wrapped; /* the source is an image for Incus already */
    bool has_init, merged_usr;
};

static bool add_file(struct archive *writer, const char *path, mode_t mode, const char *bytes,
                     size_t length)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, path);
    archive_entry_set_mode(entry, mode);
    archive_entry_set_size(entry, (la_int64_t)length);
    archive_entry_set_mtime(entry, time(NULL), 0);
    bool ok = archive_write_header(writer, entry) == ARCHIVE_OK &&
              (!length || archive_write_data(writer, bytes, length) == (la_ssize_t)length);
    archive_entry_free(entry);
    return ok;
}

/* The path in the root filesystem; or NULL for a part of the wrapping. */
static const char *inner_path(const struct packer *packer, const char *path)
{
    while (*path == '/' || text_starts(path, "./") || text_equal(path, "."))
        path++;
    if (!packer->wrapped)
        return path;
    return text_starts(path, ROOT) ? path + strlen(ROOT) : text_equal(path, "rootfs") ? "" : NULL;
}

static bool relocate(struct packer *packer, struct archive_entry *entry)
{
    const char *written = text_or(archive_entry_pathname(entry), "");
    const char *path = inner_path(packer, written);
    if (!packer->decided && !*path)
        return false; /* which may be the wrapping's own folder */
    if (!packer->decided) {
        packer->wrapped = text_equal(path, "metadata.yaml") || text_starts(path, "rootfs") ||
                          text_starts(path, "templates");
        packer->decided = true;
        path = inner_path(packer, written);
    }
    mode_t type = archive_entry_filetype(entry);
    if (!path || type == AE_IFCHR || type == AE_IFBLK) /* a machine gets a /dev of its own */
        return false;
    packer->has_init |= text_equal(path, "sbin/init") || text_equal(path, "usr/sbin/init") ||
                        text_equal(path, "usr/bin/init");
    packer->merged_usr |= text_equal(path, "sbin") && type == AE_IFLNK;
    const char *link = archive_entry_hardlink(entry);
    link = link ? inner_path(packer, link) : NULL;
    AUTO_FREE char *moved = mem_printf(ROOT "%s", path);
    AUTO_FREE char *moved_link = link ? mem_printf(ROOT "%s", link) : NULL;
    archive_entry_set_pathname(entry, moved);
    if (moved_link)
        archive_entry_set_hardlink(entry, moved_link);
    /* tar would look names up among the server's own users. */
    archive_entry_set_uname(entry, NULL);
    archive_entry_set_gname(entry, NULL);
    return true;
}

static bool copy_entries(struct packer *packer)
{
    struct archive_entry *entry;
    for (int status; (status = archive_read_next_header(packer->reader, &entry)) != ARCHIVE_EOF;) {
        if (status < ARCHIVE_WARN)
            return false;
        if (!relocate(packer, entry))
            continue;
        if (archive_write_header(packer->writer, entry) < ARCHIVE_WARN)
            return false;
        char bytes[64 * 1024];
        for (la_ssize_t got; (got = archive_read_data(packer->reader, bytes, sizeof bytes));)
            if (got < 0 || archive_write_data(packer->writer, bytes, got) < 0)
                return false;
    }
    return packer->decided;
}

/* Incus starts nothing but /sbin/init. The helper stands in until the build installs one. */
static bool add_helper(const struct packer *packer, const char *path)
{
    const struct asset *helper = asset_find("coppice-helper");
    size_t length = helper->end - helper->data;
    AUTO_FREE char *place = mem_printf("rootfs%s", path);
    const char *init = packer->merged_usr ? ROOT "usr/sbin/init" : ROOT "sbin/init";
    return add_file(packer->writer, place, S_IFREG | 0755, helper->data, length) &&
           (packer->has_init ||
            add_file(packer->writer, init, S_IFREG | 0755, helper->data, length));
}

int pack_main(const struct pack *pack)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct utsname here;
    uname(&here);
    /* Every branch inherits this, and so does an image that a user makes of one. */
    AUTO_FREE char *metadata = mem_printf(
        "architecture: %s\ncreation_date: %lld\nproperties:\n  description: Coppice base %s\n",
        here.machine, (long long)time(NULL), pack->image);
    struct packer packer = {archive_read_new(), archive_write_new()};
    archive_read_support_filter_all(packer.reader);
    archive_read_support_format_tar(packer.reader);
    archive_write_set_format_pax_restricted(packer.writer);
    if (pack->compressed) {
        archive_write_add_filter_gzip(packer.writer);
        archive_write_set_filter_option(packer.writer, NULL, "compression-level", "1");
    }
    bool ok =
        archive_read_open_filename(packer.reader, pack->source, 1 << 18) == ARCHIVE_OK &&
        archive_write_open_filename(packer.writer, pack->target) == ARCHIVE_OK &&
        add_file(packer.writer, "metadata.yaml", S_IFREG | 0644, metadata, strlen(metadata)) &&
        add_file(packer.writer, ROOT, S_IFDIR | 0755, NULL, 0) && copy_entries(&packer) &&
        add_helper(&packer, pack->helper) && archive_write_close(packer.writer) == ARCHIVE_OK;
    const char *reason = archive_error_string(packer.writer);
    reason = reason ? reason : archive_error_string(packer.reader);
    if (!ok)
        fprintf(stderr, "%s\n", text_or(reason, "it holds no files"));
    archive_read_free(packer.reader);
    archive_write_free(packer.writer);
    return !ok;
}
