/*
 * Runs as root in a branch, for the tests of layers.
 *
 *   shuffle play FOLDER SEED COUNT   does so many random things to the files there
 *   shuffle list FOLDER              prints all that a copy of them must have
 *   shuffle map FILE                 maps the file, and writes there each line that it reads
 */
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

enum { MOST = 20000, BLOCK = 4096 };

static struct found {
    char *path;
    struct stat status;
} all[MOST];
static size_t count;

static int note(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)kind, (void)place;
    all[count++] = (struct found){strdup(path), *status};
    return count == MOST;
}

static int by_path(const void *a, const void *b)
{
    return strcmp(((const struct found *)a)->path, ((const struct found *)b)->path);
}

static void find_all(void)
{
    while (count)
        free(all[--count].path);
    if (nftw(".", note, 64, FTW_PHYS) != 0 || !count)
        exit(1);
    qsort(all, count, sizeof *all, by_path);
}

/* The top folder, if there is none of that type. */
static const struct found *pick(mode_t type)
{
    for (size_t i = 0, start = random() % count; i < count; i++)
        if (!type || (all[(start + i) % count].status.st_mode & S_IFMT) == type)
            return &all[(start + i) % count];
    return all;
}

static int erase(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void remove_tree(const char *path)
{
    if (strcmp(path, ".") != 0)
        nftw(path, erase, 64, FTW_PHYS | FTW_DEPTH);
}

static void write_at(const char *path, int flags, off_t offset)
{
    long value = random();
    int fd = open(path, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | flags, 0644);
    if (fd >= 0 && pwrite(fd, &value, sizeof value, offset) >= 0)
        close(fd);
}

/* A default ACL, and an ACL of its own, that give the user 1234 rights. */
static void set_acl(const char *path)
{
    struct {
        uint32_t version;
        struct {
            uint16_t tag, rights;
            uint32_t id;
        } entries[5];
    } acl = {2, {{1, 7, -1}, {2, 5, 1234}, {4, 5, -1}, {16, 5, -1}, {32, 0, -1}}};
    lsetxattr(path, random() % 2 ? "system.posix_acl_default" : "system.posix_acl_access", &acl,
              sizeof acl, 0);
}

/* Few names, so that they collide. Many of these fail, which is as good as any other outcome. */
static int play_one(void)
{
    static const char *const names[] = {"a", "b", "c", "d", "e f", "g\n", "\xff"};
    static const uint32_t capability[5] = {0x02000001, 1 << 13};
    const struct found *file = pick(S_IFREG), *folder = pick(S_IFDIR), *any = pick(0);
    const char *plain = random() % 2 ? file->path : folder->path;
    char fresh[PATH_MAX];
    snprintf(fresh, sizeof fresh, "%s/%s", pick(S_IFDIR)->path, names[random() % 7]);
    switch (random() % 26) {
    case 0:
        return write_at(file->path, O_APPEND, 0), 0;
    case 1: /* the same size and the same time */
        write_at(file->path, 0, 0);
        return utimensat(AT_FDCWD, file->path,
                         (struct timespec[]){file->status.st_atim, file->status.st_mtim}, 0);
    case 2:
        return write_at(fresh, O_CREAT, (random() % 300) * BLOCK), 0;
    case 3:
        return truncate(file->path, (random() % 40) * BLOCK / 3);
    case 4:
        return unlink(any->path);
    case 5:
        return remove_tree(folder->path), 0;
    case 6:
        return remove_tree(folder->path), mkdir(folder->path, 0750);
    case 7:
        return remove_tree(folder->path), write_at(folder->path, O_CREAT, 0), 0;
    case 8:
        return unlink(file->path), mkdir(file->path, 0755);
    case 9:
        return rename(file->path, fresh);
    case 10:
        return rename(folder->path, fresh);
    case 11:
        return link(file->path, fresh);
    case 12:
        return symlink(random() % 2 ? "/etc/passwd" : "../..", fresh);
    case 13:
        return chmod(plain, random() % 07777);
    case 14:
        return lchown(any->path, random() % 2000, random() % 2000);
    case 15:
        return lsetxattr(plain, random() % 2 ? "user.a" : "user.b", fresh, strlen(fresh), 0);
    case 16:
        return lremovexattr(plain, "user.a");
    case 17:
        return lsetxattr(file->path, "security.capability", capability, sizeof capability, 0);
    case 18:
        return set_acl(plain), 0;
    case 19: /* a whiteout, where that is allowed, as in container storage */
        return mknod(fresh, (random() % 2 ? S_IFIFO : S_IFCHR) | 0600, 0);
    case 20:
        return lsetxattr(folder->path, "user.overlay.opaque", "y", 1, 0);
    case 21:
    case 22:
    case 23:
        return mkdir(fresh, 0755);
    default:
        return write_at(fresh, O_CREAT, 0), 0;
    }
}

static void print_content(const char *path)
{
    unsigned char block[BLOCK];
    uint32_t hash = 0;
    int fd = open(path, O_RDONLY);
    for (ssize_t length; (length = read(fd, block, sizeof block)) > 0;)
        for (ssize_t i = 0; i < length; i++)
            hash = (hash * 31) + block[i];
    printf(" content=%x", hash);
    close(fd);
}

static void print_xattrs(const char *path)
{
    static const char *const names[] = {"user.a",
                                        "user.b",
                                        "user.overlay.opaque",
                                        "user.coppice.opaque",
                                        "security.capability",
                                        "system.posix_acl_access",
                                        "system.posix_acl_default"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        unsigned char value[PATH_MAX];
        ssize_t length = lgetxattr(path, names[i], value, sizeof value);
        if (length >= 0)
            printf(" %s=", names[i]);
        for (ssize_t k = 0; k < length; k++)
            printf("%02x", value[k]);
    }
}

/* Until an overlay is mounted again, a new link to a lower file has another inode number. */
static bool is_same_file(const struct stat *one, const struct stat *other)
{
    return one->st_ino == other->st_ino ||
           (one->st_nlink > 1 && one->st_nlink == other->st_nlink &&
            one->st_size == other->st_size && one->st_mtim.tv_nsec == other->st_mtim.tv_nsec &&
            one->st_ctim.tv_nsec == other->st_ctim.tv_nsec);
}

static void print_one(const struct found *one)
{
    const struct stat *status = &one->status;
    char target[PATH_MAX] = "";
    for (const char *at = one->path; *at; at++)
        printf(*at > ' ' && *at < 127 ? "%c" : "\\%hhx", *at);
    printf(" %o %u:%u %lld.%ld", status->st_mode, status->st_uid, status->st_gid,
           (long long)status->st_mtim.tv_sec, status->st_mtim.tv_nsec);
    if (S_ISREG(status->st_mode)) {
        size_t first = 0;
        while (!is_same_file(&all[first].status, status))
            first++;
        printf(" size=%lld first-name=%zu", (long long)status->st_size, first);
        print_content(one->path);
    }
    if (readlink(one->path, target, sizeof target - 1) > 0)
        printf(" -> %s", target);
    print_xattrs(one->path);
    putchar('\n');
}

static int write_through_map(const char *path)
{
    int fd = open(path, O_RDWR | O_CREAT, 0644);
    char *bytes =
        ftruncate(fd, BLOCK) < 0 ? MAP_FAILED : mmap(NULL, BLOCK, PROT_WRITE, MAP_SHARED, fd, 0);
    while (bytes != MAP_FAILED && fgets(bytes, BLOCK, stdin) && puts("written") >= 0)
        fflush(stdout);
    return bytes == MAP_FAILED;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "map") == 0)
        return write_through_map(argv[2]);
    if (argc < 3 || chdir(argv[2]) < 0)
        return 2;
    if (argc == 5) {
        srandom(strtol(argv[3], NULL, 10));
        for (long left = strtol(argv[4], NULL, 10); left > 0; left--) {
            find_all();
            play_one();
        }
        return 0;
    }
    find_all();
    for (size_t i = 0; i < count; i++)
        print_one(&all[i]);
    return 0;
}
