#include "personal/locales.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "link/personal_categories.h"
#include "link/personal_order.h"
#include "link/protocol.h"

#include <ctype.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_BYTES = 32 << 20, MOST_NAMES = 100000, LONGEST_NAME = 100 };
#define ARCHIVE_MAGIC 0xde020109

/* The layout of the C library's locale-archive. */
struct archive_head {
    uint32_t magic, serial, names_at, names_used, names_size;
};
struct archive_name {
    uint32_t hash, text_at, record_at;
};
struct archive_record {
    uint32_t references;
    struct {
        uint32_t at, length;
    } parts[COUNT(locale_categories)];
};

static bool read_at(int fd, void *into, size_t length, off_t at)
{
    return pread(fd, into, length, at) == (ssize_t)length;
}

static bool find_record(int fd, const char *name, struct archive_record *record)
{
    struct archive_head head;
    if (!read_at(fd, &head, sizeof head, 0) || head.magic != ARCHIVE_MAGIC ||
        head.names_size > MOST_NAMES)
        return false;
    AUTO_FREE struct archive_name *names = mem_resize(NULL, head.names_size + 1, sizeof *names);
    if (!read_at(fd, names, head.names_size * sizeof *names, head.names_at))
        return false;
    char text[LONGEST_NAME + 1];
    size_t size = strlen(name) + 1;
    EACH (entry, names, head.names_size)
        if (entry->record_at && read_at(fd, text, size, entry->text_at) &&
            memcmp(text, name, size) == 0)
            return read_at(fd, record, sizeof *record, entry->record_at);
    return false;
}

/* "en_US.UTF-8" is stored as "en_US.utf8". */
static char *stored_name(const char *name)
{
    struct buf stored = {0};
    bool in_codeset = false;
    for (const char *c = name; *c; c++) {
        in_codeset &= *c != '@';
        if (!in_codeset || isalnum((unsigned char)*c))
            buf_add_char(&stored, in_codeset ? (char)tolower((unsigned char)*c) : *c);
        in_codeset |= *c == '.';
    }
    return buf_take(&stored);
}

static bool order_part(const char *stored, const char *part, const char *file, size_t at,
                       size_t length, struct buf *orders)
{
    AUTO_FREE char *name = mem_printf("%s/%s", stored, part);
    AUTO_FREE char *real = realpath(file, NULL);
    AUTO_FREE char *place = mem_printf("%zu %zu %s", at, length, text_or(real, file));
    if (length <= MOST_BYTES)
        order_add(orders, "locale-at", name, place, strlen(place));
    return length <= MOST_BYTES;
}

static bool order_from_folders(const json_t *env, const char *name, const char *stored,
                               const char *part, struct buf *orders)
{
    AUTO_STRV struct strv folders = strv_pieces(record_text_or(env, "LOCPATH", ""), ":");
    strv_add(&folders, LOCALES);
    EACH (folder, folders.items, folders.count) {
        EACH_OF (spelling, stored, name) {
            AUTO_FREE char *path = mem_printf("%s/%s/%s", *folder, *spelling, part);
            AUTO_FREE char *inner = mem_printf("%s/SYS_%s", path, part);
            const char *file = file_exists(inner) ? inner : path;
            struct stat status;
            if (stat(file, &status) == 0 && S_ISREG(status.st_mode))
                return order_part(stored, part, file, 0, status.st_size, orders);
        }
    }
    return false;
}

/* Of one category, or with LC_ALL of each. */
static bool order_files(const json_t *env, const char *name, size_t category, struct buf *orders)
{
    AUTO_FREE char *stored = stored_name(name);
    const char *path = record_text_or(env, "LOCALE_ARCHIVE", LOCALES "/locale-archive");
    AUTO_FD int archive = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct archive_record record;
    bool archived = find_record(archive, stored, &record);
    for (size_t i = 0; i < COUNT(locale_categories); i++) {
        const char *part = locale_categories[i];
        if (!part || (category != LC_ALL && category != i))
            continue;
        if (archived ? !order_part(stored, part, path, record.parts[i].at, record.parts[i].length,
                                   orders)
                     : !order_from_folders(env, name, stored, part, orders))
            return false;
    }
    return true;
}

static bool is_built_in(const char *name)
{
    return text_equal(name, "C") || text_equal(name, "POSIX") || text_starts(name, "C.");
}

static bool order_variable(const json_t *env, const char *variable, const char *name,
                           size_t category, struct buf *orders)
{
    if (strchr(name, '/') || *name == '.' || strlen(name) > LONGEST_NAME)
        return false;
    bool found = is_built_in(name) || order_files(env, name, category, orders);
    order_add(orders, "variable", variable, name, strlen(name));
    return found;
}

bool locales_order(const json_t *env, struct buf *orders)
{
    const char *all = record_text(env, "LC_ALL");
    const char *usual = text_or(all, record_text_or(env, "LANG", "C"));
    bool found = is_built_in(usual) || order_variable(env, "LANG", usual, LC_ALL, orders);
    for (size_t i = 0; !all && i < COUNT(locale_categories); i++) {
        const char *name = locale_categories[i] ? record_text(env, locale_categories[i]) : NULL;
        if (name && !text_equal(name, usual) && !(is_built_in(name) && is_built_in(usual)))
            order_variable(env, locale_categories[i], name, i, orders);
    }
    const char *languages = record_text(env, "LANGUAGE");
    if (languages && !is_built_in(usual))
        order_add(orders, "variable", "LANGUAGE", languages, strlen(languages));
    return found;
}

void locales_deliver(const struct buf *planned, bool mounted, struct buf *orders)
{
    struct order order;
    for (size_t at = 0; order_next(planned, &at, &order);) {
        AUTO_BUF struct buf data = {0};
        if (!text_equal(order.verb, "locale-at") ||
            (mounted && strstr(order.data, " " LOCALES "/")))
            order_add(orders, order.verb, order.name, order.data, order.length);
        else if (order_read_place(order.data, "", "", &data))
            order_add(orders, "locale", order.name, data.data, data.length);
    }
}
