#include "broker/egress.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/text.h"
#include "broker/account.h"
#include "broker/preset.h"
#include "broker/service.h"
#include "broker/settings.h"
#include "broker/telemetry.h"
#include "template/image.h"

#include <inttypes.h>

enum { FORMAT = 1 };

json_t *egress_settings(struct branch *branch)
{
    if (!json_is_object(json_object_get(branch->settings, "egress")))
        json_object_set_new(branch->settings, "egress", json_object());
    return json_object_get(branch->settings, "egress");
}

json_t *egress_list(json_t *object, const char *key)
{
    if (!json_is_array(json_object_get(object, key)))
        json_object_set_new(object, key, json_array());
    return json_object_get(object, key);
}

json_t *egress_load_template(const struct core *core, const char *name, struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/network/%s.json", core->paths->data, name);
    return file_exists(path) ? record_load(path, FORMAT, error) : json_object();
}

bool egress_save_template(const struct core *core, const char *name, json_t *record,
                          struct error *error)
{
    AUTO_FREE char *folder = mem_printf("%s/network", core->paths->data);
    AUTO_FREE char *path = mem_printf("%s/%s.json", folder, name);
    return file_make_dirs(folder, 0700, error) && record_save(path, FORMAT, record, error);
}

static void add_url(json_t *rules, const char *url)
{
    AUTO_FREE char *rule = url ? rule_for_url(url) : NULL;
    preset_add_rule(rules, rule);
}

/* A built-in tool only reads its download, whose host may be one that takes uploads. */
static void add_download(json_t *rules, const struct definition *tool, const char *url)
{
    AUTO_FREE char *host = url && tool->origin == ORIGIN_BUILT_IN ? rule_for_url(url) : NULL;
    AUTO_FREE char *reading = host ? mem_printf("GET,HEAD %s", host) : NULL;
    if (reading)
        preset_add_rule(rules, reading);
    else
        add_url(rules, url);
}

static void add_package_repos(json_t *rules, size_t count)
{
    if (count) {
        preset_add_rule(rules, "copr.fedorainfracloud.org");
        preset_add_rule(rules, "download.copr.fedorainfracloud.org");
    }
}

/* Only a build clones skills. One that is just OWNER/NAME is on GitHub. */
static void add_skills(json_t *rules, const struct skills *skills)
{
    for (size_t i = 0; i < skills->list.count; i++) {
        const char *source =
            strchr(skills->list.items[i], '/') ? skills->list.items[i] : skills->repo;
        if (source && !strspn(source, "/~.") && !text_starts(source, "file:"))
            add_url(rules, strchr(source, ':') ? source : "https://github.com");
    }
}

static void declare_for_build(const struct recipe *recipe, json_t *rules)
{
    add_skills(rules, &recipe->definition->tpl.skills);
    for (size_t i = 0; i < recipe->installs.count; i++)
        add_skills(rules, &recipe->installs.items[i].definition->tool.skills);
}

/* A project's template must not inherit what was granted to another of the same name. */
static json_t *template_key(const struct definition *layer)
{
    if (layer->origin != ORIGIN_PROJECT)
        return json_string(layer->name);
    return json_sprintf("%s@%016" PRIx64, layer->name, text_hash(layer->root, strlen(layer->root)));
}

/* Whoever was root in a saved branch, or wrote a cloned project, chose these package settings. */
static bool is_trustworthy(struct site site, const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->chain.count; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        image_find(site, recipe, recipe->chain.items[i], &record);
        if (record.saved)
            return false;
    }
    return !recipe->from_project;
}

static bool declare(const struct recipe *recipe, json_t *rules, struct error *error)
{
    AUTO_STRV struct strv tools = {0};
    AUTO_STRV struct strv packages = {0};
    for (size_t i = 0; i < recipe->chain.count; i++) {
        const struct template_def *layer = &recipe->chain.items[i]->tpl;
        definition_packages(&layer->packages, FAMILY_APT, &packages);
        add_package_repos(rules, layer->package_repos.count);
    }
    for (size_t i = 0; i < recipe->installs.count; i++) {
        const struct tool_def *tool = &recipe->installs.items[i].definition->tool;
        strv_add(&tools, tool->name);
        definition_packages(&tool->packages, FAMILY_APT, &packages);
        add_package_repos(rules, tool->package_repos.count);
        for (size_t k = 0; k < tool->downloads.count; k++)
            add_download(rules, recipe->installs.items[i].definition, tool->downloads.items[k].url);
    }
    preset_add_implied(&tools, &packages, rules);
    for (size_t i = 0; i < recipe->repos.count; i++)
        add_url(rules, recipe->repos.items[i]->url);
    for (size_t i = 0; i < recipe->network.allow.count; i++)
        if (!preset_expand(recipe->network.allow.items[i], rules, error))
            return error_prefix(error, "%s", recipe->definition->file);
    return true;
}

static bool follow_recipe(struct branch *branch, const struct recipe *recipe, bool is_build,
                          struct error *error)
{
    static const enum network_mode modes[] = {[EGRESS_AIRGAP] = NETWORK_AIRGAP,
                                              [EGRESS_PROXY_ONLY] = NETWORK_PROXY_ONLY,
                                              [EGRESS_ALLOWLIST] = NETWORK_ALLOWLIST,
                                              [EGRESS_OPEN] = NETWORK_OPEN};
    /* A template whose branches are cut off still has packages to install. */
    branch->network =
        modes[is_build ? MAX(recipe->network.mode, EGRESS_ALLOWLIST) : recipe->network.mode];
    json_t *services = services_declared(recipe, error);
    if (!services)
        return false;
    AUTO_FREE char *first = record_new_id(), *second = record_new_id();
    json_t *settings =
        json_pack("{so so ss++ sb}", "template", template_key(recipe->definition), "services",
                  services, "proof", "coppice-placeholder-", first, second, "learns",
                  is_build && is_trustworthy(site_of(branch), recipe));
    json_object_set_new(branch->settings, "egress", settings);
    for (size_t i = 0; i < recipe->chain.count; i++)
        json_array_append_new(egress_list(settings, "templates"),
                              template_key(recipe->chain.items[i]));
    json_object_set_new(settings, "build", json_boolean(is_build));
    if (is_build)
        declare_for_build(recipe, egress_list(settings, "declared"));
    return declare(recipe, egress_list(settings, "declared"), error);
}

bool egress_pin(struct branch *branch, const char *text, bool pinning, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (pinning && !equals)
        return error_set(error, "Write it as in github=work.", "\"%s\" is not SERVICE=ACCOUNT",
                         text);
    AUTO_FREE char *name = mem_strndup(text, strcspn(text, "="));
    json_t *settings = egress_settings(branch);
    const char *service =
        record_text(services_find(egress_list(settings, "services"), name, NULL), "name");
    if (!service)
        return error_set(
            error, "Give the template that service's tool, or name it under `accounts`.",
            "the template of %s does not declare a service named \"%s\"", branch->name, name);
    json_auto_t *index = pinning ? accounts_load(branch->core->paths, error) : NULL;
    if (pinning &&
        (!index || !accounts_find(index, service, equals + 1, &(const char *){0}, error)))
        return false;
    if (!json_is_object(json_object_get(settings, "pins")))
        json_object_set_new(settings, "pins", json_object());
    json_object_set_new(json_object_get(settings, "pins"), service,
                        pinning ? json_string(equals + 1) : json_null());
    return true;
}

static bool follow_args(struct branch *branch, const json_t *args, struct error *error)
{
    const char *mode = record_text(args, "network");
    if (mode && !network_mode_parse(mode, &branch->network))
        return error_set(error, "The modes are allowlist, proxy-only, airgap and open.",
                         "there is no network mode named %s", mode);
    AUTO_STRV struct strv rules = {0};
    AUTO_STRV struct strv pins = {0};
    record_unpack_list(json_object_get(args, "allow"), &rules);
    record_unpack_list(json_object_get(args, "accounts"), &pins);
    if (rules.count && branch->network != NETWORK_ALLOWLIST)
        return error_set(error, "Leave --allow out, or give --allowlist as the mode.",
                         "the network mode %s has no allowlist",
                         network_mode_name(branch->network));
    for (size_t i = 0; i < rules.count; i++)
        if (!preset_expand(rules.items[i], egress_list(egress_settings(branch), "allow"), error))
            return false;
    for (size_t i = 0; i < pins.count; i++)
        if (!egress_pin(branch, pins.items[i], true, error))
            return false;
    return true;
}

bool egress_choose(struct branch *branch, const json_t *args, const struct recipe *recipe,
                   struct error *error)
{
    if (recipe && !follow_recipe(branch, recipe, !args, error))
        return false;
    json_object_set_new(branch->settings, "egress", json_deep_copy(egress_settings(branch)));
    json_object_del(egress_settings(branch), "tokens");
    if (!follow_args(branch, args, error))
        return false;
    egress_show_credentials(branch);
    AUTO_SETTINGS struct broker_settings settings = {0};
    return branch->network == NETWORK_AIRGAP || branch->network == NETWORK_OPEN ||
           settings_load(&settings, branch->core->paths, NULL, error);
}

void egress_forget_grants(struct branch *branch)
{
    json_object_del(egress_settings(branch), "allow");
    json_object_del(egress_settings(branch), "pins");
}

json_t *egress_services(struct branch *branch, json_t *keyless)
{
    const json_t *settings = json_object_get(branch->settings, "egress");
    const json_t *declared = json_object_get(settings, "services");
    json_auto_t *index =
        json_array_size(declared) ? accounts_load(branch->core->paths, NULL) : NULL;
    json_t *services = json_array();
    for (size_t i = 0; i < json_array_size(declared); i++) {
        json_auto_t *service = json_deep_copy(json_array_get(declared, i));
        const char *name = record_text(service, "name");
        const char *pin = record_text(json_object_get(settings, "pins"), name);
        if (pin)
            json_object_set_new(service, "account", json_string(pin));
        AUTO_ERROR struct error why = {0};
        const json_t *account =
            accounts_find(index, name, record_text(service, "account"), &(const char *){0}, &why);
        json_object_set_new(service, "subscription",
                            json_boolean(record_bool(account, "subscription")));
        if (!account)
            json_object_set_new(service, "advice", json_string(why.remedy));
        /* If the accounts cannot be read, each request is refused with that reason. */
        json_array_append(account || !index ? services : keyless, service);
    }
    return services;
}

void egress_show_credentials(struct branch *branch)
{
    json_auto_t *services =
        branch->network == NETWORK_AIRGAP ? NULL : egress_services(branch, NULL);
    json_auto_t *names = json_array();
    for (size_t i = 0; i < json_array_size(services); i++)
        json_array_append(names, json_object_get(json_array_get(services, i), "name"));
    if (!json_equal(names, json_object_get(branch->details, "credentials"))) {
        json_object_set(branch->details, "credentials", names);
        core_changed(branch->core);
    }
}

static void add_redirects(const struct branch *branch, json_t *document)
{
    AUTO_SETTINGS struct broker_settings settings = {0};
    settings_load(&settings, branch->core->paths, NULL, NULL);
    struct policy policy;
    policy_load(&policy, document);
    rules_add(&policy.allow, settings.allow);
    preset_add_following(&policy, egress_list(document, "redirects"));
    policy_free(&policy);
}

json_t *egress_policy(struct branch *branch, const json_t *mirrors)
{
    json_t *settings = egress_settings(branch);
    json_t *keyless = json_array();
    json_t *policy = json_pack("{ss ss sb sb ss? so so}", "branch", branch->id, "name",
                               branch->name, "listing", branch->network == NETWORK_ALLOWLIST,
                               "build", branch->internal, "proof", record_text(settings, "proof"),
                               "services", egress_services(branch, keyless), "keyless", keyless);
    json_t *allow = egress_list(policy, "allow"), *deny = egress_list(policy, "deny");
    json_t *declared = egress_list(policy, "declared");
    const json_t *templates = egress_list(settings, "templates");
    for (size_t i = 0; i < json_array_size(templates); i++) {
        AUTO_ERROR struct error error = {0};
        json_auto_t *record = egress_load_template(
            branch->core, json_string_value(json_array_get(templates, i)), &error);
        if (!record) { /* what it denies is unknown */
            log_line("%s", error.message);
            preset_add_rule(deny, "*:*");
        }
        preset_add_rules(allow, json_object_get(record, "allow"));
        preset_add_rules(deny, json_object_get(record, "deny"));
        preset_add_rules(declared, json_object_get(record, "sources"));
    }
    preset_add_rules(allow, json_object_get(settings, "allow"));
    preset_add_rules(deny, json_object_get(settings, "deny"));
    preset_add_rules(declared, json_object_get(settings, "declared"));
    preset_add_rules(egress_list(policy, "mirrors"), mirrors);
    add_redirects(branch, policy);
    telemetry_add_quiet_rules(json_object_get(settings, "services"), egress_list(policy, "quiet"));
    /* An open branch comes to the broker only for its services, and nothing there is off limits. */
    if (branch->network == NETWORK_OPEN) {
        json_object_set_new(policy, "listing", json_true());
        preset_add_rule(declared, "*:*");
    }
    return policy;
}
