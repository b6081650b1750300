/* What network a branch gets. */
#pragma once

#include "branch/branch.h"
#include "broker/common/messages.h"
#include "template/recipe.h"

/*
 * Sets a new machine's network, before its first start. `args` are NULL for a build's machine.
 * `recipe` is its template's, or NULL for a copy of a branch, whose mode and settings it has.
 */
bool egress_choose(struct branch *branch, const struct create_request *args,
                   const struct recipe *recipe, struct error *error);

/* The user's rules, as arrays of text. */
struct user_rules {
    json_t *allow, *deny, *ask;
};
CODEC(user_rules, FIELD(allow), FIELD(deny), FIELD(ask));

/* What is stored with a branch. */
struct egress {
    char *template;        /* under which name its template's rules are stored */
    struct strv templates; /* the same for each in its chain */
    struct user_rules rules;
    json_t *declared; /* the rules that its template asks for */
    json_t *services; /* see service.h */
    json_t *pins;     /* the user's choice of account, by service */
    char *proof;      /* what its placeholders end in */
    bool build;       /* it is a build's machine */
    bool learns;      /* and is trusted to say where packages come from */
    int64_t tokens;
    struct strv tools; /* that its template installs */
};
CODEC(egress, FIELD(template), FIELD(templates), FLAT(rules, user_rules), FIELD(declared),
      FIELD(services), FIELD(pins), FIELD(proof), FIELD(build), FIELD(learns), FIELD(tokens),
      IF_SET(tools));

extern const struct setting egress_setting;
struct egress *egress_settings(const struct branch *branch);
struct network_listing *egress_listing(const struct branch *branch);
json_t *egress_list(json_t **list); /* that array, made if need be */
/* Takes SERVICE=ACCOUNT. Without `pinning`, takes SERVICE and leaves it to the template again. */
bool egress_pin(struct branch *branch, const char *text, bool pinning, struct error *error);
/*
 * A copy of the services that have an account, with the pins applied, and "subscription" for such
 * an account. The rest are added to `keyless`, which may be NULL.
 */
json_t *egress_services(struct branch *branch, json_t *keyless);
/*
 * The service to log in to before an agent of `service` can work in that branch, which need not
 * exist yet. NULL if there is none, or after an error. The caller frees it.
 */
char *egress_lacking_login(struct core *core, const struct create_request *args,
                           const char *service, struct error *error);
void egress_show_credentials(struct branch *branch); /* names those services in its listing */
/* See policy.h. `mirrors` are the host's. */
json_t *egress_policy(struct branch *branch, const json_t *mirrors);

/* DATA/network/TEMPLATE.json. */
struct template_rules {
    struct user_rules rules;
    json_t *sources; /* where its build found that packages come from */
};
CODEC(template_rules, FLAT(rules, user_rules), FIELD(sources));

bool egress_load_template(const struct core *core, const char *name, struct template_rules *rules,
                          struct error *error);
bool egress_save_template(const struct core *core, const char *name,
                          const struct template_rules *rules, struct error *error);
/* Adds the rules to those of the branch's template, as `net allow --template` does. */
bool egress_allow_for_template(struct branch *branch, const struct strv *rules,
                               struct error *error);
/* Drops the hosts and accounts that the user gave the branch beyond its template's. */
void egress_drop_grants(struct branch *branch);
