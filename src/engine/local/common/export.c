#include "engine/local/common/export.h"

#include "base/file.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/fuse.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <search.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

enum { CACHE_SECONDS = 1, MAX_READ = 1 << 20 };

/* A file that the kernel knows. Its address is its id: only the kernel can send one. */
struct export_node {
    char *path;
    ino_t inode; /* with the type, tells it from a file that has since taken its path */
    mode_t type;
    uint64_t lookups;
};

struct exporter {
    const struct share *share;
    uid_t owner;
    struct export_node root;
    void *nodes;        /* a tsearch() tree */
    struct buf *answer; /* to the request in hand */
};

static int compare_nodes(const void *a, const void *b)
{
    const struct export_node *left = a, *right = b;
    if (left->inode != right->inode)
        return left->inode < right->inode ? -1 : 1;
    return left->type != right->type ? (int)(left->type - right->type)
                                     : strcmp(left->path, right->path);
}

static struct export_node *node_of(struct exporter *export, uint64_t id)
{
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    return id == FUSE_ROOT_ID ? &export->root : (struct export_node *)(uintptr_t)id;
}

static struct fuse_attr attributes(const struct exporter *export, const struct stat *status)
{
    return (struct fuse_attr){.ino = status->st_ino,
                              .size = status->st_size,
                              .blocks = status->st_blocks,
                              .atime = status->st_atime,
                              .mtime = status->st_mtime,
                              .ctime = status->st_ctime,
                              .mtimensec = status->st_mtim.tv_nsec,
                              .ctimensec = status->st_ctim.tv_nsec,
                              .mode = status->st_mode & ~(S_ISUID | S_ISGID),
                              .nlink = status->st_nlink,
                              .uid = export->owner,
                              .gid = export->owner};
}

static int look_up(struct exporter *export, const struct export_node *parent, const char *name)
{
    AUTO_FREE char *path = mem_printf("%s/%s", parent->path, name);
    struct stat status;
    if (!share_stat(export->share, path, &status))
        return errno;
    struct export_node wanted = {path, status.st_ino, status.st_mode & S_IFMT};
    struct export_node **known = tfind(&wanted, &export->nodes, compare_nodes);
    struct export_node *node = known ? *known : mem_alloc(sizeof *node);
    if (!known) {
        *node = (struct export_node){mem_strdup(path), wanted.inode, wanted.type};
        if (!tsearch(node, &export->nodes, compare_nodes))
            abort();
    }
    node->lookups++;
    return FUSE_ANSWER(export->answer, fuse_entry_out, (uintptr_t)node,
                       .entry_valid = CACHE_SECONDS, .attr_valid = CACHE_SECONDS,
                       .attr = attributes(export, &status));
}

static int forget(struct exporter *export, uint64_t id, uint64_t lookups)
{
    struct export_node *node = node_of(export, id);
    if (id != FUSE_ROOT_ID && !(node->lookups -= lookups)) {
        tdelete(node, &export->nodes, compare_nodes);
        free(node->path);
        free(node);
    }
    return FUSE_NO_ANSWER;
}

static int forget_many(struct exporter *export, const struct fuse_batch_forget_in *batch)
{
    const struct fuse_forget_one *items = (const void *)(batch + 1);
    for (uint32_t i = 0; i < batch->count; i++)
        forget(export, items[i].nodeid, items[i].nlookup);
    return FUSE_NO_ANSWER;
}

static int get_attributes(struct exporter *export, const struct export_node *node,
                          const struct fuse_getattr_in *request)
{
    struct stat status;
    if (request->getattr_flags & FUSE_GETATTR_FH ? fstat((int)request->fh, &status) < 0
                                                 : !share_stat(export->share, node->path, &status))
        return errno;
    if ((status.st_mode & S_IFMT) != node->type)
        return ESTALE;
    return FUSE_ANSWER(export->answer, fuse_attr_out, CACHE_SECONDS,
                       .attr = attributes(export, &status));
}

static int read_link(struct exporter *export, const struct export_node *node)
{
    AUTO_FD int fd = share_open_path(export->share, node->path, O_PATH);
    ssize_t length = readlinkat(fd, "", buf_reserve(export->answer, PATH_MAX), PATH_MAX - 1);
    buf_commit(export->answer, MAX(length, 0));
    return length < 0 ? errno : 0;
}

static int open_node(struct exporter *export, const struct export_node *node)
{
    struct stat status;
    int fd = share_stat(export->share, node->path, &status)
                 ? share_open_path(export->share, node->path, O_RDONLY | O_NONBLOCK)
                 : -1;
    return fd < 0 ? errno
                  : FUSE_ANSWER(export->answer, fuse_open_out, fd,
                                S_ISREG(node->type) ? FOPEN_KEEP_CACHE : 0);
}

static int read_file(struct exporter *export, const struct fuse_read_in *request)
{
    size_t size = MIN(request->size, MAX_READ);
    ssize_t length =
        pread((int)request->fh, buf_reserve(export->answer, size), size, (off_t)request->offset);
    buf_commit(export->answer, MAX(length, 0));
    return length < 0 ? errno : 0;
}

/* False once the answer is full. */
static bool add_entry(struct exporter *export, const struct export_node *folder,
                      const struct dirent64 *entry, size_t room)
{
    AUTO_FREE char *path = mem_printf("%s/%s", folder->path, entry->d_name);
    struct stat status = {.st_mode = S_IFDIR};
    if (!text_equal(entry->d_name, "..") && !share_stat(export->share, path, &status))
        return true;
    struct fuse_dirent head = {entry->d_ino, entry->d_off, strlen(entry->d_name),
                               IFTODT(status.st_mode)};
    size_t size = FUSE_DIRENT_SIZE(&head);
    if (export->answer->length + size > room)
        return false;
    buf_add(export->answer, &head, FUSE_NAME_OFFSET);
    buf_add(export->answer, entry->d_name, head.namelen);
    buf_add(export->answer, (char[8]){0}, size - FUSE_NAME_OFFSET - head.namelen);
    return true;
}

static int read_folder(struct exporter *export, const struct export_node *folder,
                       const struct fuse_read_in *request)
{
    _Alignas(struct dirent64) char entries[8192];
    ssize_t length = lseek((int)request->fh, (off_t)request->offset, SEEK_SET);
    while (length >= 0 && (length = getdents64((int)request->fh, entries, sizeof entries)) > 0) {
        for (ssize_t at = 0; at < length;) {
            const struct dirent64 *entry = (const void *)(entries + at);
            if (!add_entry(export, folder, entry, request->size))
                return 0;
            at += entry->d_reclen;
        }
    }
    return length < 0 ? errno : 0;
}

static int handle(void *user, const struct fuse_in_header *header, struct buf *answer)
{
    struct exporter *export = user;
    export->answer = answer;
    const void *body = header + 1;
    const struct export_node *node = node_of(export, header->nodeid);
    switch (header->opcode) {
    case FUSE_INIT:
        return FUSE_ANSWER(export->answer, fuse_init_out, FUSE_KERNEL_VERSION, FUSE_SPOKEN_MINOR,
                           MAX_READ, FUSE_ASYNC_READ | FUSE_AUTO_INVAL_DATA | FUSE_MAX_PAGES,
                           .max_write = 4096, .max_pages = MAX_READ / getpagesize());
    case FUSE_LOOKUP:
        return look_up(export, node, body);
    case FUSE_FORGET:
        return forget(export, header->nodeid, ((const struct fuse_forget_in *)body)->nlookup);
    case FUSE_BATCH_FORGET:
        return forget_many(export, body);
    case FUSE_GETATTR:
        return get_attributes(export, node, body);
    case FUSE_READLINK:
        return read_link(export, node);
    case FUSE_OPEN:
    case FUSE_OPENDIR:
        return open_node(export, node);
    case FUSE_READ:
        return read_file(export, body);
    case FUSE_READDIR:
        return read_folder(export, node, body);
    case FUSE_RELEASE:
    case FUSE_RELEASEDIR:
        close((int)((const struct fuse_release_in *)body)->fh);
        return 0;
    case FUSE_STATFS:
        return FUSE_ANSWER(export->answer, fuse_statfs_out, {.bsize = 4096, .namelen = NAME_MAX});
    case FUSE_INTERRUPT:
        return FUSE_NO_ANSWER;
    default:
        return ENOSYS;
    }
}

static void run_server(struct share share, uid_t owner, int socket)
{
    enum { ROOT_FD = 3, SOCKET_FD = 4 };
    prctl(PR_SET_NAME, "coppice-export");
    int root = fcntl(share.root, F_DUPFD, SOCKET_FD + 1);
    dup2(socket, SOCKET_FD);
    share.root = dup2(root, ROOT_FD);
    closefrom(SOCKET_FD + 1);
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct exporter export = {
        &share, owner, {share.file ? share.file : ".", .type = share.file ? S_IFREG : S_IFDIR}};
    int device = fuse_receive(SOCKET_FD);
    if (device >= 0)
        fuse_serve(device, handle, &export);
    _exit(0);
}

int export_start(const struct share *share, uid_t owner, struct error *error)
{
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (pid == 0)
        run_server(*share, owner, ends[1]);
    if (pid < 0) {
        error_errno(error, "cannot start serving a host folder");
        file_close(&ends[0]);
    }
    file_close(&ends[1]);
    return ends[0];
}
