/* What a user gives to name an Incus server: its address, and a trust token. */
#pragma once

#include "base/error.h"

enum address_kind { ADDRESS_UNIX, ADDRESS_HTTPS, ADDRESS_SSH };

struct address {
    enum address_kind kind;
    char *user, *host; /* may be NULL */
    int port;          /* 0 if none was given */
    char *path;        /* of Incus's socket; NULL for the usual places */
};

/* Where Incus's socket may be, the most capable first. */
extern const char *const address_usual_sockets[];

/* unix:[PATH], https://HOST[:PORT] or ssh://[USER@]HOST[:PORT][/PATH]. Free it either way. */
bool address_parse(const char *text, struct address *address, struct error *error);
void address_free(struct address *address);

/* The fingerprint of the server that issued a token, which the caller frees; or NULL. */
char *address_read_token(const char *token, struct error *error);
/* A SHA-256 in hex, with or without colons, as 64 small digits. The caller frees it. */
char *address_read_fingerprint(const char *text, struct error *error);
