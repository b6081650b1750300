#include "engine/local/container/view.h"

#include "base/file.h"
#include "base/record.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/cores.h"
#include "engine/local/common/fuse.h"
#include "engine/local/common/rootfs.h"
#include "engine/local/container/figures.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <unistd.h>

#define PLACE STAGE "/view"

enum view_file { VIEW_MEMINFO, VIEW_CPUINFO, VIEW_STAT, VIEW_ONLINE, VIEW_FILES };
static const char *const paths[VIEW_FILES] = {"/proc/meminfo", "/proc/cpuinfo", "/proc/stat",
                                              "/sys/devices/system/cpu/online"};

enum { FIRST_NODE = FUSE_ROOT_ID + 1, KEPT_SECONDS = 86400, SNAPSHOTS = 32, MOST_BYTES = 16 << 20 };

struct viewer {
    const struct cgroups *cgroups;
    int64_t memory;
    pid_t monitor; /* its cores are the machine's */
    /* What the latest opens have read, so that a file is consistent when it is read in pieces. */
    struct {
        uint64_t handle;
        struct buf text;
    } snapshots[SNAPSHOTS];
    uint64_t opens;
};

static void describe(const struct viewer *viewer, enum view_file file, struct buf *out)
{
    AUTO_BUF struct buf host = {0};
    file_read(paths[file], MOST_BYTES, &host, NULL);
    cpu_set_t cores = {0};
    sched_getaffinity(viewer->monitor, sizeof cores, &cores);
    if (file == VIEW_MEMINFO) {
        AUTO_BUF struct buf stat = {0};
        int64_t used = cgroups_read_memory(viewer->cgroups, &stat);
        figures_meminfo(buf_text(&host),
                        &(struct memory_figures){viewer->memory, used, buf_text(&stat)}, out);
    } else if (file == VIEW_CPUINFO) {
        figures_cpuinfo(buf_text(&host), &cores, out);
    } else if (file == VIEW_STAT) {
        figures_stat(buf_text(&host), &cores, out);
    } else {
        AUTO_FREE char *list = cores_format(&cores);
        buf_printf(out, "%s\n", list);
    }
}

/* Like sysfs, it gives each file the size of a page. */
static struct fuse_attr attributes(uint64_t node)
{
    return (struct fuse_attr){.ino = node,
                              .size = getpagesize(),
                              .mode = node == FUSE_ROOT_ID ? S_IFDIR | 0555 : S_IFREG | 0444,
                              .nlink = 1};
}

static int look_up(const char *name, struct buf *answer)
{
    for (uint64_t file = 0; file < VIEW_FILES; file++)
        if (text_equal(name, basename(paths[file])))
            return FUSE_ANSWER(answer, fuse_entry_out, FIRST_NODE + file,
                               .entry_valid = KEPT_SECONDS, .attr_valid = KEPT_SECONDS,
                               .attr = attributes(FIRST_NODE + file));
    return ENOENT;
}

static int read_file(struct viewer *viewer, enum view_file file, const struct fuse_read_in *request,
                     struct buf *answer)
{
    __auto_type snapshot = &viewer->snapshots[request->fh % SNAPSHOTS];
    struct buf *text = &snapshot->text;
    if (!request->offset || snapshot->handle != request->fh) {
        snapshot->handle = request->fh;
        buf_truncate(text, 0);
        describe(viewer, file, text);
    }
    if (request->offset < text->length)
        buf_add(answer, text->data + request->offset,
                MIN(request->size, text->length - request->offset));
    return 0;
}

static int handle(void *user, const struct fuse_in_header *header, struct buf *answer)
{
    struct viewer *viewer = user;
    const void *body = header + 1;
    switch (header->opcode) {
    case FUSE_INIT:
        return FUSE_ANSWER(answer, fuse_init_out, FUSE_KERNEL_VERSION, FUSE_SPOKEN_MINOR,
                           .max_write = 4096);
    case FUSE_LOOKUP:
        return look_up(body, answer);
    case FUSE_GETATTR:
        return FUSE_ANSWER(answer, fuse_attr_out, KEPT_SECONDS, .attr = attributes(header->nodeid));
    case FUSE_OPEN:
        return FUSE_ANSWER(answer, fuse_open_out, ++viewer->opens, FOPEN_DIRECT_IO);
    case FUSE_READ:
        return read_file(viewer, header->nodeid - FIRST_NODE, body, answer);
    case FUSE_RELEASE:
        return 0;
    case FUSE_STATFS:
        return FUSE_ANSWER(answer, fuse_statfs_out, {.bsize = 4096, .namelen = NAME_MAX});
    case FUSE_FORGET:
    case FUSE_BATCH_FORGET:
    case FUSE_INTERRUPT:
        return FUSE_NO_ANSWER;
    default:
        return ENOSYS;
    }
}

/* In place, because each is mounted by itself. */
static void write_files(const struct viewer *viewer, int folder)
{
    for (enum view_file file = 0; file < VIEW_FILES; file++) {
        AUTO_BUF struct buf text = {0};
        describe(viewer, file, &text);
        AUTO_FD int fd = openat(folder, basename(paths[file]), O_WRONLY | O_CREAT, 0644);
        if (!file_write_fd(fd, text.data, text.length) || ftruncate(fd, (off_t)text.length) < 0)
            return;
    }
}

static void run_server(struct viewer *viewer, int socket)
{
    enum { SOCKET_FD = 3 };
    prctl(PR_SET_NAME, "coppice-view");
    dup2(socket, SOCKET_FD);
    closefrom(SOCKET_FD + 1);
    int fd = fuse_receive(SOCKET_FD);
    struct stat status;
    if (fstat(fd, &status) < 0)
        _exit(0);
    if (!S_ISDIR(status.st_mode))
        fuse_serve(fd, handle, viewer);
    for (; S_ISDIR(status.st_mode) && getppid() == viewer->monitor; sleep(1)) {
        write_files(viewer, fd);
        shutdown(SOCKET_FD, SHUT_WR); /* the monitor waits for the first ones */
    }
    _exit(0);
}

bool view_start(struct view *view, const json_t *request, const struct cgroups *cgroups,
                struct error *error)
{
    struct viewer viewer = {cgroups, record_int(request, "memory"), getpid()};
    *view = (struct view){-1, viewer.memory, record_text(request, "cores")};
    if (json_object_get(request, "vm") || !(view->memory || view->cpus))
        return true;
    int ends[2] = {-1, -1};
    pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (pid == 0)
        run_server(&viewer, ends[1]);
    if (pid < 0)
        error_errno(error, "cannot start showing the branch its limits");
    file_close(&ends[1]);
    view->server = ends[0];
    return pid > 0;
}

static bool ask_for_files(int server)
{
    AUTO_FD int folder = open(PLACE, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder >= 0 && sock_send(server, "", 1, folder) == 1 && read(server, &(char){0}, 1) == 0;
}

bool view_attach(struct view *view, struct buf *settings, struct error *error)
{
    AUTO_FD int server = file_take(&view->server);
    if (server < 0)
        return true;
    if (mkdir(PLACE, 0755) < 0 || !(fuse_mount(PLACE, S_IFDIR, server) || ask_for_files(server)))
        return error_errno(error, "cannot show the branch its limits");
    for (enum view_file file = 0; file < VIEW_FILES; file++)
        if (file == VIEW_MEMINFO ? view->memory : view->cpus)
            buf_printf(settings, "lxc.mount.entry = " PLACE "/%s %s none bind,optional 0 0\n",
                       basename(paths[file]), paths[file] + 1);
    return true;
}
