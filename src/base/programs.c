#include "base/programs.h"

#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

char *programs_find(const struct paths *paths, const char *name, struct error *error)
{
    AUTO_FREE char *beside = mem_strndup(paths->self, strrchr(paths->self, '/') - paths->self);
    AUTO_FREE char *relative = mem_printf("%s/../libexec/coppice", beside);
    EACH_OF (folder, beside, relative, LIBEXEC) {
        AUTO_FREE char *path = mem_printf("%s/%s", *folder, name);
        if (file_exists(path))
            return realpath(path, NULL);
    }
    error_set(error, "Install Coppice again, or copy its programs together.",
              "%s is neither beside %s nor in " LIBEXEC, name, paths->self);
    return NULL;
}

static char *pin(const struct paths *paths, const char *name, struct error *error)
{
    enum { ABOVE_INHERITED = 10 }; /* a child's first descriptors are replaced before its exec */
    AUTO_FREE char *path = programs_find(paths, name, error);
    AUTO_FD int opened = path ? open(path, O_PATH | O_CLOEXEC) : -1;
    int fd = fcntl(opened, F_DUPFD_CLOEXEC, ABOVE_INHERITED);
    if (path && fd < 0)
        error_errno(error, "cannot open %s", path);
    return fd < 0 ? NULL : mem_printf("/proc/self/fd/%d", fd);
}

bool programs_pin(struct paths *paths, struct error *error)
{
    return (paths->engine = pin(paths, "coppice-engine", error)) &&
           (paths->pane = pin(paths, "coppice-pane", error));
}

const char *programs_begin(int argc, char **argv)
{
    /* A closed stdin, stdout or stderr must not be taken by a socket. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            _exit(1);
    const char *role = argc > 1 ? argv[1] : "";
    AUTO_FREE char *name = text_starts(role, "__") ? mem_printf("coppice-%s", role + 2) : NULL;
    if (name)
        prctl(PR_SET_NAME, name);
    return role;
}
