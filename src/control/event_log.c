#include "control/event_log.h"

#include "base/file.h"
#include "base/record.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { OLDER, NEWER, READ_SIZE = 64 << 10 };

static char *log_path(const struct paths *paths, int which)
{
    return mem_printf("%s/events.log%s", paths->state, which == OLDER ? ".1" : "");
}

void event_log_append(const struct paths *paths, json_t *event)
{
    AUTO_FREE char *path = log_path(paths, NEWER), *older = log_path(paths, OLDER);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > EVENT_LOG_LIMIT)
        rename(path, older);
    AUTO_FD int fd = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    AUTO_BUF struct buf line = {0};
    char last;
    if (pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n')
        buf_add_char(&line, '\n');
    record_dump(event, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    file_write_fd(fd, line.data, line.length);
    json_decref(event);
}

void event_log_search(const struct paths *paths, const char *word,
                      bool (*visit)(void *user, const json_t *event), void *user)
{
    for (int which = NEWER; which >= OLDER; which--) {
        AUTO_FREE char *path = log_path(paths, which);
        AUTO_BUF struct buf text = {0};
        file_read(path, 2 * (size_t)EVENT_LOG_LIMIT, &text, NULL);
        for (size_t end = text.length; end;) {
            const char *before = memrchr(text.data, '\n', end - 1);
            const char *line = before ? before + 1 : text.data;
            size_t length = text.data + end - line;
            json_auto_t *event =
                memmem(line, length, word, strlen(word)) ? json_loadb(line, length, 0, NULL) : NULL;
            if (event && !visit(user, event))
                return;
            end -= length;
        }
    }
}

static bool take_seq(void *seq, const json_t *event)
{
    *(int64_t *)seq = record_int(event, "seq");
    return false;
}

int64_t event_log_last(const struct paths *paths)
{
    int64_t seq = 0;
    event_log_search(paths, "seq", take_seq, &seq);
    return seq;
}

/* The newer first: if the two change places meanwhile, one is read twice, and none is missed. */
static void open_files(struct event_reader *reader)
{
    event_reader_free(reader);
    for (int which = NEWER; which >= OLDER; which--) {
        AUTO_FREE char *path = log_path(reader->paths, which);
        reader->fds[which] = open(path, O_RDONLY | O_CLOEXEC);
    }
    if (event_log_last(reader->paths) < reader->seq) /* the log was deleted, and began again */
        reader->seq = 0;
}

struct event_reader event_reader_after(const struct paths *paths, int64_t seq)
{
    struct event_reader reader = {paths, seq, {-1, -1}};
    open_files(&reader);
    return reader;
}

static bool is_replaced(const struct event_reader *reader)
{
    AUTO_FREE char *path = log_path(reader->paths, NEWER);
    struct stat named, opened;
    return stat(path, &named) == 0 &&
           (fstat(reader->fds[NEWER], &opened) < 0 || opened.st_ino != named.st_ino);
}

/* False at the end of the log. */
static bool read_more(struct event_reader *reader)
{
    bool replaced = is_replaced(reader); /* before reading: only then is the file known whole */
    int which = reader->fds[OLDER] >= 0 ? OLDER : NEWER;
    char bytes[READ_SIZE];
    ssize_t got = read(reader->fds[which], bytes, sizeof bytes);
    buf_drop_front(&reader->text, reader->used);
    reader->used = 0;
    if (got > 0) {
        buf_add(&reader->text, bytes, got);
    } else if (which == OLDER) {
        file_close(&reader->fds[OLDER]);
        buf_truncate(&reader->text, 0);
    } else if (replaced) {
        open_files(reader);
    }
    return got > 0 || which == OLDER || replaced;
}

json_t *event_reader_next(struct event_reader *reader)
{
    for (;;) {
        const char *line = buf_text(&reader->text) + reader->used;
        const char *end = memchr(line, '\n', reader->text.length - reader->used);
        if (!end && !read_more(reader))
            return NULL;
        if (!end)
            continue;
        json_auto_t *event = json_loadb(line, end - line, 0, NULL);
        json_int_t seq = record_int(event, "seq"), missing = seq - reader->seq - 1;
        if (missing > 0) {
            reader->seq += missing;
            return json_pack("{si sI ss? ss sn sI}", "version", EVENT_LOG_FORMAT, "seq", seq - 1,
                             "time", record_text(event, "time"), "event", "lost", "branch", "count",
                             missing);
        }
        reader->used += end + 1 - line;
        if (missing == 0) {
            reader->seq = seq;
            return json_incref(event);
        }
    }
}

void event_reader_free(struct event_reader *reader)
{
    file_close(&reader->fds[OLDER]);
    file_close(&reader->fds[NEWER]);
    buf_free(&reader->text);
    reader->used = 0;
}
