#include "mcp/page.h"

#include "base/record.h"
#include "base/text.h"

enum { MOST_FILES = 1000, PATH_LIMIT = 4096 };

static bool is_continuation(char byte)
{
    return (byte & 0xc0) == 0x80;
}

static struct page trim(struct page page, bool is_tail)
{
    for (int i = 0; is_tail && page.start && i < 3 && page.length && is_continuation(*page.bytes);
         i++)
        page = (struct page){page.bytes + 1, page.length - 1, page.start + 1, page.total};
    bool goes_on = page.start + (int64_t)page.length < page.total;
    for (size_t back = 1; goes_on && back <= 3 && back < page.length; back++) {
        unsigned char byte = page.bytes[page.length - back];
        size_t needs = byte >= 0xf0 ? 4 : byte >= 0xe0 ? 3 : byte >= 0xc0 ? 2 : 1;
        if (is_continuation((char)byte))
            continue;
        page.length -= needs > back || byte == '\r' ? back : 0;
        break;
    }
    return page;
}

static struct page place(int64_t total, int64_t offset, size_t size)
{
    int64_t start = offset == PAGE_TAIL ? MAX(total - (int64_t)size, 0) : MIN(offset, total);
    return (struct page){NULL, (size_t)MIN(total - start, (int64_t)size), start, total};
}

struct page page_cut(const struct buf *text, int64_t offset, size_t size)
{
    struct page page = place((int64_t)text->length, offset, size);
    page.bytes = buf_text(text) + page.start;
    return trim(page, offset == PAGE_TAIL);
}

struct page page_parse(const struct buf *printed, int64_t offset, size_t size)
{
    char *end;
    int64_t total = strtoll(buf_text(printed), &end, 10);
    if (*end != '\n' || total < 0)
        return (struct page){""};
    struct page page = place(total, offset, size);
    page.bytes = end + 1;
    page.length = MIN(page.length, printed->length - (page.bytes - printed->data));
    return trim(page, offset == PAGE_TAIL);
}

json_t *page_text(const struct page *page)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, page->bytes, page->length,
                  TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS | TEXT_KEEP_CRLF);
    return json_string(buf_text(&safe));
}

void page_report(const struct page *page, const char *key, json_t *output)
{
    AUTO_FREE char *size_key = mem_printf("%s_bytes", key);
    int64_t end = page->start + (int64_t)page->length;
    json_object_set_new(output, key, page_text(page));
    json_object_set_new(output, size_key, json_integer(page->total));
    json_object_set_new(
        output, "truncated",
        json_boolean(record_bool(output, "truncated") || (int64_t)page->length < page->total));
    if (end < page->total && page->length)
        json_object_set_new(output, "next_offset", json_integer(end));
}

static json_t *safe_path(const char *path)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, path, strnlen(path, PATH_LIMIT), TEXT_ONE_LINE);
    return json_string(buf_text(&safe));
}

static json_t *line_count(const char *text)
{
    return *text == '-' ? json_null() : json_integer(strtoll(text, NULL, 10));
}

/* Entries end in NUL. Each is a repository's absolute path, or ADDED TAB DELETED TAB PATH. */
void page_report_files(const struct buf *printed, json_t *output)
{
    json_t *repos = json_array(), *files = NULL;
    json_int_t count = 0;
    for (size_t at = 0; at < printed->length; at += strlen(printed->data + at) + 1) {
        const char *entry = printed->data + at, *second = strchr(entry, '\t');
        const char *third = second ? strchr(second + 1, '\t') : NULL;
        if (*entry == '/' && json_array_size(repos) < MOST_FILES) {
            files = json_array();
            json_array_append_new(repos,
                                  json_pack("{so so}", "repo", safe_path(entry), "files", files));
        } else if (files && third && ++count <= MOST_FILES) {
            json_array_append_new(files,
                                  json_pack("{so so so}", "path", safe_path(third + 1), "added",
                                            line_count(entry), "deleted", line_count(second + 1)));
        }
    }
    json_object_set_new(output, "repos", repos);
    if (count > MOST_FILES)
        json_object_set_new(output, "files_omitted", json_integer(count - MOST_FILES));
}
