#include "agent/patterns.h"

#include <locale.h>
#include <regex.h>

struct compiled {
    regex_t regex;
    locale_t locale;
};

/* A back-reference takes exponential time, on text that a guest chooses. */
static bool translate(const char *source, struct buf *out)
{
    for (const char *at = source; *at; at++) {
        if (*at != '\\' || !at[1])
            buf_add_char(out, *at);
        else if (*++at >= '1' && *at <= '9')
            return false;
        else if (strchr("ndz", *at))
            buf_add_text(out, *at == 'n' ? "\n" : *at == 'd' ? "[0-9]" : "\\'");
        else
            buf_add(out, at - 1, 2);
    }
    return true;
}

static bool add(struct patterns *patterns, const struct yaml_node *node, struct error *error)
{
    const char *source = NULL;
    AUTO_BUF struct buf posix = {0};
    if (!yaml_read_text(node, &source, error))
        return false;
    if (!source || !*source)
        return yaml_error(node, error, "Put it in single quotes.", "the pattern is empty");
    if (!translate(source, &posix))
        return yaml_error(node, error, NULL, "a pattern cannot have back-references");
    struct compiled compiled = {.locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)};
    if (!compiled.locale)
        return yaml_error(node, error, "Install it.", "patterns need the C.UTF-8 locale");
    locale_t previous = uselocale(compiled.locale);
    int fault = regcomp(&compiled.regex, posix.data, REG_EXTENDED | REG_NEWLINE);
    uselocale(previous);
    if (fault) {
        char reason[128];
        regerror(fault, &compiled.regex, reason, sizeof reason);
        freelocale(compiled.locale);
        return yaml_error(node, error, "Patterns are POSIX extended regular expressions.",
                          "bad pattern: %s", reason);
    }
    patterns->compiled = mem_grow(patterns->compiled, patterns->sources.count, sizeof compiled);
    patterns->compiled[patterns->sources.count] = compiled;
    strv_add(&patterns->sources, source);
    return true;
}

bool patterns_read(struct patterns *patterns, const struct yaml_node *node, struct error *error)
{
    if (!node)
        return true;
    if (node->kind != YAML_LIST)
        return add(patterns, node, error);
    for (size_t i = 0; i < node->count; i++)
        if (!add(patterns, node->items[i], error))
            return false;
    return true;
}

void patterns_free(struct patterns *patterns)
{
    for (size_t i = 0; i < patterns->sources.count; i++) {
        regfree(&patterns->compiled[i].regex);
        freelocale(patterns->compiled[i].locale);
    }
    free(patterns->compiled);
    strv_free(&patterns->sources);
    patterns->compiled = NULL;
}

bool patterns_match(const struct patterns *patterns, size_t index, const char *text,
                    struct buf *line)
{
    regmatch_t match;
    locale_t previous = uselocale(patterns->compiled[index].locale);
    bool found = regexec(&patterns->compiled[index].regex, text, line != NULL, &match, 0) == 0;
    uselocale(previous);
    if (found && line) {
        const char *start = text + match.rm_so;
        while (start > text && start[-1] != '\n')
            start--;
        buf_truncate(line, 0);
        buf_add(line, start, strcspn(start, "\n"));
    }
    return found;
}

bool patterns_match_any(const struct patterns *patterns, const char *text, struct buf *line)
{
    for (size_t i = 0; i < patterns->sources.count; i++)
        if (patterns_match(patterns, i, text, line))
            return true;
    return false;
}

static char *capture_last(const struct compiled *compiled, const char *text)
{
    enum { GROUPS = 10 };
    struct buf found = {0};
    regmatch_t groups[GROUPS];
    locale_t previous = uselocale(compiled->locale);
    while (text && regexec(&compiled->regex, text, GROUPS, groups, 0) == 0) {
        buf_truncate(&found, 0);
        for (int i = 1, end = 0; i < GROUPS; i++) {
            const char *start = text + MAX(groups[i].rm_so, 0);
            int length = groups[i].rm_eo - groups[i].rm_so;
            if (!length || groups[i].rm_so < end || memchr(start, '\n', length))
                continue;
            buf_printf(&found, "%s%.*s", found.length ? ": " : "", length, start);
            end = groups[i].rm_eo;
        }
        text = strchr(text + groups[0].rm_so, '\n');
        text = text ? text + 1 : NULL;
    }
    uselocale(previous);
    if (!found.length)
        buf_free(&found);
    return found.data;
}

char *patterns_capture(const struct patterns *patterns, const char *text)
{
    char *found = NULL;
    for (size_t i = 0; !found && i < patterns->sources.count; i++)
        found = capture_last(&patterns->compiled[i], text);
    return found;
}
