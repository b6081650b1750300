#include "guest/modules.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { TABLE_LIMIT = 64 << 20, KERNEL_DECOMPRESSES = 4 };

static char plain(char letter)
{
    return letter == '-' ? '_' : letter;
}

/* Whether the `length` bytes at `path` name that module's file: "kernel/a/b-c.ko.xz" is b_c. */
static bool is_module(const char *path, size_t length, const char *name)
{
    const char *slash = memrchr(path, '/', length), *end = path + length;
    const char *file = slash ? slash + 1 : path;
    for (; *name && file < end && plain(*file) == plain(*name); name++)
        file++;
    return !*name && end - file >= 3 && memcmp(file, ".ko", 3) == 0;
}

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static const char *find_line(const char *table, const char *name)
{
    for (const char *line = table; *line; line = next_line(line))
        if (is_module(line, strcspn(line, ":\n"), name))
            return line;
    return NULL;
}

/* A line names a file and then all that it needs, the most basic last. */
static bool add_module(const char *dependencies, const char *name, struct strv *files)
{
    const char *found = find_line(dependencies, name);
    AUTO_FREE char *line = found ? mem_strndup(found, strcspn(found, "\n")) : NULL;
    AUTO_STRV struct strv words = strv_pieces(line ? line : "", ": ");
    for (size_t i = words.count; i-- > 0;)
        if (!strv_contains(files, words.items[i]))
            strv_add(files, words.items[i]);
    return found;
}

bool modules_resolve(const char *dependencies, const char *aliases, const char *name,
                     struct strv *files)
{
    static const char keyword[] = "alias ";
    if (add_module(dependencies, name, files))
        return true;
    bool found = false;
    for (const char *line = aliases; *line; line = next_line(line)) {
        if (strncmp(line, keyword, strlen(keyword)) != 0)
            continue;
        const char *rest = line + strlen(keyword);
        if (*rest != *name && !strchr("*?[", *rest)) /* skips most lines cheaply */
            continue;
        AUTO_FREE char *pattern = mem_strndup(rest, strcspn(rest, "\n"));
        char *module = strchr(pattern, ' ');
        if (!module)
            continue;
        *module++ = '\0';
        if (fnmatch(pattern, name, 0) == 0)
            found |= add_module(dependencies, module, files);
    }
    return found;
}

static const char *read_table(const char *folder, const char *kind, struct buf *text)
{
    AUTO_FREE char *path = mem_printf("%s/modules.%s", folder, kind);
    file_read(path, TABLE_LIMIT, text, NULL);
    return buf_text(text);
}

bool modules_find(const char *folder, const char *name, struct strv *files)
{
    AUTO_BUF struct buf dependencies = {0};
    AUTO_BUF struct buf aliases = {0};
    AUTO_BUF struct buf built_in = {0};
    return modules_resolve(read_table(folder, "dep", &dependencies), "", name, files) ||
           modules_resolve(buf_text(&dependencies), read_table(folder, "alias", &aliases), name,
                           files) ||
           find_line(read_table(folder, "builtin", &built_in), name);
}

bool modules_insert(const char *path)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    int flags = strstr(basename(path), ".ko.") ? KERNEL_DECOMPRESSES : 0;
    return fd >= 0 && (syscall(SYS_finit_module, fd, "", flags) == 0 || errno == EEXIST);
}

/* Saves time: the kernel reads the whole file before it says that the module is loaded. */
static bool is_loaded(const char *file)
{
    const char *name = basename(file);
    AUTO_FREE char *path = mem_printf("/sys/module/%.*s/initstate", (int)strcspn(name, "."), name);
    for (char *letter = path; *letter; letter++)
        *letter = plain(*letter);
    AUTO_BUF struct buf state = {0};
    return file_read(path, 64, &state, NULL) && strcmp(buf_text(&state), "live\n") == 0;
}

bool modules_load(const char *folder, const char *const *names)
{
    AUTO_STRV struct strv files = {0};
    bool ok = true;
    for (; *names; names++)
        ok &= modules_find(folder, *names, &files);
    EACH (file, files.items, files.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *file);
        ok &= is_loaded(path) || modules_insert(path);
    }
    return ok;
}
