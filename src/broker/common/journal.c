#include "broker/common/journal.h"

#include "base/codec.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/common/messages.h"
#include "broker/common/protocol.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT = 1, LONGEST_TEXT = 200 };

static char *journal_path(const struct paths *paths, const char *id, bool older)
{
    return mem_printf("%s/network/%s.log%s", paths->state, id, older ? ".1" : "");
}

int journal_open(const struct paths *paths, const char *id)
{
    AUTO_FREE char *folder = mem_printf("%s/network", paths->state);
    AUTO_FREE char *path = journal_path(paths, id, false);
    AUTO_FREE char *older = journal_path(paths, id, true);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > JOURNAL_LIMIT)
        rename(path, older);
    file_make_dirs(folder, 0700, NULL);
    return open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

bool journal_is_full(int fd)
{
    return lseek(fd, 0, SEEK_END) > JOURNAL_LIMIT;
}

void journal_add(int fd, const struct journal_entry *entry)
{
    AUTO_FREE char *host = text_safe_start(entry->host, "", LONGEST_TEXT);
    AUTO_FREE char *target = text_safe_start(entry->target, "?", LONGEST_TEXT);
    AUTO_FREE char *note = text_safe_start(entry->note, "", LONGEST_TEXT);
    json_auto_t *record = log_entry_write_all(&(struct log_entry){
        FORMAT, text_format_time(time(NULL)).text, entry->verdict, host, entry->port, entry->method,
        target, entry->status, entry->sent, entry->received, note});
    AUTO_BUF struct buf line = {0};
    record_dump(record, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    file_write_fd(fd, line.data, line.length);
}

static bool matches(const json_t *json, const char *search)
{
    PARSED(log_entry, entry, json);
    AUTO_FREE char *text = mem_printf(
        "%s %s:%d %s %s %d %s", text_or(entry.verdict, ""), text_or(entry.host, ""), entry.port,
        text_or(entry.method, ""), text_or(entry.path, ""), entry.status, text_or(entry.note, ""));
    return strcasestr(text, search);
}

/* Appends the whole lines that are new since `from`, and moves `to` past them. */
static void read_file(const char *path, const struct journal_query *from, struct journal_query *to,
                      struct buf *text)
{
    AUTO_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return;
    bool resumes = (int64_t)status.st_ino == from->inode && from->offset <= status.st_size;
    if (resumes)
        buf_truncate(text, 0);
    size_t start = text->length;
    to->inode = status.st_ino;
    to->offset = lseek(fd, resumes ? from->offset : 0, SEEK_SET);
    file_read_fd(fd, 4 * (size_t)JOURNAL_LIMIT, text);
    const char *last = memrchr(buf_text(text) + start, '\n', text->length - start);
    buf_truncate(text, last ? (size_t)(last + 1 - text->data) : start);
    to->offset += text->length - start;
}

json_t *journal_read(const struct paths *paths, const char *id, struct journal_query *query)
{
    AUTO_FREE char *path = journal_path(paths, id, false);
    AUTO_FREE char *older = journal_path(paths, id, true);
    AUTO_BUF struct buf text = {0};
    const struct journal_query from = *query;
    struct stat status;
    if (stat(path, &status) < 0 || (int64_t)status.st_ino != from.inode)
        read_file(older, &from, query, &text);
    read_file(path, &from, query, &text);
    /* A plain word is not escaped in JSON, so most lines can be skipped without parsing. */
    bool is_word = query->search && !strpbrk(query->search, " :\"\\");
    json_t *entries = json_array();
    for (size_t end = text.length; end && json_array_size(entries) < query->limit;) {
        const char *before = memrchr(text.data, '\n', end - 1);
        size_t start = before ? before + 1 - text.data : 0;
        text.data[end - 1] = '\0';
        bool may_match = !is_word || strcasestr(text.data + start, query->search);
        json_auto_t *entry = may_match ? json_loads(text.data + start, 0, NULL) : NULL;
        if (record_int(entry, "version") == FORMAT &&
            (!query->search || matches(entry, query->search))) {
            json_object_del(entry, "version");
            broker_make_safe(entry, TEXT_ONE_LINE);
            json_array_insert(entries, 0, entry);
        }
        end = start;
    }
    return entries;
}

void journal_remove(const struct paths *paths, const char *id)
{
    for (int older = 0; older < 2; older++) {
        AUTO_FREE char *path = journal_path(paths, id, older);
        unlink(path);
    }
}
