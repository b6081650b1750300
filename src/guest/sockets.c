#include "guest/sockets.h"

#include "base/file.h"
#include "guest/dns.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <unistd.h>

/* Of a row of /proc/net/tcp, split at colons too. */
enum { FIELD_ADDRESS = 1, FIELD_PORT = 2, FIELD_STATE = 5, FIELD_INODE = 13 };
enum { WORD_DIGITS = 8 };

/* The kernel prints an address as 32-bit words in its own byte order. */
static bool read_row(const char *row, int family, struct listening *socket)
{
    AUTO_STRV struct strv fields = strv_pieces(row, " :\n");
    if (fields.count <= FIELD_INODE || strtol(fields.items[FIELD_STATE], NULL, 16) != TCP_LISTEN)
        return false;
    const char *digits = fields.items[FIELD_ADDRESS];
    uint32_t words[4] = {0};
    for (size_t i = 0; i < MIN(COUNT(words), strlen(digits) / WORD_DIGITS); i++) {
        AUTO_FREE char *word = mem_strndup(digits + i * WORD_DIGITS, WORD_DIGITS);
        words[i] = strtoul(word, NULL, 16);
    }
    *socket = (struct listening){(int)strtol(fields.items[FIELD_PORT], NULL, 16),
                                 .inode = strtoul(fields.items[FIELD_INODE], NULL, 10)};
    inet_ntop(family, words, socket->address, sizeof socket->address);
    return strcmp(socket->address, DNS_SERVER_TEXT) != 0;
}

struct listening *sockets_find(size_t *count)
{
    struct listening *sockets = NULL, socket;
    *count = 0;
    for (int six = 0; six < 2; six++) {
        FILE *table = fopen(six ? "/proc/net/tcp6" : "/proc/net/tcp", "re");
        AUTO_FREE char *row = NULL;
        for (size_t size = 0; table && getline(&row, &size, table) > 0;)
            if (read_row(row, six ? AF_INET6 : AF_INET, &socket))
                ARRAY_PUSH(sockets, *count) = socket;
        if (table)
            fclose(table);
    }
    return sockets;
}

static void name_after(const char *pid, struct listening *socket)
{
    AUTO_FREE char *path = mem_printf("/proc/%s/comm", pid);
    AUTO_BUF struct buf name = {0};
    file_read(path, 256, &name, NULL);
    snprintf(socket->program, sizeof socket->program, "%.*s", (int)strcspn(buf_text(&name), "\n"),
             buf_text(&name));
}

static void search_process(const char *pid, struct listening *sockets, size_t count)
{
    static const char prefix[] = "socket:[";
    AUTO_FREE char *folder = mem_printf("/proc/%s/fd", pid);
    AUTO_STRV struct strv fds = file_names(folder);
    EACH (fd, fds.items, fds.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *fd);
        char target[32] = "";
        if (readlink(path, target, sizeof target - 1) < 0 ||
            strncmp(target, prefix, strlen(prefix)) != 0)
            continue;
        unsigned long inode = strtoul(target + strlen(prefix), NULL, 10);
        EACH (socket, sockets, count)
            if (socket->inode == inode)
                name_after(pid, socket);
    }
}

void sockets_name_programs(struct listening *sockets, size_t count)
{
    AUTO_STRV struct strv names = file_names("/proc");
    for (size_t i = 0; count && i < names.count; i++)
        if (strtol(names.items[i], NULL, 10) > 0)
            search_process(names.items[i], sockets, count);
}
