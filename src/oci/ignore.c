#include "oci/ignore.h"

#include "base/buf.h"
#include "base/text.h"

#include <fnmatch.h>

/* Docker's ** also crosses folders within a name, as in **.log, which means ** and then *.log. */
static void add_part(struct strv *parts, const char *part)
{
    if (text_equal(part, "..") && parts->count) {
        free(parts->items[--parts->count]);
        parts->items[parts->count] = NULL;
    } else if (!text_equal(part, ".")) {
        if (text_starts(part, "**") && part[2])
            strv_add(parts, "**");
        strv_add(parts, part);
    }
}

void ignore_parse(const char *text, struct strv *patterns)
{
    AUTO_STRV struct strv lines =
        strv_pieces(text + (text_starts(text, "\xef\xbb\xbf") ? 3 : 0), "\r\n");
    EACH (line, lines.items, lines.count) {
        const char *start = *line + strspn(*line, " \t");
        bool exception = *start == '!';
        AUTO_BUF struct buf pattern = {0};
        buf_add_text(&pattern, start + exception + strspn(start + exception, " \t"));
        buf_trim_end(&pattern);
        AUTO_STRV struct strv written = strv_pieces(buf_text(&pattern), "/");
        AUTO_STRV struct strv parts = {0};
        EACH (part, written.items, written.count)
            add_part(&parts, *part);
        AUTO_FREE char *joined = strv_join(&parts, "/");
        if (**line != '#' && parts.count)
            strv_printf(patterns, "%s%s", exception ? "!" : "", joined);
    }
}

/*
 * Whether the pattern matches the path or one of its folders; or with `below`, could match
 * something in it. `reached[i]` says that the pattern so far matches the first i names.
 */
static bool matches(const char *pattern, const struct strv *names, bool below)
{
    AUTO_STRV struct strv parts = strv_pieces(pattern, "/");
    AUTO_FREE bool *reached = mem_alloc(names->count + 1);
    reached[0] = true;
    for (size_t p = 0; p < parts.count; p++) {
        bool any = text_equal(parts.items[p], "**");
        if (below && reached[names->count])
            return true;
        /* At the end, ** is everything in a folder, but not the folder. */
        if (any && p + 1 < parts.count) {
            for (size_t i = 0; i < names->count; i++)
                reached[i + 1] |= reached[i];
            continue;
        }
        for (size_t i = names->count; i > 0; i--)
            reached[i] = reached[i - 1] && fnmatch(parts.items[p], names->items[i - 1], 0) == 0;
        reached[0] = false;
    }
    return memchr(reached, true, names->count + 1);
}

bool ignore_matches(const struct strv *patterns, const char *path)
{
    AUTO_STRV struct strv names = strv_pieces(path, "/");
    for (size_t i = patterns->count; i-- > 0;) {
        bool exception = patterns->items[i][0] == '!';
        if (matches(patterns->items[i] + exception, &names, false))
            return !exception;
    }
    return false;
}

bool ignore_has_exception_in(const struct strv *patterns, const char *folder)
{
    AUTO_STRV struct strv names = strv_pieces(folder, "/");
    EACH (pattern, patterns->items, patterns->count)
        if (**pattern == '!' && matches(*pattern + 1, &names, true))
            return true;
    return false;
}
