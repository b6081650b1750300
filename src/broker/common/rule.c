#include "broker/common/rule.h"

#include "base/text.h"

#include <ctype.h>

enum { LONGEST_HOST = 253 };

char *rule_clean_host(const char *text)
{
    size_t length = strlen(text) - text_ends(text, ".");
    if (!length || length > LONGEST_HOST || strchr(".-", text[0]) || strstr(text, ".."))
        return NULL;
    char *host = mem_strndup(text, length);
    for (char *c = host; *c; c++) {
        *c = tolower((unsigned char)*c);
        if (!strchr("abcdefghijklmnopqrstuvwxyz0123456789._-", *c)) {
            free(host);
            return NULL;
        }
    }
    return host;
}

static bool parse_methods(const char *text, size_t length, struct rule *rule)
{
    AUTO_FREE char *list = mem_strndup(text, length);
    EACH_OF (method, "GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS") {
        char *typed = strcasestr(list, *method);
        if (typed)
            memcpy(typed, *method, strlen(*method));
    }
    strv_split(&rule->methods, list, ", ");
    return !list[strspn(list, "ABCDEFGHIJKLMNOPQRSTUVWXYZ, ")];
}

static bool parse_place(char *place, struct rule *rule)
{
    char *colon = strchr(place, ':');
    long port = RULE_WEB_PORTS;
    if (colon && text_equal(colon, ":*"))
        port = RULE_ANY_PORT;
    else if (colon && !text_parse_int(colon + 1, 1, 65535, &port))
        return false;
    rule->port = (int)port;
    place[strcspn(place, ":")] = '\0';
    bool wild = text_starts(place, "*.");
    AUTO_FREE char *host =
        text_equal(place, "*") ? mem_strdup("*") : rule_clean_host(wild ? place + 2 : place);
    rule->host = host ? mem_printf("%s%s", wild ? "*." : "", host) : NULL;
    return host;
}

bool rule_parse(const char *text, struct rule *rule, struct error *error)
{
    *rule = (struct rule){0};
    const char *space = strrchr(text, ' ');
    const char *rest = space ? space + 1 : text;
    if (text_starts(rest, "http://") || text_starts(rest, "https://"))
        rest = strchr(rest, '/') + 2;
    AUTO_FREE char *place = mem_strndup(rest, strcspn(rest, "/"));
    const char *path = strchr(rest, '/');
    rule->path = path && path[1] ? mem_strdup(path) : NULL;
    bool plain =
        !rule->path || (!strpbrk(path, "*?#%") && rule_covers_request(rule, "", path, false));
    for (const char *c = text; *c; c++)
        plain &= *c >= ' ' && *c <= '~';
    if (plain && (!space || parse_methods(text, space - text, rule)) && parse_place(place, rule))
        return true;
    AUTO_FREE char *safe = text_safe(text, TEXT_ONE_LINE);
    return error_set(error,
                     "Write a host as in example.com, *.example.com, db.example.com:5432 or "
                     "\"GET example.com/docs\".",
                     "\"%.100s\" is not a valid network rule", safe);
}

char *rule_format(const struct rule *rule)
{
    struct buf text = {0};
    AUTO_FREE char *methods = strv_join(&rule->methods, ",");
    buf_printf(&text, "%s%s%s", methods, *methods ? " " : "", rule->host);
    if (rule->port == RULE_ANY_PORT)
        buf_add_text(&text, ":*");
    else if (rule->port)
        buf_printf(&text, ":%d", rule->port);
    buf_add_text(&text, text_or(rule->path, ""));
    return buf_take(&text);
}

void rule_free(struct rule *rule)
{
    free(rule->host);
    free(rule->path);
    strv_free(&rule->methods);
    *rule = (struct rule){0};
}

static bool is_web_port(long port)
{
    return port == 80 || port == 443;
}

char *rule_for_target(const char *host, int port)
{
    return is_web_port(port) ? mem_strdup(host) : mem_printf("%s:%d", host, port);
}

char *rule_for_url(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    const char *start = scheme_end ? scheme_end + 3 : url;
    const char *at = memrchr(start, '@', strcspn(start, "/"));
    start = at ? at + 1 : start;
    AUTO_FREE char *place = mem_strndup(start, strcspn(start, "/?#"));
    char *colon = strchr(place, ':');
    long port = !scheme_end || text_starts(url, "ssh:") ? 22
                : text_starts(url, "git:")              ? 9418
                                                        : 443;
    if (scheme_end ? colon && !text_parse_int(colon + 1, 1, 65535, &port) : !colon)
        return NULL;
    place[strcspn(place, ":")] = '\0';
    AUTO_FREE char *host = rule_clean_host(place);
    return host ? rule_for_target(host, (int)port) : NULL;
}

bool rule_covers(const struct rule *rule, const char *host, int port)
{
    bool named =
        rule->host[0] == '*' ? text_ends(host, rule->host + 1) : text_equal(host, rule->host);
    return named &&
           (rule->port == RULE_WEB_PORTS ? is_web_port(port)
                                         : rule->port == RULE_ANY_PORT || rule->port == port);
}

bool rule_is_partial(const struct rule *rule)
{
    return rule->path || rule->methods.count;
}

void rule_percent_decode(char *text)
{
    char *out = text;
    for (const char *in = text; *in; in++) {
        bool escape =
            in[0] == '%' && isxdigit((unsigned char)in[1]) && isxdigit((unsigned char)in[2]);
        long byte = escape ? strtol((char[]){in[1], in[2], '\0'}, NULL, 16) : 0;
        *out++ = byte ? (char)byte : *in;
        in += byte ? 2 : 0;
    }
    *out = '\0';
}

/* `loosely`: in any case, and with or without the ".git" that a repository's name may have. */
static bool is_under(const char *path, const char *prefix, bool loosely)
{
    size_t length = strlen(prefix) - text_ends(prefix, "/"), suffix = strlen(".git");
    if (loosely && length > suffix && strncasecmp(prefix + length - suffix, ".git", suffix) == 0 &&
        prefix[length - suffix - 1] != '/')
        length -= suffix;
    if ((loosely ? strncasecmp : strncmp)(path, prefix, length) != 0)
        return false;
    path += length + (loosely && strncasecmp(path + length, ".git", suffix) == 0 ? suffix : 0);
    return !*path || *path == '/';
}

bool rule_covers_request(const struct rule *rule, const char *method, const char *target,
                         bool in_doubt)
{
    if (*method && rule->methods.count && !strv_contains(&rule->methods, method))
        return false;
    if (!rule->path)
        return true;
    AUTO_FREE char *path = mem_strndup(target, strcspn(target, "?"));
    bool literally = is_under(path, rule->path, false);
    rule_percent_decode(path);
    if (strpbrk(path, "\\;%#") || strstr(path, "//") || strstr(path, "/./") ||
        strstr(path, "/..") || text_ends(path, "/."))
        return in_doubt;
    return in_doubt ? is_under(path, rule->path, true) : literally;
}
