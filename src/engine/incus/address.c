#include "engine/incus/address.h"

#include "base/base64.h"
#include "base/record.h"
#include "base/text.h"

#include <ctype.h>

#define FORMS "Give unix:PATH, https://HOST[:PORT] or ssh://[USER@]HOST[:PORT][/SOCKET]."

const char *const address_usual_sockets[] = {"/var/lib/incus/unix.socket", "/run/incus/unix.socket",
                                             "/var/lib/incus/unix.socket.user",
                                             "/run/incus/unix.socket.user", NULL};

static bool is_host(const char *host)
{
    for (const char *c = host; *c; c++)
        if (!isascii(*c) || !(isalnum((unsigned char)*c) || strchr("-._:%", *c)))
            return false;
    return *host && *host != '-';
}

static bool parse_authority(const char *text, const char *rest, struct address *address,
                            struct error *error)
{
    AUTO_FREE char *authority = mem_strndup(rest, strcspn(rest, "/"));
    const char *path = rest + strlen(authority);
    address->path = *path && path[1] ? mem_strdup(path) : NULL;
    const char *at = strrchr(authority, '@');
    const char *host = at ? at + 1 : authority;
    address->user = at ? mem_strndup(authority, at - authority) : NULL;
    const char *bracket = *host == '[' ? strchr(host, ']') : NULL;
    const char *after = bracket ? bracket + 1 : strchrnul(host, ':');
    address->host =
        bracket ? mem_strndup(host + 1, bracket - host - 1) : mem_strndup(host, after - host);
    long port = 0;
    if (address->user && strchr(address->user, ':'))
        return error_set(error, "Log in with a key.", "an address cannot hold a password");
    if (!is_host(address->host) || (address->user && !*address->user))
        return error_set(error, FORMS, "\"%s\" names no host", text);
    if (*after && (*after != ':' || !text_parse_int(after + 1, 1, 65535, &port)))
        return error_set(error, "Put an IPv6 address in brackets. A port is from 1 to 65535.",
                         "\"%s\" has no valid port", text);
    address->port = (int)port;
    return address->kind == ADDRESS_SSH || !(address->user || address->path) ||
           error_set(error, FORMS, "\"%s\" has more than a host and a port", text);
}

bool address_parse(const char *text, struct address *address, struct error *error)
{
    *address = (struct address){0};
    if (text_starts(text, "unix:")) {
        const char *path = text + strlen(text_starts(text, "unix://") ? "unix://" : "unix:");
        address->path = *path ? mem_strdup(path) : NULL;
        return !*path || *path == '/' ||
               error_set(error, FORMS, "the socket's path in \"%s\" is not absolute", text);
    }
    address->kind = text_starts(text, "ssh://") ? ADDRESS_SSH : ADDRESS_HTTPS;
    if (!text_starts(text, "ssh://") && !text_starts(text, "https://"))
        return error_set(error, FORMS, "\"%s\" is not an address of Incus", text);
    return parse_authority(text, strstr(text, "//") + 2, address, error);
}

void address_free(struct address *address)
{
    free(address->user);
    free(address->host);
    free(address->path);
    *address = (struct address){0};
}

char *address_read_token(const char *token, struct error *error)
{
    AUTO_BUF struct buf text = {0};
    json_auto_t *fields = base64_decode(token, strlen(token), &text)
                              ? json_loadb(buf_text(&text), text.length, 0, NULL)
                              : NULL;
    char *fingerprint = address_read_fingerprint(record_text_or(fields, "fingerprint", ""), NULL);
    if (fingerprint && record_text(fields, "secret") && record_text(fields, "client_name"))
        return fingerprint;
    free(fingerprint);
    error_set(error, "On the server, `incus config trust add NAME` prints one. Copy all of it.",
              "that is not a trust token");
    return NULL;
}

char *address_read_fingerprint(const char *text, struct error *error)
{
    enum { DIGITS = 64 };
    AUTO_BUF struct buf digits = {0};
    for (const char *c = text; *c; c++)
        if (*c != ':')
            buf_add_char(&digits, (char)tolower((unsigned char)*c));
    if (digits.length == DIGITS && strspn(digits.data, "0123456789abcdef") == DIGITS)
        return buf_take(&digits);
    error_set(error, "On the server, `incus info` shows it as certificate_fingerprint.",
              "a fingerprint is 64 hexadecimal digits");
    return NULL;
}
