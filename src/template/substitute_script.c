/*
 * Substitution into shell scripts.
 *
 * A value with no character that a shell gives meaning to is pasted in, and means the same in any
 * quoting and at any depth of `sh -c`. Any other value never becomes part of the script's body: it
 * is assigned to a variable on the first line, where the quoting is known, and the body refers to
 * that. A shell does not parse what a variable expands to, so if the scanner below misjudges the
 * quoting, a value may be split or misspelt, but it is not run.
 *
 * What does evaluate text a second time is `eval`, `.`, another shell, and bash's arithmetic. A
 * script that shows any sign of those gets values of the first kind only.
 */
#include "template/substitute.h"

#include "base/text.h"

#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"
#define INERT_CHARACTERS NAME_CHARACTERS ".,:/@%+=-"
#define WORD_BREAKS " \t\n;&|()<>"
#define HOLDER "coppice_value_%zu"

enum { MAX_NESTING = 32, MAX_HEREDOCS = 4 };

enum quoting { BARE, DOUBLE, SINGLE, HEREDOC };

/* A here-document whose body starts on the next line. */
struct heredoc {
    const char *delimiter;
    size_t length;
    bool quoted, indented;
};

struct scanner {
    const char *start, *next;
    const struct pairs *variables;
    struct buf *out;
    int nesting;
    const char *obstacle; /* the first reason to refuse */
    struct heredoc heredocs[MAX_HEREDOCS];
    size_t heredoc_count;
};

static bool is_inert(const char *value)
{
    return !value[strspn(value, INERT_CHARACTERS)];
}

/* The first variable used in the text whose value needs quoting, or NULL. */
static const struct pair *find_live(const char *text, const char *end,
                                    const struct pairs *variables)
{
    for (; text < end; text++) {
        const struct pair *variable = substitute_at(text, variables);
        if (variable && !is_inert(variable->value))
            return variable;
    }
    return NULL;
}

static bool starts_command(const char *script, const char *at)
{
    while (at > script && strchr(" \t", at[-1]))
        at--;
    return at == script || strchr("\n;&|({`", at[-1]) ||
           (at - script >= 2 && text_starts(at - 2, "do")) ||
           (at - script >= 4 && (text_starts(at - 4, "then") || text_starts(at - 4, "else")));
}

/* Looks at the whole text, quoted or not, since `"$shell" -c` is as good as `sh -c`. */
static const char *find_evaluator(const char *script)
{
    static const char *const words[] = {
        "eval", "sh",   "bash",  "dash",  "zsh",     "ksh",     "SHELL", "su",  "runuser",
        "ssh",  "trap", "alias", "let",   "declare", "typeset", "-eq",   "-ne", "-lt",
        "-le",  "-gt",  "-ge",   "watch", "flock",   "source",  ".",
    };
    for (size_t i = 0; i < COUNT(words); i++) {
        for (const char *at = script; (at = strstr(at, words[i])); at++) {
            char after = at[strlen(words[i])];
            if ((at == script || !strchr(NAME_CHARACTERS ".-", at[-1])) &&
                (!after || !strchr(NAME_CHARACTERS "./-", after)) &&
                (*at != '.' || starts_command(script, at)))
                return words[i];
        }
    }
    return strstr(script, "((") ? "((" : strstr(script, "$[") ? "$[" : NULL;
}

static void refuse(struct scanner *scanner, const char *obstacle)
{
    if (!scanner->obstacle)
        scanner->obstacle = obstacle;
}

static void copy(struct scanner *scanner, size_t length)
{
    length = strnlen(scanner->next, length);
    buf_add(scanner->out, scanner->next, length);
    scanner->next += length;
}

/* Whether a "[" that follows a name is still open: a subscript is arithmetic. */
static bool in_subscript(const struct scanner *scanner)
{
    const char *at = scanner->next;
    while (at > scanner->start && !strchr("[]\n", at[-1]))
        at--;
    return at - scanner->start >= 2 && at[-1] == '[' && strchr(NAME_CHARACTERS "(", at[-2]);
}

/* Fills in the variable that comes next, if one does. */
static bool fill(struct scanner *scanner, enum quoting quoting)
{
    const struct pair *variable = substitute_at(scanner->next, scanner->variables);
    if (!variable)
        return false;
    if (is_inert(variable->value)) {
        buf_add_text(scanner->out, variable->value);
    } else {
        if (quoting < HEREDOC && !scanner->obstacle && in_subscript(scanner))
            refuse(scanner, "NAME[...]");
        buf_add_text(scanner->out, quoting == BARE ? "\"" : quoting == SINGLE ? "'\"" : "");
        buf_printf(scanner->out, "${" HOLDER "}", (size_t)(variable - scanner->variables->items));
        buf_add_text(scanner->out, quoting == BARE ? "\"" : quoting == SINGLE ? "\"'" : "");
    }
    scanner->next += strlen(variable->key) + strlen("${}");
    return true;
}

/* Copies a construct with quoting rules of its own, up to `closer`: no live value may be in it. */
static void scan_opaque(struct scanner *scanner, size_t opener, char closer, const char *name)
{
    copy(scanner, opener);
    for (int open = 1; open && *scanner->next;) {
        if (find_live(scanner->next, scanner->next + 1, scanner->variables))
            refuse(scanner, name);
        if (fill(scanner, HEREDOC))
            continue;
        open += closer == '}' && *scanner->next == '{';
        open -= *scanner->next == closer;
        copy(scanner, *scanner->next == '\\' && scanner->next[1] != '$' ? 2 : 1);
    }
}

static void scan_commands(struct scanner *scanner, bool nested);

/* Takes one step through text in which "$", "`" and "\" are special. */
static void scan_expanding(struct scanner *scanner, enum quoting quoting)
{
    const char *at = scanner->next;
    if (fill(scanner, quoting))
        return;
    if (*at == '\\' && substitute_at(at + 1, scanner->variables)) {
        refuse(scanner, "\\${...}");
        copy(scanner, 1);
    } else if (text_starts(at, "$(")) {
        copy(scanner, 2);
        scan_commands(scanner, true);
    } else if (text_starts(at, "${")) {
        scan_opaque(scanner, 2, '}', "${...${...}}");
    } else if (*at == '`') {
        scan_opaque(scanner, 1, '`', "`...`");
    } else {
        copy(scanner, *at == '\\' ? 2 : 1);
    }
}

static void scan_quoted(struct scanner *scanner)
{
    char quote = *scanner->next;
    copy(scanner, 1);
    while (*scanner->next && *scanner->next != quote) {
        if (quote == '"')
            scan_expanding(scanner, DOUBLE);
        else if (!fill(scanner, SINGLE))
            copy(scanner, 1);
    }
    copy(scanner, 1);
}

/* Drops the delimiter's quotes, so that the body can refer to variables. */
static void scan_heredoc_start(struct scanner *scanner)
{
    struct heredoc heredoc = {.indented = scanner->next[2] == '-'};
    copy(scanner, 2 + heredoc.indented);
    copy(scanner, strspn(scanner->next, " \t"));
    char quote = *scanner->next;
    heredoc.quoted = quote == '\'' || quote == '"' || quote == '\\';
    heredoc.delimiter = scanner->next + heredoc.quoted;
    heredoc.length = strspn(heredoc.delimiter, NAME_CHARACTERS "-.");
    const char *end = heredoc.delimiter + heredoc.length;
    bool closes = heredoc.quoted && quote != '\\';
    if (!heredoc.length || (closes && *end != quote) || !strchr(WORD_BREAKS, end[closes]) ||
        scanner->heredoc_count == MAX_HEREDOCS) {
        refuse(scanner, "<<");
        return;
    }
    buf_add(scanner->out, heredoc.delimiter, heredoc.length);
    scanner->next = end + closes;
    scanner->heredocs[scanner->heredoc_count++] = heredoc;
}

static void scan_heredoc(struct scanner *scanner, struct heredoc heredoc)
{
    while (*scanner->next) {
        const char *line = scanner->next + (heredoc.indented ? strspn(scanner->next, "\t") : 0);
        if (strcspn(line, "\n") == heredoc.length &&
            strncmp(line, heredoc.delimiter, heredoc.length) == 0) {
            copy(scanner, line - scanner->next + heredoc.length + 1);
            return;
        }
        while (*scanner->next && *scanner->next != '\n') {
            if (!heredoc.quoted) {
                scan_expanding(scanner, HEREDOC);
            } else if (!fill(scanner, HEREDOC)) {
                buf_add_text(scanner->out, strchr("$`\\", *scanner->next) ? "\\" : "");
                copy(scanner, 1);
            }
        }
        copy(scanner, 1);
    }
}

static void scan_line_end(struct scanner *scanner)
{
    copy(scanner, 1);
    struct heredoc heredocs[MAX_HEREDOCS];
    size_t count = scanner->heredoc_count;
    memcpy(heredocs, scanner->heredocs, sizeof heredocs);
    scanner->heredoc_count = 0;
    for (size_t i = 0; i < count; i++)
        scan_heredoc(scanner, heredocs[i]);
}

/* Scans to the end of the script or, if nested, past the ")" that ends the commands. */
static void scan_commands(struct scanner *scanner, bool nested)
{
    if (++scanner->nesting > MAX_NESTING) {
        refuse(scanner, "$(...) this deep");
        scanner->next += strlen(scanner->next);
    }
    for (int open = 1; *scanner->next && (open || !nested);) {
        const char *at = scanner->next;
        open += (*at == '(') - (*at == ')');
        if (*at == '\'' || *at == '"')
            scan_quoted(scanner);
        else if (text_starts(at, "$'"))
            scan_opaque(scanner, 2, '\'', "$'...'");
        else if (*at == '#' && (at == scanner->start || strchr(" \t\n;&|(", at[-1])))
            copy(scanner, strcspn(at, "\n"));
        else if (text_starts(at, "<<<"))
            copy(scanner, 3);
        else if (text_starts(at, "<<"))
            scan_heredoc_start(scanner);
        else if (*at == '\n')
            scan_line_end(scanner);
        else
            scan_expanding(scanner, BARE);
    }
    scanner->nesting--;
}

/* Assigns each value that needs quoting. A value that is pasted in may name an evaluator. */
static void write_holders(struct scanner *scanner)
{
    for (size_t i = 0; i < scanner->variables->count; i++) {
        const struct pair *variable = &scanner->variables->items[i];
        AUTO_FREE char *reference = mem_printf("${%s}", variable->key);
        if (!strstr(scanner->start, reference))
            continue;
        if (is_inert(variable->value)) {
            refuse(scanner, find_evaluator(variable->value));
            continue;
        }
        buf_printf(scanner->out, HOLDER "=", i);
        substitute_quote(scanner->out, variable->value);
        buf_add_char(scanner->out, '\n');
    }
}

char *substitute_script(const char *script, const struct pairs *variables, struct error *error)
{
    const struct pair *live = find_live(script, script + strlen(script), variables);
    if (!live)
        return substitute_text(script, variables);

    const char *body = text_starts(script, "#!") ? strchrnul(script, '\n') : script;
    body += body != script && *body;
    AUTO_FREE char *written = mem_strndup(script, body - script);
    AUTO_FREE char *interpreter = substitute_text(written, variables);
    AUTO_BUF struct buf out = {0};
    buf_add_text(&out, interpreter);
    struct scanner scanner = {body, body, variables, &out};
    refuse(&scanner, find_live(script, body, variables) ? "it after #!" : find_evaluator(body));
    write_holders(&scanner);
    scan_commands(&scanner, false);
    if (!scanner.obstacle)
        return buf_take(&out);
    error_set(error, "Keep the value to letters, digits and _.,:/@%+=-, or simplify the script.",
              "${%s} is \"%.80s\", which might not stay text in a script that uses %s", live->key,
              live->value, scanner.obstacle);
    return NULL;
}
