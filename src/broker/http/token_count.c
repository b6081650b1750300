#include "broker/http/token_count.h"

#include "base/base64.h"
#include "base/text.h"

#include <ctype.h>

enum { OVERLAP = 64, LARGEST_USAGE = 4096, MOST_DIGITS = 9, LARGEST_EVENT = 1 << 20 };

/* Streams repeat running totals, so the largest counts, and bytes may be scanned twice. */
static void read_usage(struct token_count *count, const char *bytes, size_t length)
{
    static const struct {
        const char *key;
        int counter;
    } keys[] = {
        {"\"input_tokens\":", 0},
        {"\"prompt_tokens\":", 0},
        {"\"promptTokenCount\":", 0},
        {"\"inputTokens\":", 0},
        {"\"outputTokens\":", 1},
        {"\"cacheWriteInputTokens\":", 2},
        {"\"cacheReadInputTokens\":", 3},
        {"\"output_tokens\":", 1},
        {"\"completion_tokens\":", 1},
        {"\"candidatesTokenCount\":", 1},
        {"\"cache_creation_input_tokens\":", 2},
        {"\"thoughtsTokenCount\":", 2},
        {"\"cache_read_input_tokens\":", 3},
    };
    const char *end = bytes + length;
    for (size_t i = 0; i < COUNT(keys); i++) {
        size_t size = strlen(keys[i].key);
        for (const char *at = bytes; (at = memmem(at, end - at, keys[i].key, size));) {
            at += size;
            at += at < end && *at == ' ';
            int64_t number = 0;
            for (int n = 0; n < MOST_DIGITS && at < end && isdigit((unsigned char)*at); n++)
                number = number * 10 + (*at++ - '0');
            count->counters[keys[i].counter] = MAX(count->counters[keys[i].counter], number);
        }
    }
}

/* Where the object that starts at `brace` ends, or NULL if it goes on past `end`. */
static const char *find_close(const char *brace, const char *end)
{
    int depth = 0;
    for (const char *at = brace; at < end; at++)
        if (!(depth += (*at == '{') - (*at == '}')))
            return at;
    return NULL;
}

/*
 * Counts only inside "usage" and "usageMetadata", since the same keys occur in what costs nothing.
 * Returns how many of the last bytes must be seen again with the next ones.
 */
static size_t read_counts(struct token_count *count, const char *bytes, size_t length)
{
    static const char key[] = "\"usage";
    const char *end = bytes + length;
    for (const char *at = bytes; (at = memmem(at, end - at, key, strlen(key))); at++) {
        const char *brace = at + strlen(key);
        brace += text_starts(brace, "Metadata") ? strlen("Metadata") : 0;
        brace += *brace == '"' ? strspn(brace, "\": \r\n") : 0;
        if (*brace != '{')
            continue;
        const char *limit = brace + MIN(end - brace, LARGEST_USAGE),
                   *close = find_close(brace, limit);
        if (!close && limit == end)
            return end - at;
        read_usage(count, brace, (close ? close : limit) - brace);
    }
    return MIN(length, OVERLAP);
}

static void read_wrapped(struct token_count *count)
{
    static const char start[] = "\"bytes\":\"";
    struct buf *text = &count->wrapping;
    const char *at = text->data, *end = at + text->length, *found, *close;
    while ((found = memmem(at, end - at, start, strlen(start))) &&
           (close = memchr(found + strlen(start), '"', end - found - strlen(start)))) {
        AUTO_BUF struct buf event = {0};
        found += strlen(start);
        if (base64_decode(found, close - found, &event))
            read_counts(count, buf_text(&event), event.length);
        at = close;
    }
    size_t kept = found && end - found < LARGEST_EVENT ? end - found : MIN(end - at, OVERLAP);
    buf_drop_front(text, text->length - kept);
}

void token_count_add(struct token_count *count, const char *bytes, size_t length)
{
    if (!length)
        return;
    buf_add(&count->overlap, bytes, length);
    size_t kept = read_counts(count, count->overlap.data, count->overlap.length);
    buf_drop_front(&count->overlap, count->overlap.length - kept);
    if (count->wrapped) {
        buf_add(&count->wrapping, bytes, length);
        read_wrapped(count);
    }
}

int64_t token_count_take(struct token_count *count)
{
    int64_t total = 0;
    for (int i = 0; i < TOKEN_COUNTERS; i++)
        total += count->counters[i];
    buf_free(&count->overlap);
    buf_free(&count->wrapping);
    *count = (struct token_count){0};
    return total;
}
