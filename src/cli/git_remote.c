/*
 * git-remote-coppice and git-remote-isx. The user's git never talks to a guest to fetch: it gets
 * the host's checked copy, which holds no tags. A push does go to the guest, whose answers are all
 * text, and are kept to text on their way back.
 */
#include "base/file.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/session.h"
#include "lifecycle/messages.h"
#include "review/remote.h"

#include <unistd.h>

/* A byte at a time, as what follows the line is for the program that takes over. */
static bool read_command(struct buf *line)
{
    buf_truncate(line, 0);
    for (char byte; read(STDIN_FILENO, &byte, 1) == 1; buf_add_char(line, byte))
        if (byte == '\n')
            return line->length;
    return false;
}

static int serve_fetch(struct cli *cli, const char *branch, const char *path)
{
    json_auto_t *result = cli_call(cli, "review.serve", PACK(fetch_request, branch, path));
    PARSED(served_repo, served, result);
    if (!served.store)
        return 1;
    EACH_OF (name, "GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY",
             "GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_PROTOCOL")
        unsetenv(*name);
    setenv("GIT_NAMESPACE", text_or(served.namespace, ""), 1);
    file_write_fd(STDOUT_FILENO, "\n", 1);
    execlp("git", "git", "upload-pack", served.store, NULL);
    return !error_errno(&cli->error, "cannot run git");
}

/* Lengths must stay as they are, for the framing. Bytes 0 to 3 are the protocol's own. */
static void keep_to_text(char *bytes, size_t length, void *user)
{
    unsigned char *previous = user;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = bytes[i];
        bool control = (byte > 3 && byte < ' ' && !strchr("\t\n\r", byte)) || byte == 0x7f;
        if (control || (byte >= 0x80 && byte < 0xa0 && (*previous == 0xc2 || *previous < 0x80)))
            bytes[i] = '?';
        *previous = bytes[i];
    }
}

static int serve_push(struct cli *cli, const char *branch, const char *path)
{
    json_auto_t *ready = cli_call(cli, "branch.wait", PACK(wait_request, branch));
    if (!ready)
        return 1;
    file_write_fd(STDOUT_FILENO, "\n", 1);
    return session_run(cli, &(struct session){branch, LIST("git", "receive-pack", path),
                                              .filter = keep_to_text, .user = &(unsigned char){0}});
}

int git_remote_main(struct cli *cli, int argc, char **argv)
{
    AUTO_FREE char *branch = NULL;
    AUTO_FREE char *path = NULL;
    if (argc < 1) {
        error_set(&cli->error, NULL, "git runs this program for coppice:// and isx:// URLs");
        return EXIT_USAGE;
    }
    if (!remote_parse_url(argv[argc - 1], &branch, &path, &cli->error))
        return 1;
    AUTO_BUF struct buf line = {0};
    while (read_command(&line)) {
        if (text_equal(line.data, "connect git-upload-pack"))
            return serve_fetch(cli, branch, path);
        if (text_equal(line.data, "connect git-receive-pack"))
            return serve_push(cli, branch, path);
        if (!text_equal(line.data, "capabilities"))
            return !error_set(&cli->error, NULL, "a branch does not offer git's \"%s\"", line.data);
        file_write_fd(STDOUT_FILENO, "connect\n\n", 9);
    }
    return 0;
}
