/* Checks single values and gives each its one spelling. */
#include "template/tidy.h"

#include "base/text.h"
#include "template/definition.h"

#include <ctype.h>
#include <utf8proc.h>

#define WORD_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"

enum { MAX_NAME = 100 };

static bool is_letter_or_digit(int32_t code)
{
    utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_ND;
}

const char *tidy_name(char **text)
{
    if (strlen(*text) > MAX_NAME)
        return "a name of at most 100 bytes";
    AUTO_FREE char *name = (char *)utf8proc_NFC((const utf8proc_uint8_t *)*text);
    if (!name)
        return "valid UTF-8";
    for (size_t at = 0, length = strlen(name); at < length;) {
        int32_t code;
        bool punctuation = name[at] == '_' || (at && strchr(".-+", name[at]));
        at += text_decode(name + at, length - at, &code);
        if (!punctuation && !is_letter_or_digit(code))
            return "a name: letters and digits, with \".\", \"-\", \"_\" or \"+\" between them";
    }
    mem_replace(text, name);
    return NULL;
}

const char *tidy_line(char **text)
{
    return strpbrk(*text, "\r\n") ? "a single line" : NULL;
}

const char *tidy_argument(char **text)
{
    return **text == '-' ? "allowed to start with \"-\"" : tidy_line(text);
}

const char *tidy_variable(char **text)
{
    if (isdigit((unsigned char)**text) || (*text)[strspn(*text, WORD_CHARACTERS)])
        return "a variable name: letters, digits and \"_\"";
    return NULL;
}

const char *tidy_guest_path(char **text)
{
    const char *path = *text;
    bool at_home = text_equal(path, "~") || text_starts(path, "~/");
    AUTO_STRV struct strv parts = strv_pieces(path[0] == '/' ? "" : DEFINITION_HOME, "/");
    strv_split(&parts, path + at_home, "/");

    AUTO_BUF struct buf clean = {0};
    EACH (part, parts.items, parts.count) {
        if (text_equal(*part, ".."))
            buf_truncate(&clean, clean.length ? strrchr(clean.data, '/') - clean.data : 0);
        else if (!text_equal(*part, "."))
            buf_printf(&clean, "/%s", *part);
    }
    mem_replace(text, clean.length ? clean.data : "/");
    return tidy_line(text);
}

const char *tidy_url(char **text)
{
    return definition_is_url(*text) && !strpbrk(*text, " \t\n") ? NULL : "an http or https URL";
}

const char *tidy_git_url(char **text)
{
    /* "ext::COMMAND" and its kin make git run a program. */
    if (text_starts(*text + strspn(*text, WORD_CHARACTERS "+.-"), "::"))
        return "a URL that git fetches by itself";
    return tidy_argument(text);
}

const char *tidy_sha256(char **text)
{
    for (char *digit = *text; *digit; digit++)
        *digit = (char)tolower((unsigned char)*digit);
    if (strlen(*text) != 64 || strspn(*text, "0123456789abcdef") != 64)
        return "a SHA-256 checksum: 64 hexadecimal digits";
    return NULL;
}

const char *tidy_arch(char **text)
{
    if (strcasecmp(*text, "x86_64") == 0 || strcasecmp(*text, "amd64") == 0)
        mem_replace(text, "x86_64");
    else if (strcasecmp(*text, "aarch64") == 0 || strcasecmp(*text, "arm64") == 0)
        mem_replace(text, "aarch64");
    else
        return "x86_64 or aarch64";
    return NULL;
}
