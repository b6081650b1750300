#include "personal/redact.h"

#include "base/strv.h"
#include "base/text.h"

#include <ctype.h>
#include <fnmatch.h>

#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define LOWER "abcdefghijklmnopqrstuvwxyz"
#define DIGITS "0123456789"
#define ALNUM UPPER LOWER DIGITS
#define WORD ALNUM "_-.+~%"
#define HEX4 "[[:xdigit:]][[:xdigit:]][[:xdigit:]][[:xdigit:]]"
#define BLANKS " \t\r\n"

/* Matched against the name's words, in lower case, each between dashes. */
static const char *const secret_names[] = {
    "*token-*",    "*secret*",         "*passw*",       "*passphrase*", "*credential*",
    "*cookie*",    "*apikey*",         "*-key-",        "*-keys-",      "*-key-id-",
    "*accesskey*", "*privatekey*",     "*-pass-*",      "*-pwd-*",      "*-pw-",
    "*-pat-",      "*-pin-",           "*-dsn-",        "*-auth-",      "*-oauth-",
    "*-jwt-*",     "*-bearer-*",       "*-sig-",        "*-signature-", "*-creds-*",
    "*-tokens-",   "*-authorization-", "*-session-id-", "*webhook*",
};
/* Amounts and places, which those would take for secrets. */
static const char *const harmless_names[] = {"*-max-*tokens-", "*-file-", "*-path-", "*-limit-",
                                             "*-budget-"};
static const char *const token_prefixes[] = {"sk-",   "sk_",  "gh?_", "github_pat_", "glpat-",
                                             "xox?-", "npm_", "AIza", "AKIA",        "hf_"};

static bool matches_any(const char *const *patterns, size_t count, const char *text)
{
    EACH (pattern, patterns, count)
        if (fnmatch(*pattern, text, 0) == 0)
            return true;
    return false;
}

bool redact_is_secret_name(const char *name)
{
    AUTO_BUF struct buf words = {0};
    buf_add_char(&words, '-');
    for (const unsigned char *c = (const void *)name; *c; c++) {
        buf_add_char(&words, isalnum(*c) ? (char)tolower(*c) : '-');
        if (islower(c[0]) && isupper(c[1]))
            buf_add_char(&words, '-');
    }
    buf_add_char(&words, '-');
    return matches_any(secret_names, COUNT(secret_names), words.data) &&
           !matches_any(harmless_names, COUNT(harmless_names), words.data);
}

/* Of "Bearer " or the like. */
static size_t scheme_length(const char *value)
{
    EACH_OF (scheme, "bearer ", "basic ", "token ")
        if (strncasecmp(value, *scheme, strlen(*scheme)) == 0)
            return strlen(*scheme);
    return 0;
}

/* Of "${name}" or "$NAME". */
static size_t reference_length(const char *text)
{
    size_t braced = text_starts(text, "${") ? 2 + strspn(text + 2, ALNUM "_") : 0;
    if (braced)
        return text[braced] == '}' ? braced + 1 : 0;
    return *text == '$' && isupper((unsigned char)text[1]) ? 1 + strspn(text + 1, UPPER DIGITS "_")
                                                           : 0;
}

bool redact_is_reference(const char *value)
{
    value += scheme_length(value);
    return !value[reference_length(value)];
}

bool redact_is_plain(const char *value)
{
    enum { ANY_MIX = 4, NUMBER = 8, LONGEST_WORD = 15 };
    for (const char *at = value; *(at += strspn(at, " /.,:_-~*@[]"));) {
        size_t length = strspn(at, ALNUM), reference = reference_length(at);
        bool is_word = strspn(at, UPPER) == length ||
                       (isalpha((unsigned char)*at) && 1 + strspn(at + 1, LOWER) == length);
        size_t most = strspn(at, DIGITS) == length ? NUMBER : is_word ? LONGEST_WORD : ANY_MIX;
        if (!reference && (!length || length > most))
            return false;
        at += reference ? reference : length;
    }
    return true;
}

/* A long name in camel case has few digits and capitals, but some of the latter. */
static bool is_random(const char *run, size_t length)
{
    size_t to_letter = 0, uppers = 0, lowers = 0;
    for (size_t i = 0; i < length; i++) {
        unsigned char c = run[i];
        to_letter += i && isdigit((unsigned char)run[i - 1]) && isalpha(c);
        uppers += isupper(c) != 0;
        lowers += islower(c) != 0;
    }
    bool is_name = uppers && lowers * 10 >= length * 7;
    return (length >= 12 && to_letter >= 3) || (length >= 16 && to_letter >= 2) ||
           (length >= 20 && uppers && lowers && !is_name) || (length >= 32 && !is_name);
}

/* Its signs may cut it into runs that are too short to judge. */
static bool is_base64(const char *text)
{
    size_t length = strspn(text, ALNUM "+/=_-"), uppers = 0, lowers = 0, changes = 0;
    if (length < 20 || text[length])
        return false;
    for (const unsigned char *c = (const void *)text; *c; c++) {
        uppers += isupper(*c) != 0;
        lowers += islower(*c) != 0;
        changes += isalnum(c[0]) && isalnum(c[1]) && !isupper(c[0]) != !isupper(c[1]);
    }
    return MIN(uppers, lowers) * 4 >= length && changes * 4 >= length;
}

static bool is_token(const char *word)
{
    if (is_base64(word))
        return true;
    EACH (prefix, token_prefixes, COUNT(token_prefixes)) {
        AUTO_FREE char *start = mem_strndup(word, strnlen(word, strlen(*prefix)));
        if (strlen(word) >= 20 && fnmatch(*prefix, start, 0) == 0)
            return true;
    }
    for (const char *at = word; *(at += strcspn(at, ALNUM)); at += strspn(at, ALNUM))
        if (is_random(at, strspn(at, ALNUM)))
            return true;
    return fnmatch("*" HEX4 HEX4 "-" HEX4 "-" HEX4 "-" HEX4 "-" HEX4 "*", word, 0) ==
           0; /* a UUID */
}

struct span {
    const char *start, *end;
};

/* In "://user:password@host". */
static struct span find_password(const char *at)
{
    if (!text_starts(at, "://"))
        return (struct span){0};
    at += strlen("://");
    const char *end = memrchr(at, '@', strcspn(at, "/" BLANKS));
    const char *colon = end ? memchr(at, ':', end - at) : NULL;
    return colon ? (struct span){colon + 1, end} : (struct span){0};
}

/* In curl's "-u user:password", MySQL's "-pPASSWORD", and "user:password@tcp(". `at` follows the
 * word. */
static struct span find_login(const char *text, const char *word, const char *at)
{
    size_t length = strcspn(at + (*at != '\0'), "\"')" BLANKS);
    if (*at == ' ' && (text_equal(word, "-u") || text_equal(word, "--user"))) {
        const char *login = at + 1 + strspn(at + 1, "\\\"'"),
                   *end = login + strcspn(login, "\\\"')" BLANKS);
        const char *colon = memchr(login, ':', end - login);
        if (colon && colon + 1 + strspn(colon + 1, DIGITS "*") < end) /* not docker's 1000:1000 */
            return (struct span){colon + 1, end};
    }
    if (text_starts(word, "-p") && word[2] && (strstr(text, "mysql") || strstr(text, "mariadb")))
        return (struct span){at - strlen(word) + 2, at + strcspn(at, "\"')" BLANKS)};
    const char *host = *at == ':' ? memmem(at, length + 1, "@tcp(", strlen("@tcp(")) : NULL;
    return host ? (struct span){at + 1, host} : (struct span){0};
}

/* In "name=value", "name: value", "--name value" or "Bearer value". `at` follows the word. */
static struct span find_value(const char *word, const char *at, bool in_query)
{
    const char *sign = at + strspn(at, "\\\"' ");
    bool is_assigned = *sign == '=' || *sign == ':';
    bool is_followed = *at == ' ' && (*word == '-' || strcasecmp(word, "bearer") == 0);
    if (!(is_assigned || is_followed) || !redact_is_secret_name(word))
        return (struct span){0};
    at = is_assigned ? sign + 1 : at;
    at += strspn(at, " \\");
    char quote[] = {*at == '"' || *at == '\'' ? *at++ : '\0', '\0'};
    at += scheme_length(at);
    size_t length = strcspn(at, *quote ? quote : in_query ? "&#\"'" BLANKS : "\"'" BLANKS);
    length -= length && strchr(")\\", at[length - 1]);
    bool is_none = (length == 1 && *at == '*') || (!is_assigned && text_starts(at, "--"));
    return is_none || text_starts(at, "$(") ? (struct span){0} : (struct span){at, at + length};
}

/* A digest or a commit is no secret. Base64 goes on past slashes, but a path or URL does not. */
static struct span find_token(const char *text, const char *word, const char *at)
{
    const char *start = at - strlen(word);
    bool is_pinned = (start > text && strchr("@#", start[-1])) ||
                     (start - text >= 7 && text_starts(start - 7, "sha256:"));
    if ((is_pinned && !word[strspn(word, DIGITS "abcdef")]) || !is_token(word))
        return (struct span){0};
    if (*text != '/' && !text[strspn(text, ALNUM "+/=")])
        return (struct span){text, text + strlen(text)};
    return (struct span){start, at};
}

char *redact_text(const char *text)
{
    if (strstr(text, "PRIVATE KEY") || is_base64(text))
        return mem_strdup(REDACTED);
    struct buf out = {0};
    const char *copied = text;
    for (const char *at = text; *at;) {
        size_t length = strspn(at, WORD);
        AUTO_FREE char *word = mem_strndup(at, length);
        bool in_query = at > text && strchr("?&", at[-1]);
        struct span secret = length ? find_token(text, word, at + length) : find_password(at);
        if (length && !secret.start)
            secret = find_value(word, at + length, in_query);
        if (length && !secret.start)
            secret = find_login(text, word, at + length);
        at += length ? length : 1;
        if (!secret.start || secret.start + reference_length(secret.start) == secret.end)
            continue;
        buf_add(&out, copied, secret.start - copied);
        buf_add_text(&out, REDACTED);
        at = copied = secret.end;
    }
    if (out.length)
        buf_add_text(&out, copied);
    return out.data;
}
