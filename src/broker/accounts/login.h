/*
 * The kinds of account in logins.yaml, each as JSON with that file's keys. An account of a kind has
 * "kind" and "settings" among its facts. For a branch that uses it, the kind's hosts and
 * placeholders take the place of the service's own, so a branch never has those of two kinds.
 */
#pragma once

#include "base/paths.h"
#include "broker/common/messages.h"

#define LOGIN_SECRET "key" /* the name of the one secret that each kind has */

json_t *logins_load(void); /* an array */
/* NULL if there is none. With a NULL `service`, the first of that kind. */
json_t *login_find(const json_t *logins, const char *service, const char *kind);
/* An array of those that the agents of a service can use in place of its key. */
json_t *logins_for(const json_t *logins, const char *service);
char *logins_name_kinds(const json_t *logins);             /* "a, b, c"; the caller frees it */
struct service_listing login_listing(const json_t *login); /* what to ask the user for */

/* Adds the services that come with one in `services`. `tools` are a template's, or empty. */
void logins_add_services(const json_t *logins, json_t *services, const struct strv *tools);
/* Changes a branch's service to fit its account, which may be NULL. */
void login_apply(const json_t *logins, json_t *service, const json_t *account, const char *proof);
/*
 * Takes a branch's services, with their pins and accounts applied, and settles between each two of
 * which one is `before` the other. The first is used unless only the second is "pinned", and is
 * otherwise marked "unused".
 */
void logins_choose(const json_t *logins, json_t *services);

/*
 * The service that needs a default account before an agent of `service` can work, or NULL. `pins`
 * has a branch's choice of account by service, and may be NULL.
 */
char *login_lacking(const struct paths *paths, const json_t *index, const char *service,
                    const json_t *pins);
