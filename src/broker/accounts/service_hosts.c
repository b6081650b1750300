#include "broker/accounts/service_hosts.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/service.h"
#include "broker/policy/policy.h"
#include "template/substitute.h"

#include <arpa/inet.h>

#define SEPARATORS ", "

static bool is_built_in(const char *host)
{
    json_auto_t *document = json_pack("{so}", "services", services_built_in());
    struct policy policy;
    policy_load(&policy, document);
    bool served = policy_route(&policy, &(struct policy_request){host, 443});
    policy_free(&policy);
    return served;
}

/* So that a slip of the user's cannot send a key to more places, or other ones, than was meant. */
static bool check_host(const char *text, const json_t *others, const char *setting,
                       struct error *error)
{
    AUTO_FREE char *host = rule_clean_host(text);
    if (!host || inet_aton(host, &(struct in_addr){0}))
        return error_set(error, "Give a name such as ci.example.com, with no scheme or port.",
                         "the %s is not a host's name", setting);
    if (is_built_in(host))
        return error_set(error, NULL, "%s belongs to a built-in service", host);
    EACH_MEMBER (name, other, (json_t *)others) {
        const char *taken = record_text(json_object_get(other, "hosts"), setting);
        if (taken && strcasecmp(taken, host) == 0)
            return error_set(error, "Remove that one, or give its name to replace it.",
                             "the account %s is for %s already", name, host);
    }
    return true;
}

bool service_hosts_record(const struct paths *paths, const struct service_listing *service,
                          const char *account, const json_t *values, json_t *facts,
                          struct error *error)
{
    json_auto_t *index = accounts_load(paths, NULL);
    json_t *others = json_object_get(json_object_get(index, service->name), "accounts");
    json_object_del(others, account);
    json_auto_t *hosts = json_object();
    EACH (setting, service->settings, service->setting_count) {
        const char *value = setting->names_host ? record_text(values, setting->name) : NULL;
        if (!value)
            continue;
        bool in_list = strchr(setting->name, '.');
        AUTO_STRV struct strv names = strv_pieces(value, in_list ? "" : SEPARATORS);
        EACH (name, names.items, names.count)
            if (!check_host(*name, in_list ? others : NULL, setting->name, error))
                return false;
        json_object_set_new(hosts, setting->name, json_string(value));
    }
    if (json_object_size(hosts))
        json_object_set(facts, "hosts", hosts);
    return true;
}

/* A domain that is one setting alone may stand for several hosts. */
static void add_rules(json_t *rules, const char *rule, const struct pairs *hosts)
{
    const char *path = strchrnul(rule, '/');
    AUTO_FREE char *domain = mem_strndup(rule, path - rule);
    AUTO_FREE char *filled = substitute_text(domain, hosts);
    AUTO_STRV struct strv names = strv_pieces(filled, SEPARATORS);
    const struct pair *first = substitute_at(domain, hosts);
    if (strstr(filled, "${") || (names.count > 1 && !(first && text_equal(first->value, filled))))
        return;
    EACH (name, names.items, names.count)
        json_array_append_new(rules, json_sprintf("%s%s", *name, path));
}

static json_t *fill(const json_t *service, const char *name, const json_t *account, bool is_usual)
{
    json_t *copy = json_deep_copy(service), *settings = json_object_get(copy, "settings");
    json_t *named = json_object_get(account, "hosts");
    struct pairs hosts = {0};
    EACH_ITEM (setting, settings) {
        const char *key = record_text(setting, "name");
        const char *value = record_text_or(setting, "value", record_text(named, key));
        if (value)
            pairs_set(&hosts, NULL, key, value);
    }
    EACH_ITEM (auth, json_object_get(copy, "auth")) {
        const char *list = record_text(auth, "list");
        json_t *rules = json_array();
        EACH_ITEM (rule, json_object_get(auth, "rules")) {
            if (list || is_usual)
                add_rules(rules, json_string_value(rule), &hosts);
        }
        json_object_set_new(auth, "rules", rules);
        AUTO_FREE char *label = list ? mem_printf("%s.label", list) : NULL;
        if (label)
            json_array_append_new(settings, PACK(service_setting, label, .value = name));
    }
    pairs_free(&hosts);
    json_object_update_new(copy, json_pack("{ss ss* sO*}", "account", name, "account_id",
                                           record_text(account, "id"), "hosts", named));
    return copy;
}

bool service_hosts_expand(const json_t *service, const json_t *index, json_t *services)
{
    const char *space = record_text(service, "name"), *pinned = record_text(service, "account");
    bool names_hosts = false, repeats = false;
    EACH_ITEM (auth, json_object_get(service, "auth")) {
        repeats |= record_text(auth, "list") && !pinned;
        EACH_ITEM (rule, json_object_get(auth, "rules")) {
            names_hosts |= strstr(json_string_value(rule), "${") != NULL;
        }
    }
    const json_t *usual = accounts_find(index, space, pinned, &(const char *){0}, NULL);
    size_t before = json_array_size(services);
    EACH_MEMBER (name, account, json_object_get(json_object_get(index, space), "accounts")) {
        if (names_hosts && (repeats || account == usual))
            json_array_append_new(services, fill(service, name, account, account == usual));
    }
    return json_array_size(services) > before;
}
