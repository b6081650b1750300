#include "broker/accounts/login.h"

#include "base/asset.h"
#include "base/record.h"
#include "base/text.h"
#include "base/yaml.h"
#include "broker/accounts/account.h"
#include "template/substitute.h"

static json_t *from_yaml(const struct yaml_node *node, bool is_flag)
{
    if (node->text)
        return is_flag ? json_boolean(text_equal(node->text, "true")) : json_string(node->text);
    json_t *json = node->kind == YAML_MAP ? json_object() : json_array();
    for (size_t i = 0; i < node->count; i++) {
        const char *key = node->kind == YAML_MAP ? node->keys[i]->text : NULL;
        json_t *item =
            from_yaml(node->items[i], text_equal(key, "secret") || text_equal(key, "create"));
        if (key)
            json_object_set_new(json, key, item);
        else
            json_array_append_new(json, item);
    }
    return json;
}

json_t *logins_load(void)
{
    const char *text = asset_text("src/broker/accounts/logins.yaml");
    AUTO_YAML struct yaml_tree *tree = yaml_parse("logins.yaml", text, strlen(text), NULL);
    return from_yaml(yaml_root(tree), false);
}

json_t *login_find(const json_t *logins, const char *service, const char *kind)
{
    EACH_ITEM (login, logins) {
        if (text_equal(record_text(login, "kind"), kind) &&
            (!service || text_equal(record_text(login, "service"), service)))
            return login;
    }
    return NULL;
}

json_t *logins_for(const json_t *logins, const char *service)
{
    json_t *found = json_array();
    EACH_ITEM (login, logins) {
        if (record_text(login, "kind") &&
            text_equal(record_text_or(login, "before", record_text(login, "service")), service))
            json_array_append(found, login);
    }
    return found;
}

char *logins_name_kinds(const json_t *logins)
{
    AUTO_STRV struct strv kinds = {0};
    EACH_ITEM (login, logins) {
        strv_add(&kinds, record_text(login, "kind"));
    }
    return strv_join(&kinds, ", ");
}

struct service_listing login_listing(const json_t *login)
{
    json_auto_t *json = json_pack("{ss sO* sO*}", "name", record_text(login, "service"), "settings",
                                  json_object_get(login, "asks"), "placeholders",
                                  json_object_get(login, "placeholders"));
    return service_listing_read(json);
}

static json_t *named(const json_t *services, const char *name)
{
    EACH_ITEM (service, services) {
        if (text_equal(record_text(service, "name"), name))
            return service;
    }
    return NULL;
}

/* Not if only another agent brings it, which could not use that login. */
static bool is_wanted(const json_t *service, const struct strv *tools)
{
    return service && (!tools->count || record_text(service, "account") ||
                       strv_contains(tools, record_text_or(service, "tool", "")));
}

void logins_add_services(const json_t *logins, json_t *services, const struct strv *tools)
{
    EACH_ITEM (login, logins) {
        const char *name = record_text(login, "service"), *other = record_text(login, "before");
        if (other && !named(services, name) && is_wanted(named(services, other), tools))
            json_array_append_new(services,
                                  json_pack("{ss ss ss sb s[] so s[] s[]}", "name", name, "tool",
                                            name, "before", other, "model", true, "settings",
                                            "auth", json_deep_copy(json_object_get(login, "auth")),
                                            "placeholders", "stand_ins"));
    }
}

/* A copy with each ${NAME} filled in. */
static json_t *fill(json_t *json, const struct pairs *values)
{
    if (json_is_string(json)) {
        AUTO_FREE char *text = substitute_text(json_string_value(json), values);
        return json_string(text);
    }
    json_t *copy = json_copy(json);
    EACH_ITEM (item, json) {
        json_array_set_new(copy, item_index, fill(item, values));
    }
    EACH_MEMBER (key, member, json) {
        json_object_set_new(copy, key, fill(member, values));
    }
    return copy;
}

void login_apply(const json_t *logins, json_t *service, const json_t *account, const char *proof)
{
    const char *kind = record_text(account, "kind");
    json_t *login = login_find(logins, record_text_or(service, "name", ""), kind);
    if (!login)
        return;
    struct pairs values = {0};
    EACH_MEMBER (name, value, json_object_get(account, "settings")) {
        pairs_set(&values, NULL, name, text_or(json_string_value(value), ""));
    }
    pairs_set(&values, NULL, "proof", text_or(proof, ""));
    json_auto_t *filled = fill(login, &values);
    pairs_free(&values);
    if (kind)
        json_object_update_new(service,
                               json_pack("{ss ss* s[o] s[]}", "kind", kind, "account_id",
                                         record_text(account, "id"), "settings",
                                         PACK(service_setting, LOGIN_SECRET, .secret = true),
                                         "placeholders"));
    EACH_OF (key, "auth", "placeholders", "env", "files", "quiet", "lasts")
        if (json_object_get(filled, *key))
            json_object_set(service, *key, json_object_get(filled, *key));
}

static void give_way(json_t *service, const json_t *login)
{
    AUTO_STRV struct strv withheld = {0};
    record_unpack_list(json_object_get(login, "withholds"), &withheld);
    json_t *placeholders = json_object_get(service, "placeholders");
    for (size_t i = json_array_size(placeholders); i-- > 0;)
        if (strv_contains(&withheld, record_text(json_array_get(placeholders, i), "env")))
            json_array_remove(placeholders, i);
    json_object_del(service, "files");
}

void logins_choose(const json_t *logins, json_t *services)
{
    EACH_ITEM (login, logins) {
        json_t *first = named(services, record_text(login, "service"));
        json_t *second = named(services, record_text_or(login, "before", ""));
        if (!record_text(first, "before") || !second)
            continue;
        bool pinned = record_bool(first, "pinned");
        if (pinned || (record_text(first, "kind") && !record_bool(second, "pinned")))
            give_way(second, login);
        else if (record_text(first, "kind"))
            json_object_set_new(first, "unused", json_true());
    }
}

char *login_lacking(const struct paths *paths, const json_t *index, const char *service,
                    const json_t *pins)
{
    json_auto_t *logins = logins_load();
    const char *used = service, *name = NULL;
    EACH_ITEM (login, logins) {
        const char *first = record_text(login, "service");
        if (text_equal(record_text(login, "before"), service) &&
            (record_text(pins, first) ||
             (!record_text(pins, service) && accounts_find(index, first, NULL, &name, NULL))))
            used = first;
    }
    const json_t *account = accounts_find(index, used, NULL, &name, NULL);
    bool ready = account && !account_has_ended(paths, used, name, account);
    return ready || record_text(pins, used) ? NULL : mem_strdup(used);
}
