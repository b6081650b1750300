#include "personal/toml.h"

#include "base/record.h"
#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

#define BARE "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

enum { MAX_DEPTH = 64 };

static bool take(const char **at, const char *text)
{
    bool found = text_starts(*at, text);
    *at += found ? strlen(text) : 0;
    return found;
}

static void skip_blanks(const char **at)
{
    *at += strspn(*at, " \t");
}

static void skip_lines(const char **at)
{
    while (*(*at += strspn(*at, " \t\r\n")) == '#')
        *at += strcspn(*at, "\n");
}

static bool read_escape(const char **at, bool multiline, struct buf *out)
{
    static const char letters[] = "btnfre\"\\", meanings[] = "\b\t\n\f\r\033\"\\";
    if (multiline && (*at)[strspn(*at, " \t\r")] == '\n') {
        *at += strspn(*at, " \t\r\n");
        return true;
    }
    const char *letter = **at ? strchr(letters, **at) : NULL;
    if (letter) {
        buf_add_char(out, meanings[letter - letters]);
        ++*at;
        return true;
    }
    size_t digits = take(at, "x") ? 2 : take(at, "u") ? 4 : take(at, "U") ? 8 : 0;
    AUTO_FREE char *hex = mem_strndup(*at, strnlen(*at, digits));
    unsigned long code = strtoul(hex, NULL, 16);
    if (!digits || strspn(hex, "0123456789abcdefABCDEF") != digits || !code || code > 0x10ffff)
        return false;
    text_add_code(out, code);
    *at += digits;
    return true;
}

static bool read_string(const char **at, struct buf *out)
{
    char quote = **at;
    const char *three = quote == '"' ? "\"\"\"" : "'''";
    bool multiline = take(at, three);
    if (!multiline)
        ++*at;
    else if (!take(at, "\n"))
        take(at, "\r\n");
    while (**at && (multiline || **at != '\n')) {
        /* Up to two quotes before the closing ones belong to the text. */
        if (multiline ? text_starts(*at, three) && (*at)[3] != quote : **at == quote)
            return take(at, multiline ? three : three + 2);
        if (quote == '"' && take(at, "\\")) {
            if (!read_escape(at, multiline, out))
                return false;
        } else if (take(at, "\r\n")) {
            buf_add_char(out, '\n');
        } else {
            buf_add_char(out, *(*at)++);
        }
    }
    return false;
}

/* The table under that key, which is made if need be. Of an array of tables, the last. */
static json_t *enter(json_t *table, const char *key)
{
    if (!json_object_get(table, key))
        json_object_set_new(table, key, json_object());
    json_t *inner = json_object_get(table, key);
    if (json_is_array(inner))
        inner = json_array_get(inner, json_array_size(inner) - 1);
    return json_is_object(inner) ? inner : NULL;
}

/* Reads a dotted key. Returns the table that its last part, left in `key`, belongs to. */
static json_t *read_key(const char **at, json_t *table, struct buf *key, int *depth)
{
    while (table && ++*depth < MAX_DEPTH) {
        skip_blanks(at);
        buf_truncate(key, 0);
        size_t length = strspn(*at, BARE);
        buf_add(key, *at, length);
        *at += length;
        if (!length && !((**at == '"' || **at == '\'') && read_string(at, key)))
            return NULL;
        skip_blanks(at);
        if (!take(at, "."))
            return table;
        table = enter(table, buf_text(key));
    }
    return NULL;
}

static json_t *read_number(const char *word)
{
    AUTO_STRV struct strv pieces = strv_pieces(word, "_");
    AUTO_FREE char *digits = strv_join(&pieces, "");
    int base = text_starts(digits, "0x")   ? 16
               : text_starts(digits, "0o") ? 8
               : text_starts(digits, "0b") ? 2
                                           : 10;
    char *end;
    errno = 0;
    long long whole = strtoll(digits + (base == 10 ? 0 : 2), &end, base);
    if (!*end)
        return errno || !*digits ? NULL : json_integer(whole);
    double real = strtod(digits, &end);
    if (!*end)
        return isfinite(real) ? json_real(real) : json_string(word);
    return isdigit((unsigned char)*word) && strpbrk(word, "-:") ? json_string(word) : NULL;
}

static json_t *read_word(const char **at)
{
    size_t length = strspn(*at, BARE "+.:");
    if (length == strlen("1979-05-27") && (*at)[length] == ' ' &&
        isdigit((unsigned char)(*at)[length + 1]))
        length += 1 + strspn(*at + length + 1, BARE "+.:");
    AUTO_FREE char *word = mem_strndup(*at, length);
    *at += length;
    if (text_equal(word, "true") || text_equal(word, "false"))
        return json_boolean(*word == 't');
    return read_number(word);
}

static bool read_pair(const char **at, json_t *table, int depth);

static json_t *read_value(const char **at, int depth)
{
    AUTO_BUF struct buf text = {0};
    if (**at == '"' || **at == '\'')
        return read_string(at, &text) ? json_string(buf_text(&text)) : NULL;
    if (**at != '[' && **at != '{')
        return read_word(at);
    bool is_array = *(*at)++ == '[';
    const char *closing = is_array ? "]" : "}";
    json_auto_t *value = is_array ? json_array() : json_object();
    for (skip_lines(at); !take(at, closing); skip_lines(at)) {
        if (depth >= MAX_DEPTH ||
            (is_array ? json_array_append_new(value, read_value(at, depth + 1)) < 0
                      : !read_pair(at, value, depth)))
            return NULL;
        skip_lines(at);
        if (!take(at, ",") && **at != *closing)
            return NULL;
    }
    return json_incref(value);
}

static bool read_pair(const char **at, json_t *table, int depth)
{
    AUTO_BUF struct buf key = {0};
    table = read_key(at, table, &key, &depth);
    if (!table || !take(at, "=") || json_object_get(table, buf_text(&key)))
        return false;
    skip_blanks(at);
    return json_object_set_new(table, buf_text(&key), read_value(at, depth)) == 0;
}

static json_t *read_header(const char **at, json_t *root)
{
    bool is_array = take(at, "[");
    AUTO_BUF struct buf key = {0};
    json_t *table = read_key(at, root, &key, &(int){0});
    if (!table || !take(at, is_array ? "]]" : "]"))
        return NULL;
    if (is_array && !json_object_get(table, buf_text(&key)))
        json_object_set_new(table, buf_text(&key), json_array());
    if (is_array && json_array_append_new(json_object_get(table, buf_text(&key)), json_object()))
        return NULL;
    return enter(table, buf_text(&key));
}

json_t *toml_parse(const char *text)
{
    json_auto_t *root = json_object();
    json_t *table = root;
    for (skip_lines(&text); *text; skip_lines(&text)) {
        if (take(&text, "["))
            table = read_header(&text, root);
        else if (!read_pair(&text, table, 0))
            return NULL;
        skip_blanks(&text);
        if (!table || !strchr("#\r\n", *text))
            return NULL;
    }
    return json_incref(root);
}

static void add_string(const char *text, struct buf *out)
{
    buf_add_char(out, '"');
    for (const char *c = text; *c; c++) {
        if (iscntrl((unsigned char)*c))
            buf_printf(out, "\\u%04x", *c);
        else
            buf_printf(out, "%s%c", strchr("\"\\", *c) ? "\\" : "", *c);
    }
    buf_add_char(out, '"');
}

static void add_key(const char *key, struct buf *out)
{
    if (*key && !key[strspn(key, BARE)])
        buf_add_text(out, key);
    else
        add_string(key, out);
}

static void add_value(json_t *value, struct buf *out)
{
    const char *comma = "";
    if (json_is_string(value)) {
        add_string(json_string_value(value), out);
    } else if (json_is_array(value)) {
        buf_add_char(out, '[');
        EACH_ITEM (item, value) {
            buf_add_text(out, item_index ? ", " : "");
            add_value(item, out);
        }
        buf_add_char(out, ']');
    } else if (json_is_object(value)) {
        buf_add_char(out, '{');
        EACH_MEMBER (key, member, value) {
            buf_add_text(out, comma);
            add_key(key, out);
            buf_add_text(out, " = ");
            add_value(member, out);
            comma = ", ";
        }
        buf_add_char(out, '}');
    } else {
        record_dump(value, JSON_ENCODE_ANY | JSON_REAL_PRECISION(15), out);
    }
}

static void add_table(json_t *table, const char *path, struct buf *out)
{
    bool has_header = !*path;
    EACH_MEMBER (key, value, table) {
        if (json_is_object(value))
            continue;
        if (!has_header)
            buf_printf(out, "\n[%s]\n", path);
        has_header = true;
        add_key(key, out);
        buf_add_text(out, " = ");
        add_value(value, out);
        buf_add_char(out, '\n');
    }
    if (!has_header && !json_object_size(table))
        buf_printf(out, "\n[%s]\n", path);
    EACH_MEMBER (name, inner, table) {
        AUTO_BUF struct buf longer = {0};
        buf_printf(&longer, "%s%s", path, *path ? "." : "");
        add_key(name, &longer);
        if (json_is_object(inner))
            add_table(inner, longer.data, out);
    }
}

void toml_format(const json_t *table, struct buf *out)
{
    add_table((json_t *)table, "", out);
}
