#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <stdio.h>
#include <time.h>
#include <utf8proc.h>

size_t text_decode(const char *bytes, size_t length, int32_t *code)
{
    utf8proc_ssize_t used = utf8proc_iterate((const uint8_t *)bytes, MIN(length, 4), code);
    if (used > 0)
        return used;
    *code = -1;
    return 1;
}

void text_add_code(struct buf *out, uint32_t code)
{
    buf_commit(out, utf8proc_encode_char(code, (uint8_t *)buf_reserve(out, 4)));
}

static bool is_misleading(int32_t code)
{
    return (code >= 0x80 && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_add_safe(struct buf *out, const char *bytes, size_t length, unsigned keep)
{
    buf_reserve(out, length);
    for (size_t at = 0, used; at < length; at += used) {
        for (used = 0; at + used < length && bytes[at + used] >= ' ' && bytes[at + used] <= '~';)
            used++;
        if (used) {
            buf_add(out, bytes + at, used);
            continue;
        }
        int32_t code;
        used = text_decode(bytes + at, length - at, &code);
        bool kept =
            (code == '\n' && keep & TEXT_KEEP_NEWLINES) ||
            (code == '\t' && keep & TEXT_KEEP_TABS) ||
            (code == '\r' && keep & TEXT_KEEP_CRLF && at + 1 < length && bytes[at + 1] == '\n');
        if (code < 0)
            buf_printf(out, "\\x%02x", (unsigned char)bytes[at]);
        else if (code < 0x80 && !kept)
            buf_printf(out, "^%c", code ^ 0x40);
        else if (is_misleading(code))
            buf_printf(out, "<U+%04X>", (unsigned)code);
        else
            buf_add(out, bytes + at, used);
    }
}

char *text_safe_start(const char *text, const char *stops, size_t limit)
{
    struct buf safe = {0};
    if (text)
        text_add_safe(&safe, text, MIN(strcspn(text, stops), limit), TEXT_ONE_LINE);
    return text ? buf_take(&safe) : NULL;
}

char *text_safe(const char *text, unsigned keep)
{
    struct buf safe = {0};
    text_add_safe(&safe, text, strlen(text), keep);
    return buf_take(&safe);
}

int text_code_width(int32_t code)
{
    return code < 0 ? 1 : utf8proc_charwidth(code);
}

int text_width(const char *text)
{
    int width = 0;
    for (size_t at = 0, length = strlen(text); at < length;) {
        int32_t code;
        at += text_decode(text + at, length - at, &code);
        width += text_code_width(code);
    }
    return width;
}

bool text_equal(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) == 0 : a == b;
}

const char *text_or(const char *text, const char *fallback)
{
    return text ? text : fallback;
}

const char *text_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

bool text_starts(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix)
{
    size_t length = strlen(text), tail = strlen(suffix);
    return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

bool text_matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool found = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return found;
}

uint64_t text_hash(const void *bytes, size_t length)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (size_t i = 0; i < length; i++)
        hash = (hash ^ ((const unsigned char *)bytes)[i]) * 0x100000001b3;
    return hash;
}

static const char units[] = "BKMGTPE";

struct text_size text_format_size(uint64_t bytes)
{
    double value = bytes;
    size_t unit = 0;
    for (; value >= 999.5; unit++)
        value /= 1024;
    struct text_size size;
    snprintf(size.text, sizeof size.text, "%.*f%c", unit && value < 9.95, value, units[unit]);
    return size;
}

bool text_parse_size(const char *text, uint64_t *bytes)
{
    size_t digits = strspn(text, "0123456789.");
    AUTO_FREE char *number = mem_strndup(text, digits);
    char *end;
    double value = strtod(number, &end);
    if (end == number || *end)
        return false;
    const char *suffix = text + digits + strspn(text + digits, " ");
    const char *unit = *suffix ? strchr(units, toupper((unsigned char)*suffix++)) : units;
    if (!unit || (*suffix && (unit == units ||
                              (strcasecmp(suffix, "B") != 0 && strcasecmp(suffix, "iB") != 0))))
        return false;
    value *= (double)(1ULL << 10 * (unit - units));
    if (value >= 0x1p62)
        return false;
    *bytes = (uint64_t)value;
    return true;
}

bool text_parse_int(const char *text, long low, long high, long *value)
{
    char *end;
    errno = 0;
    long parsed = strtol(text, &end, 10);
    if (errno || end == text || *end || parsed < low || parsed > high)
        return false;
    *value = parsed;
    return true;
}

struct text_time text_format_time(int64_t seconds)
{
    struct text_time stamp = {""};
    struct tm parts;
    if (gmtime_r(&(time_t){seconds}, &parts))
        strftime(stamp.text, sizeof stamp.text, "%FT%TZ", &parts);
    return stamp;
}

size_t text_clip(const char *text, size_t limit)
{
    size_t length = strnlen(text, limit);
    while (length && (text[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void text_add_escaped(struct buf *out, const char *text, const char *kept)
{
    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if ((isascii(*c) && isalnum(*c)) || strchr("-._~", *c) || strchr(kept, *c))
            buf_add_char(out, (char)*c);
        else
            buf_printf(out, "%%%02X", *c);
    }
}
