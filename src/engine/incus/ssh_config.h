/* The entries of OpenSSH's client configuration that say where and as whom to log in. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* As in OpenSSH, the first value wins: set what the address gave before reading. */
struct ssh_config {
    char *host_name, *user, *key_alias, *agent;
    int port;
    struct strv identities, known_hosts;
    char *identities_only;
    char *proxy_kind, *proxy; /* ProxyJump or ProxyCommand, and its value */
};

/* Adds what the text says for `host`. `home` is for Include, which is not followed without it. */
bool ssh_config_parse(struct ssh_config *config, const char *file, const char *text,
                      const char *host, const char *home, struct error *error);
/* Reads the user's file and the system's, fills in the defaults, and expands ~ and % tokens. */
bool ssh_config_load(struct ssh_config *config, const char *host, const char *home,
                     struct error *error);
void ssh_config_free(struct ssh_config *config);
