/*
 * A guest's tar stream for `cp`, with an entry for each line: a letter for its kind, its name, and
 * after a space its target. Nothing lands beside the copy, and no symlink in it leads out.
 * Seeds: tests/fuzz/seeds/receive
 */
#include "access/cp_receive.h"
#include "tests/fuzz/fuzz.h"

#include <archive.h>
#include <archive_entry.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void write_archive(int fd, const struct strv *lines)
{
    struct archive *archive = archive_write_new();
    archive_write_set_format_gnutar(archive);
    archive_write_open_fd(archive, fd);
    for (size_t i = 0; i < MIN(lines->count, 20); i++) {
        char kind = lines->items[i][0], *target = lines->items[i] + !!kind;
        /* From inside the copy, these all stay within this process's own folder. */
        const char *name = strsep(&target, " ");
        if (strlen(name) > 20 || (target && (strlen(target) > 20 || target[0] == '/')) ||
            name[0] == '/')
            continue;
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, name);
        archive_entry_set_mode(entry, (kind == 'd'   ? AE_IFDIR
                                       : kind == 'l' ? AE_IFLNK
                                       : kind == 'p' ? AE_IFIFO
                                                     : AE_IFREG) |
                                          06777);
        archive_entry_set_size(entry, 0);
        if (kind == 'l')
            archive_entry_set_symlink(entry, target);
        if (kind == 'h')
            archive_entry_set_hardlink(entry, target);
        archive_write_header(archive, entry);
        archive_entry_free(entry);
    }
    archive_write_free(archive);
    lseek(fd, 0, SEEK_SET);
}

static void check_tree(const char *copy, const char *path)
{
    struct stat status;
    if (lstat(path, &status) < 0)
        return;
    REQUIRE(strcasecmp(basename(path), ".git") != 0 && !(status.st_mode & (S_ISUID | S_ISGID)));
    AUTO_FREE char *real = realpath(path, NULL);
    REQUIRE(!real || text_starts(real, copy));
    AUTO_STRV struct strv names = {0};
    if (S_ISDIR(status.st_mode))
        file_list(path, &names);
    else
        REQUIRE(S_ISREG(status.st_mode) || S_ISLNK(status.st_mode));
    for (size_t i = 0; i < names.count; i++) {
        AUTO_FREE char *child = mem_printf("%s/%s", path, names.items[i]);
        check_tree(copy, child);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *folder = mem_printf("%s/1/2/3/4/5/6/7/8", fuzz_folder());
    AUTO_FREE char *copy = mem_printf("%s/t", folder);
    REQUIRE(file_make_dirs(folder, 0700, NULL));
    AUTO_STRV struct strv lines = {0};
    fuzz_lines(data, size, 1, &lines);
    AUTO_FD int fd = memfd_create("tar", 0);
    write_archive(fd, &lines);
    AUTO_STRV struct strv notes = {0};
    cp_receive(fd, "t", folder, &notes, NULL);
    for (size_t i = 0; i < notes.count; i++)
        REQUIRE(fuzz_is_safe(notes.items[i]));
    check_tree(copy, copy);
    AUTO_STRV struct strv beside = {0};
    REQUIRE(file_remove_tree(copy, NULL) && file_list(folder, &beside) && !beside.count);
    return 0;
}
