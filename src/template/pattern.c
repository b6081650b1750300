/*
 * Translates a pattern into POSIX's dialect. The C library copies whatever is repeated, and takes
 * exponential time over repeats of what may be empty, so both are bounded on the way.
 */
#include "template/pattern.h"

#include "base/buf.h"
#include "base/text.h"

#include <ctype.h>
#include <regex.h>

enum { MAX_LENGTH = 512, MAX_ATOMS = 600, MAX_EMPTY_GROUPS = 8, ASCII = 128 };

struct translation {
    const char *next;
    struct buf *out;
    int empty_groups;
};

struct shape {
    long atoms; /* with repeats written out */
    bool may_be_empty;
};

static bool in_class(char name, int code)
{
    return name == 'd' ? isdigit(code) : name == 's' ? isspace(code) : isalnum(code) || code == '_';
}

/* Reads one character, or an escape. Returns it, 0 for a class that it added to `set`, or -1. */
static int read_member(struct translation *work, bool set[ASCII])
{
    int code = (unsigned char)*work->next;
    if (!code || code >= ASCII)
        return -1;
    work->next++;
    if (code != '\\')
        return code;
    code = (unsigned char)*work->next;
    if (!code || code >= ASCII || (isalnum(code) && !strchr("dswtn", code)))
        return -1;
    work->next++;
    if (!strchr("dsw", code))
        return code == 't' ? '\t' : code == 'n' ? '\n' : code;
    for (int i = 1; i < ASCII; i++)
        set[i] |= in_class((char)code, i);
    return 0;
}

/* POSIX has no escapes in brackets: "]", "^" and "-" are themselves only in certain positions. */
static void write_set(struct buf *out, const bool set[ASCII], bool negated)
{
    buf_printf(out, "[%s%s\001", negated ? "^" : "", set[']'] ? "]" : "");
    for (int code = 2; code < ASCII; code++)
        if (set[code] && code != ']' && code != '-')
            buf_add_char(out, (char)code);
    buf_add_text(out, set['-'] ? "-]" : "]");
}

static bool translate_brackets(struct translation *work)
{
    bool set[ASCII] = {0};
    bool negated = *work->next == '^';
    work->next += negated;
    do {
        if (*work->next == '[' || text_starts(work->next, "&&"))
            return false;
        int low = read_member(work, set), high = low;
        if (low > 0 && work->next[0] == '-' && work->next[1] != ']') {
            work->next++;
            high = read_member(work, set);
        }
        if (low < 0 || high < low)
            return false;
        for (int code = low; code <= high; code++)
            set[code] = true;
    } while (*work->next != ']');
    work->next++;
    write_set(work->out, set, negated);
    return true;
}

static bool translate_alternatives(struct translation *work, struct shape *shape, bool top);

static bool translate_atom(struct translation *work, struct shape *shape)
{
    *shape = (struct shape){.atoms = 1};
    bool set[ASCII] = {0};
    char first = *work->next;
    if (strchr("*+?{^$", first))
        return false;
    if (first == '(') {
        work->next += text_starts(work->next, "(?:") ? 3 : 1;
        buf_add_char(work->out, '(');
        if (!translate_alternatives(work, shape, false) || *work->next != ')')
            return false;
        buf_add_char(work->out, *work->next++);
        return !shape->may_be_empty || ++work->empty_groups <= MAX_EMPTY_GROUPS;
    }
    if (first == '[') {
        work->next++;
        return translate_brackets(work);
    }
    if (first == '.' || (unsigned char)first >= ASCII) {
        buf_add_char(work->out, *work->next++);
        return true;
    }
    if (first == '\\' && work->next[1] && strchr("DSW", work->next[1])) {
        for (int i = 1; i < ASCII; i++)
            set[i] = in_class((char)tolower((unsigned char)work->next[1]), i);
        work->next += 2;
        write_set(work->out, set, true);
        return true;
    }
    int code = read_member(work, set);
    if (code < 0)
        return false;
    set[code] = true;
    write_set(work->out, set, false);
    return true;
}

static bool translate_repeat(struct translation *work, struct shape *shape)
{
    const char *start = work->next;
    if (!*start || !strchr("*+?{", *start))
        return true;
    long least = *start == '+', copies = least + 1;
    if (*start == '{') {
        char *end;
        copies = least = strtol(start + 1, &end, 10);
        if (*end == ',')
            copies = strtol(end + 1, &end, 10);
        if (*end != '}' || least < 0 || least > MAX_ATOMS || copies > MAX_ATOMS)
            return false;
        copies = MAX(copies, least + 1);
        work->next = end;
    }
    buf_add(work->out, start, ++work->next - start);
    /* Being lazy makes no difference to a match of the whole. */
    work->next += *work->next == '?';
    if (shape->may_be_empty && *start != '?')
        return false;
    shape->atoms *= copies;
    shape->may_be_empty |= least == 0;
    return true;
}

static bool translate_alternatives(struct translation *work, struct shape *shape, bool top)
{
    *shape = (struct shape){.atoms = 1};
    for (;;) {
        bool may_be_empty = true;
        work->next += top && *work->next == '^';
        while (*work->next && !strchr(top ? "|)$" : "|)", *work->next)) {
            struct shape part;
            if (!translate_atom(work, &part) || !translate_repeat(work, &part))
                return false;
            shape->atoms += part.atoms;
            may_be_empty &= part.may_be_empty;
            if (shape->atoms > MAX_ATOMS)
                return false;
        }
        work->next += *work->next == '$';
        if (may_be_empty && shape->may_be_empty && ++work->empty_groups > MAX_EMPTY_GROUPS)
            return false;
        shape->may_be_empty |= may_be_empty;
        if (*work->next != '|')
            return true;
        buf_add_char(work->out, *work->next++);
    }
}

enum pattern_result pattern_match(const char *pattern, const char *text)
{
    bool any_case = text_starts(pattern, "(?i)");
    AUTO_BUF struct buf posix = {0};
    struct translation work = {.next = pattern + (any_case ? 4 : 0), .out = &posix};
    struct shape shape;
    buf_add_text(&posix, "^(");
    if (strlen(pattern) > MAX_LENGTH || !translate_alternatives(&work, &shape, true) || *work.next)
        return PATTERN_UNSUPPORTED;
    buf_add_text(&posix, ")$");

    regex_t compiled;
    if (regcomp(&compiled, posix.data, REG_EXTENDED | REG_NOSUB | (any_case ? REG_ICASE : 0)) != 0)
        return PATTERN_UNSUPPORTED;
    bool matches = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matches ? PATTERN_MATCHES : PATTERN_DIFFERS;
}
