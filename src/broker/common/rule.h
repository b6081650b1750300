/* A rule: "[METHOD,... ]HOST[:PORT][/PATH]". doc/network.md has the meaning of each part. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum { RULE_WEB_PORTS = 0, RULE_ANY_PORT = -1 };

struct rule {
    char *host; /* a name, an IPv4 address, "*.SUFFIX" or "*" */
    int port;
    struct strv methods; /* none for any */
    char *path;          /* or NULL */
};

#define AUTO_RULE __attribute__((cleanup(rule_free)))

/* Also takes an http or https URL. Free the rule either way. */
bool rule_parse(const char *text, struct rule *rule, struct error *error);
char *rule_format(const struct rule *rule); /* the one spelling of it */
void rule_free(struct rule *rule);
/* The rule for just that, or for the host of a URL or git address; NULL if it names none. */
char *rule_for_target(const char *host, int port);
char *rule_for_url(const char *url);

/* In lower case with no final dot, or NULL if it is no host name. The caller frees it. */
char *rule_clean_host(const char *text);
bool rule_covers(const struct rule *rule, const char *host, int port);
bool rule_is_partial(const struct rule *rule); /* it looks at requests */
/* A target that a server might read as another path passes only if `in_doubt`. */
bool rule_covers_request(const struct rule *rule, const char *method, const char *target,
                         bool in_doubt);
void rule_percent_decode(char *text); /* in place; %00 stays */
