#include "broker/accounts/service.h"

#include "base/asset.h"
#include "base/codec.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/login.h"

static json_t *pack_auth(const struct proxy_auth *auth)
{
    static const char *const types[] = {"bearer", "basic", "header", "anthropic"};
    AUTO_STRV struct strv rules = {0};
    EACH (domain, auth->domains.items, auth->domains.count)
        for (size_t k = 0; k < MAX(auth->paths.count, 1); k++)
            strv_printf(&rules, "%s%s", *domain, auth->paths.count ? auth->paths.items[k] : "");
    return json_pack("{so ss ss* ss* ss* ss* ss* ss* so* so*}", "rules",
                     record_pack_list(strv_list(&rules)), "type", types[auth->type], "token",
                     auth->token, "username", auth->username, "password", auth->password, "name",
                     auth->name, "value", auth->value, "list", auth->list, "model",
                     auth->model ? json_true() : NULL, "withheld",
                     auth->withheld.count ? record_pack_list(strv_list(&auth->withheld)) : NULL);
}

static void add_setting(json_t *settings, const struct tool_proxy *proxy,
                        const struct proxy_setting *setting)
{
    EACH (field, setting->fields.items, setting->fields.count)
        add_setting(settings, proxy, field);
    if (setting->fields.count || setting->type != PROXY_SETTING_STRING)
        return;
    AUTO_FREE char *reference = mem_printf("${%s}", setting->name);
    bool names_host = false;
    EACH (auth, proxy->auth.items, proxy->auth.count)
        EACH (domain, auth->domains.items, auth->domains.count)
            names_host |= strstr(*domain, reference) != NULL;
    json_array_append_new(settings, PACK(service_setting, setting->name, setting->description,
                                         setting->secret, setting->value, names_host));
}

static json_t *pack(const struct tool_def *tool)
{
    const struct tool_proxy *proxy = &tool->proxy;
    json_t *settings = json_array(), *auth = json_array(), *placeholders = json_array(),
           *stand_ins = json_array();
    EACH (setting, proxy->configuration.items, proxy->configuration.count)
        add_setting(settings, proxy, setting);
    EACH (entry, proxy->auth.items, proxy->auth.count)
        json_array_append_new(auth, pack_auth(entry));
    EACH (entry, proxy->placeholders.items, proxy->placeholders.count)
        json_array_append_new(placeholders, PACK(placeholder, entry->env, entry->prefix));
    EACH (entry, tool->env.items, tool->env.count)
        if (entry->value)
            json_array_append_new(stand_ins, json_string(entry->value));
    return json_pack("{ss ss so so so so sb}", "name", text_or(proxy->config_namespace, tool->name),
                     "tool", tool->name, "settings", settings, "auth", auth, "placeholders",
                     placeholders, "stand_ins", stand_ins, "model", proxy->model);
}

json_t *services_built_in(void)
{
    json_t *services = json_array();
    for (const struct asset *asset = asset_table; asset->name; asset++) {
        if (!text_starts(asset->name, "src/broker/services/"))
            continue;
        AUTO_DEFINITION struct definition *definition =
            definition_parse(DEFINITION_TOOL, asset->name, asset->data, asset->end - asset->data);
        json_array_append_new(services, pack(&definition->tool));
    }
    json_auto_t *logins = logins_load();
    logins_add_services(logins, services, &(struct strv){0});
    return services;
}

static json_t *find_by(const json_t *services, const char *key, const char *name)
{
    for (size_t i = 0; i < json_array_size(services); i++)
        if (text_equal(record_text(json_array_get(services, i), key), name))
            return json_array_get(services, i);
    return NULL;
}

json_t *services_find(const json_t *services, const char *name, struct error *error)
{
    json_t *service = find_by(services, "name", name);
    if (service || (service = find_by(services, "tool", name)))
        return service;
    AUTO_STRV struct strv names = {0};
    for (size_t i = 0; i < json_array_size(services); i++)
        strv_add(&names, record_text(json_array_get(services, i), "name"));
    AUTO_FREE char *list = strv_join(&names, ", ");
    AUTO_FREE char *remedy =
        mem_printf("There are %s. Any other comes from a tool's `proxy` block.", list);
    error_set(error, remedy, "there is no service named \"%s\"", name);
    return NULL;
}

/* Tools that share a namespace share its accounts, so they make one service. Takes `service`. */
static void merge(json_t *services, json_t *service)
{
    json_t *same = find_by(services, "name", record_text(service, "name"));
    for (const char *const *key = LIST("auth", "placeholders", "stand_ins"); same && *key; key++)
        json_array_extend(json_object_get(same, *key), json_object_get(service, *key));
    if (same && record_bool(service, "model"))
        json_object_set_new(same, "model", json_true());
    if (!same)
        json_array_append(services, service);
    json_decref(service);
}

json_t *services_all(const struct catalog *catalog)
{
    json_t *services = services_built_in();
    AUTO_STRV struct strv names = {0};
    catalog_names(catalog, DEFINITION_TOOL, &names);
    EACH (name, names.items, names.count) {
        const struct definition *tool = catalog_find(catalog, DEFINITION_TOOL, *name);
        if (!tool->diagnostics.errors && tool->tool.proxy.auth.count)
            merge(services, pack(&tool->tool));
    }
    return services;
}

json_t *services_declared(const struct recipe *recipe, struct error *error)
{
    json_auto_t *built_in = services_built_in();
    json_auto_t *services = json_array();
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        const json_t *ours = find_by(built_in, "tool", tool->name);
        if (!install->superseded && (ours || tool->proxy.auth.count))
            merge(services, tool->proxy.auth.count ? pack(tool) : json_deep_copy(ours));
    }
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct definition *tool = install->definition;
        EACH (name, tool->services.items, tool->services.count) {
            if (services_find(services, *name, NULL))
                continue;
            json_t *service = services_find(built_in, *name, error);
            if (!service) {
                error_prefix(error, "the agent in the tool %s", tool->name);
                return NULL;
            }
            json_array_append(services, service);
        }
    }
    EACH (pin, recipe->accounts.items, recipe->accounts.count) {
        json_t *service = services_find(services, pin->key, NULL);
        if (!service && (service = services_find(built_in, pin->key, NULL)))
            json_array_append(services, service);
        if (!service) {
            yaml_error(pin->node, error, "Add the tool whose `proxy` block declares it to `tools`.",
                       "none of the template's tools has a service named \"%s\"", pin->key);
            return NULL;
        }
        json_object_set_new(service, "account", json_string(pin->value));
    }
    return json_incref(services);
}

void service_add_placeholders(const json_t *service, const char *proof, bool subscription,
                              struct strv *variables)
{
    PARSED(service_listing, listed, service);
    EACH (placeholder, listed.placeholders, listed.placeholder_count) {
        const char *prefix = text_or(placeholder->prefix, "");
        /* Claude Code goes by which of its two variables is set. */
        if (!text_starts(prefix, "sk-ant-") ||
            text_starts(prefix, SERVICE_SUBSCRIPTION_PREFIX) == subscription)
            strv_printf(variables, "%s=%s%s", placeholder->env, prefix, proof);
    }
}

void service_catch_up(json_t *service, const json_t *built_in)
{
    if (record_bool(built_in, "model"))
        json_object_set_new(service, "model", json_true());
    EACH_ITEM (auth, json_object_get(service, "auth")) {
        EACH_ITEM (newer, json_object_get(built_in, "auth")) {
            json_t *withheld = json_object_get(newer, "withheld");
            if (json_array_size(withheld) &&
                json_equal(json_object_get(auth, "rules"), json_object_get(newer, "rules")))
                json_object_set(auth, "withheld", withheld);
        }
    }
}
