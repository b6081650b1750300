#include "guest/program.h"

#include "base/strv.h"

#include <ctype.h>

enum { LONGEST_WORD = 64, LONGEST_LINE = 256 };

#define NODE_VALUED "-r --require --import --loader --experimental-loader --preload -C --conditions"

static const struct interpreter {
    const char *names;
    const char *code;    /* the letters of options after which code follows, not a file's name */
    const char *valued;  /* options whose value is the next argument */
    const char *command; /* what may come before the script */
} interpreters[] = {
    {"node nodejs", "ep", NODE_VALUED, ""}, {"bun", "ep", NODE_VALUED, "run"},
    {"deno", "", "-c --config", "run"},     {"python", "c", "-W -X", ""},
    {"ruby perl", "e", "-I", ""},           {"sh bash dash zsh", "c", "-o -O -eo -euo", ""},
};

/* Whether the first `length` bytes of the text are one of the words. */
static bool is_among(const char *text, size_t length, const char *words)
{
    for (size_t size; *words; words += size + (words[size] == ' '))
        if ((size = strcspn(words, " ")) == length && strncmp(words, text, length) == 0)
            return true;
    return false;
}

static bool is_one_of(const char *text, const char *words)
{
    return is_among(text, strlen(text), words);
}

static bool is_word(const char *text)
{
    size_t length = 0;
    while (isgraph((unsigned char)text[length]))
        length++;
    return length && length <= LONGEST_WORD && !text[length];
}

static const struct interpreter *interpreter_at(const char *path)
{
    const char *name = basename(path);
    EACH (each, interpreters, COUNT(interpreters))
        if (is_among(name, strcspn(name, "0123456789."), each->names))
            return each;
    return NULL;
}

static const char *after(const char *argument)
{
    return argument + strlen(argument) + 1;
}

static const char *find_program(const char *arguments, const char *end)
{
    const struct interpreter *interpreter = interpreter_at(arguments);
    for (const char *at = after(arguments); interpreter && at < end && *at; at = after(at)) {
        if (is_one_of(at, interpreter->valued) && after(at) < end)
            at = after(at);
        else if (*at != '-' && !is_one_of(at, interpreter->command))
            return at;
        else if (is_one_of(at, "--eval --print") ||
                 (*at == '-' && at[1] != '-' && strpbrk(at, interpreter->code)))
            break;
    }
    return arguments;
}

/* Such a part of a name says only which build it is. */
static bool is_build_word(const char *text, size_t length)
{
    return isdigit((unsigned char)text[length > 1 && *text == 'v']) ||
           is_among(text, length,
                    "x86 x64 amd64 aarch64 arm64 unknown linux linuxmusl musl gnu glibc static "
                    "baseline alpha beta rc nightly preview latest exe bin AppImage real wrapped "
                    "unwrapped");
}

/* codex-x86_64-unknown-linux-musl, claude-2.1.3 and Nix's .claude-wrapped. Empty for 2.1.3. */
static char *without_build(const char *name)
{
    name += *name == '.';
    size_t length = strlen(name);
    for (size_t start; length; length = start ? start - 1 : 0) {
        for (start = length; start && !strchr("-_.@", name[start - 1]);)
            start--;
        if (start < length && !is_build_word(name + start, length - start))
            break;
    }
    return mem_strndup(name, length);
}

/* A package is mostly named for its command: claude-code, gemini-cli, opencode-ai. */
static char *command_of_package(const char *path)
{
    if (*path == '@' && strchr(path, '/'))
        path = strchr(path, '/') + 1;
    AUTO_FREE char *package = mem_strndup(path, strcspn(path, "/@"));
    char *name = without_build(package), *rest = strchr(name, '-');
    while (rest && !is_one_of(rest, "-code -cli -ai -agent -coding-agent"))
        rest = strchr(rest + 1, '-');
    if (rest)
        *rest = '\0';
    return name;
}

static char *plain_name(const char *path)
{
    const char *name = basename(path), *package = NULL;
    for (const char *at = path; (at = strstr(at, "node_modules/"));)
        package = at += strlen("node_modules/");
    if (strncmp(path, "npm:", strlen("npm:")) == 0)
        return command_of_package(path + strlen("npm:"));
    if (package && is_among(name, strcspn(name, "."), "cli index main npm-loader"))
        return command_of_package(package);
    /* One that is named only by its version lies in a folder that is named for it. */
    AUTO_STRV struct strv parts = strv_pieces(path, "/");
    for (size_t i = parts.count; i-- > 0;) {
        char *plain = without_build(parts.items[i]);
        if (*plain && (i + 1 == parts.count || !is_one_of(plain, "versions releases")))
            return plain;
        free(plain);
    }
    return mem_strdup("");
}

static void add_line(const char *name, const char *rest, const char *end, struct buf *out)
{
    size_t start = out->length;
    buf_add_text(out, is_word(name) ? name : "?");
    for (const char *at = rest; at < end && strcmp(at, "--") != 0; at = after(at))
        if (is_word(at) && out->length - start < LONGEST_LINE)
            buf_printf(out, " %s", at);
    buf_add_char(out, '\n');
}

void program_add_lines(const char *arguments, size_t length, const char *executable,
                       struct buf *out)
{
    /* A program that has set its title to "NAME -FLAG..." has all of that as its one argument. */
    size_t size = strlen(arguments), word = strcspn(arguments, " /");
    AUTO_FREE char *title = strncmp(arguments + word, " -", 2) == 0 ? mem_strdup(arguments) : NULL;
    for (size_t i = 0; title && i < size; i++)
        title[i] = title[i] == ' ' ? '\0' : title[i];
    arguments = title ? title : arguments;
    const char *end = arguments + (title ? size : length), *program = find_program(arguments, end);
    const char *name = basename(program);
    add_line(name, after(program), end, out);
    if (*name == '-' || interpreter_at(program)) /* a login shell, or one with no script */
        return;
    bool is_native = program == arguments && executable && !interpreter_at(executable);
    EACH_OF (path, program, is_native ? executable : NULL) {
        AUTO_FREE char *plain = plain_name(*path);
        if (is_word(plain) && strcmp(plain, name) != 0) {
            add_line(plain, after(program), end, out);
            break;
        }
    }
}
