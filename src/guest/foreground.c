#include "guest/foreground.h"

#include "base/file.h"

#include <ctype.h>
#include <fcntl.h>
#include <unistd.h>

enum { MOST_PROCESSES = 8, LONGEST_WORD = 64, LONGEST_LINE = 256, READ_LIMIT = 4096 };

static bool is_word(const char *text)
{
    size_t length = 0;
    while (isgraph((unsigned char)text[length]))
        length++;
    return length && length <= LONGEST_WORD && !text[length];
}

static bool is_interpreter(const char *name)
{
    AUTO_FREE char *stem = mem_strndup(name, strcspn(name, "0123456789"));
    struct strv names =
        strv_borrow(LIST("node", "nodejs", "bun", "python", "ruby", "perl", "sh", "bash", "dash"));
    return strv_contains(&names, stem);
}

static const char *after(const char *argument)
{
    return argument + strlen(argument) + 1;
}

static const char *find_program(const char *arguments, const char *end)
{
    if (!is_interpreter(basename(arguments)))
        return arguments;
    for (const char *at = after(arguments); at < end; at = after(at)) {
        if (*at != '-')
            return *at ? at : arguments;
        if (at[1] && at[1] != '-' && strchr("ce", at[strlen(at) - 1]))
            break; /* code follows, not a file's name */
    }
    return arguments;
}

void foreground_add_line(const char *arguments, size_t length, struct buf *out)
{
    const char *end = arguments + length, *program = find_program(arguments, end);
    size_t start = out->length;
    buf_add_text(out, is_word(basename(program)) ? basename(program) : "?");
    for (const char *at = after(program); at < end && strcmp(at, "--") != 0; at = after(at))
        if (is_word(at) && out->length - start < LONGEST_LINE)
            buf_printf(out, " %s", at);
    buf_add_char(out, '\n');
}

/* Only the start: a command line can be megabytes long. Returns its length. */
static size_t read_start(const char *path, char text[READ_LIMIT])
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = fd < 0 ? 0 : read(fd, text, READ_LIMIT - 1);
    text[MAX(got, 0)] = '\0';
    return MAX(got, 0);
}

void foreground_describe(pid_t pid, struct buf *out)
{
    pid_t found[MOST_PROCESSES] = {pid};
    for (size_t i = 0, count = 1; i < count; i++) {
        AUTO_FREE char *command = mem_printf("/proc/%d/cmdline", found[i]);
        AUTO_FREE char *children = mem_printf("/proc/%d/task/%d/children", found[i], found[i]);
        char text[READ_LIMIT], *next = text;
        size_t length = read_start(command, text);
        if (length)
            foreground_add_line(text, length, out);
        read_start(children, text);
        /* Those in other groups are a shell's background jobs. */
        for (pid_t child; count < MOST_PROCESSES && (child = (pid_t)strtol(next, &next, 10)) > 0;)
            if (getpgid(child) == getpgid(pid))
                found[count++] = child;
    }
}
