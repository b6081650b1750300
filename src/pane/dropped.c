#include "pane/dropped.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST = 64 * 1024 };

static bool add_uri(const char *uri, struct strv *paths)
{
    AUTO_BUF struct buf path = {0};
    const char *at =
        uri + strlen(text_starts(uri, "file://localhost/") ? "file://localhost" : "file://");
    for (; *at; at++) {
        bool escaped =
            *at == '%' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
        buf_add_char(&path, escaped ? (char)strtol((char[]){at[1], at[2], 0}, NULL, 16) : *at);
        at += escaped ? 2 : 0;
    }
    strv_add(paths, buf_text(&path));
    return *buf_text(&path) == '/' && strlen(buf_text(&path)) == path.length;
}

static bool add_word(const char *word, struct strv *paths)
{
    if (text_starts(word, "file://"))
        return add_uri(word, paths);
    strv_add(paths, word);
    return *word == '/';
}

/* Reads a word as a shell would, and returns its end; NULL if a quote stays open. */
static const char *read_word(const char *at, struct buf *word)
{
    char quote = '\0';
    for (; *at && (quote || *at != ' '); at++) {
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '\'' || *at == '"'))
            quote = *at;
        else
            buf_add_char(word, *at == '\\' && quote != '\'' && at[1] ? *++at : *at);
    }
    return quote ? NULL : at;
}

static bool add_words(const char *line, struct strv *paths)
{
    AUTO_STRV struct strv found = {0};
    while (*(line += strspn(line, " "))) {
        AUTO_BUF struct buf word = {0};
        if (!(line = read_word(line, &word)) || !add_word(buf_text(&word), &found))
            return false;
    }
    strv_extend(paths, strv_list(&found));
    return true;
}

bool dropped_parse(const char *bytes, size_t length, struct strv *paths)
{
    if (!length || length > LONGEST || memchr(bytes, '\0', length))
        return false;
    AUTO_FREE char *text = mem_strndup(bytes, length);
    AUTO_STRV struct strv lines = {0};
    AUTO_STRV struct strv found = {0};
    strv_split(&lines, text, "\r\n");
    /* Some terminals quote nothing, and give each path a line. */
    EACH (line, lines.items, lines.count)
        if (!add_words(*line, &found) && !add_word(*line, &found))
            return false;
    strv_extend(paths, strv_list(&found));
    return found.count;
}

void dropped_quote(const char *path, struct buf *out)
{
    for (const unsigned char *at = (const unsigned char *)path; *at; at++) {
        if (*at < 0x80 && !isalnum(*at) && !strchr("/._-+,:@%=", *at))
            buf_add_char(out, '\\');
        buf_add_char(out, (char)*at);
    }
}
