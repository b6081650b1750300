/* The "broker" key of config.yaml. */
#pragma once

#include "base/config.h"
#include "broker/policy/policy.h"

struct endpoint {
    char *host;
    int port;
};

struct upstream_proxy {
    struct endpoint at;  /* no host if there is none */
    char *authorization; /* a header's value, or NULL */
};

struct broker_settings {
    json_t *resolve; /* "HOST:PORT" or "HOST" to "HOST:PORT" or "HOST" */
    json_t *allow;   /* rules for every branch, as text */
    json_t *ask;     /* the same */
    int ask_seconds;
    struct rules private_hosts;
    struct strv extra_ca, no_proxy;
    struct upstream_proxy http_proxy, https_proxy;
    bool fast_path;
    bool fake_ip; /* the host's VPN stands in for names with addresses of its own */
};

#define AUTO_SETTINGS __attribute__((cleanup(settings_free)))

/* `fallback_proxy`, which may be NULL, counts if nothing else names one. Free them either way. */
bool settings_load(struct broker_settings *settings, const struct paths *paths,
                   const char *fallback_proxy, struct error *error);
void settings_free(struct broker_settings *settings);
/* A number that changes when the file does. */
uint64_t settings_stamp(const struct paths *paths);

/* True, with a `target` that the caller frees, if "resolve" sends that place elsewhere. */
bool settings_redirect(const struct broker_settings *settings, const char *host, int port,
                       struct endpoint *target);
const struct upstream_proxy *settings_proxy(const struct broker_settings *settings,
                                            const char *host, bool plain_http); /* or NULL */

bool settings_read_extra_ca(struct strv *files, const struct yaml_node *node,
                            const struct paths *paths, struct error *error);
