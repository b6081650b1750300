#include "mcp/audit.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "template/secret.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

enum { FILE_LIMIT = 16 << 20, TEXT_LIMIT = 2000, MOST_ITEMS = 32 };

bool audit_write(const struct paths *paths, const char *session, json_t *entry, struct error *error)
{
    json_auto_t *whole = json_pack("{si ss ss}", "version", 1, "time",
                                   text_format_time(time(NULL)).text, "session", session);
    json_object_update_new(whole, entry);
    AUTO_BUF struct buf line = {0};
    record_dump(whole, JSON_COMPACT, &line);
    buf_add_char(&line, '\n');
    AUTO_FREE char *path = mem_printf("%s/mcp.log", paths->state);
    AUTO_FREE char *older = mem_printf("%s.1", path);
    struct stat status;
    if (stat(path, &status) == 0 && status.st_size > FILE_LIMIT)
        rename(path, older);
    AUTO_FD int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return (fd >= 0 && file_write_fd(fd, line.data, line.length)) ||
           error_errno(error, "cannot write the audit log %s", path);
}

/* Word by word, so that a secret cannot be used to keep the rest of a command out of the log. */
static json_t *redact_text(const char *text, size_t length)
{
    AUTO_FREE char *clipped = mem_strndup(text, MIN(length, TEXT_LIMIT));
    bool suspect = secret_suspected("", clipped, strlen(clipped));
    AUTO_BUF struct buf out = {0};
    const char *starts[2] = {clipped, clipped}; /* of the two words before: "token = VALUE" */
    for (const char *at = clipped, *end; *at; at = end) {
        const char *word = at + strspn(at, " \t\n");
        end = word + strcspn(word, " \t\n");
        AUTO_FREE char *phrase = mem_strndup(starts[0], end - starts[0]);
        bool hides = suspect && secret_suspected("", phrase, strlen(phrase));
        text_add_safe(&out, at, (hides ? word : end) - at, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
        buf_add_text(&out, hides ? "[secret]" : "");
        starts[0] = hides ? end : starts[1];
        starts[1] = hides ? end : word;
    }
    if (length > TEXT_LIMIT)
        buf_printf(&out, "[%zu more bytes]", length - TEXT_LIMIT);
    return json_string(buf_text(&out));
}

static json_t *redact(json_t *value, bool hidden, int depth)
{
    if (json_is_string(value))
        return hidden ? json_sprintf("[%zu bytes]", json_string_length(value))
                      : redact_text(json_string_value(value), json_string_length(value));
    if (!json_is_object(value) && !json_is_array(value))
        return json_incref(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object();
    for (size_t i = 0; depth && i < MIN(json_array_size(value), MOST_ITEMS); i++)
        json_array_append_new(copy, redact(json_array_get(value, i), hidden, depth - 1));
    EACH_MEMBER (key, member, value) {
        json_auto_t *name = redact_text(key, strlen(key));
        bool hides = hidden || text_equal(key, "env") || text_equal(key, "stdin");
        if (depth && json_object_size(copy) < MOST_ITEMS)
            json_object_set_new(copy, json_string_value(name), redact(member, hides, depth - 1));
    }
    return copy;
}

json_t *audit_redact(json_t *arguments)
{
    return redact(arguments, false, 2);
}
