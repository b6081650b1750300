#include "broker/egress.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"
#include "broker/accounts/account.h"
#include "broker/accounts/login.h"
#include "broker/accounts/service.h"
#include "broker/accounts/service_hosts.h"
#include "broker/policy/preset.h"
#include "broker/policy/settings.h"
#include "broker/telemetry.h"
#include "link/protocol.h"
#include "template/image.h"

#include <inttypes.h>

enum { FORMAT = 1 };

const struct setting egress_setting = {"egress", egress_codec, SETTING_INHERITED};

struct egress *egress_settings(const struct branch *branch)
{
    return setting_get(branch, &egress_setting);
}

struct network_listing *egress_listing(const struct branch *branch)
{
    static const struct setting in_memory = {.codec = network_listing_codec};
    return setting_get(branch, &in_memory);
}

json_t *egress_list(json_t **list)
{
    if (!json_is_array(*list)) {
        json_decref(*list);
        *list = json_array();
    }
    return *list;
}

bool egress_load_template(const struct core *core, const char *name, struct template_rules *rules,
                          struct error *error)
{
    AUTO_FREE char *path = mem_printf("%s/network/%s.json", core->paths->data, name);
    json_auto_t *record = file_exists(path) ? record_load(path, FORMAT, error) : json_object();
    *rules = template_rules_read(record);
    return record;
}

bool egress_save_template(const struct core *core, const char *name,
                          const struct template_rules *rules, struct error *error)
{
    json_auto_t *record = template_rules_write(rules);
    AUTO_FREE char *folder = mem_printf("%s/network", core->paths->data);
    AUTO_FREE char *path = mem_printf("%s/%s.json", folder, name);
    return file_make_dirs(folder, 0700, error) && record_put(path, FORMAT, record, error) &&
           saver_flush(core->saver, path);
}

bool egress_allow_for_template(struct branch *branch, const struct strv *rules, struct error *error)
{
    const char *name = egress_settings(branch)->template;
    AUTO_STRUCT(template_rules) stored = {0};
    if (!egress_load_template(branch->core, name, &stored, error))
        return false;
    EACH (rule, rules->items, rules->count)
        preset_add_rule(egress_list(&stored.rules.allow), *rule);
    return egress_save_template(branch->core, name, &stored, error);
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
    EACH (skill, skills->list.items, skills->list.count) {
        const char *source = strchr(*skill, '/') ? *skill : skills->repo;
        if (source && !strspn(source, "/~.") && !text_starts(source, "file:"))
            add_url(rules, strchr(source, ':') ? source : "https://github.com");
    }
}

/* A project's template must not inherit what was granted to another of the same name. */
static char *template_key(const struct definition *layer)
{
    if (layer->origin != ORIGIN_PROJECT)
        return mem_strdup(layer->name);
    return mem_printf("%s@%016" PRIx64, layer->name, text_hash(layer->root, strlen(layer->root)));
}

/* Whether a template only names packages and tools, and so has nothing of its own run in a build.
 */
static bool only_names(const struct template_def *tpl)
{
    EACH (entry, tpl->env.items, tpl->env.count)
        if (!text_equal(entry->name, "PATH"))
            return false;
    return tpl->parent && !tpl->repos.count && !tpl->host_resources.count &&
           !tpl->skills.list.count && !tpl->package_repos.count && !tpl->devcontainer.file &&
           !tpl->compose.files.count;
}

/* False if a saved branch or a project could have changed the package settings. */
static bool is_trustworthy(struct platform platform, const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->chain.count; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        const struct definition *link = recipe->chain.items[i];
        image_find(platform, recipe, link, &record);
        if (record.saved || (link->origin == ORIGIN_PROJECT && !only_names(&link->tpl)))
            return false;
    }
    EACH (install, recipe->installs.items, recipe->installs.count)
        if (install->definition->origin == ORIGIN_PROJECT)
            return false;
    return true;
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
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        strv_add(&tools, tool->name);
        definition_packages(&tool->packages, FAMILY_APT, &packages);
        add_package_repos(rules, tool->package_repos.count);
        EACH (download, tool->downloads.items, tool->downloads.count)
            add_download(rules, install->definition, download->url);
        EACH (server, tool->mcp.items, tool->mcp.count)
            add_url(rules, server->token_env ? NULL : server->url);
    }
    preset_add_implied(&tools, &packages, rules);
    for (size_t i = 0; i < recipe->repos.count; i++)
        add_url(rules, recipe->repos.items[i]->url);
    EACH (rule, recipe->network.allow.items, recipe->network.allow.count)
        if (!preset_expand(*rule, rules, error))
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
    struct egress *egress = egress_settings(branch);
    *egress = (struct egress){template_key(recipe->definition),
                              .declared = json_array(),
                              services,
                              .proof = mem_printf(GUEST_PLACEHOLDER "%s%s", first, second),
                              is_build,
                              is_build && is_trustworthy(platform_of(branch), recipe)};
    for (size_t i = 0; i < recipe->chain.count; i++) {
        AUTO_FREE char *key = template_key(recipe->chain.items[i]);
        strv_add(&egress->templates, key);
    }
    EACH (install, recipe->installs.items, recipe->installs.count)
        strv_add(&egress->tools, install->definition->name);
    if (is_build) {
        add_skills(egress->declared, &recipe->definition->tpl.skills);
        EACH (install, recipe->installs.items, recipe->installs.count)
            add_skills(egress->declared, &install->definition->tool.skills);
    }
    return declare(recipe, egress->declared, error);
}

/* A copy of its services, as this release knows them: it may have been made by an older one. */
static json_t *declared_services(const struct branch *branch, const json_t *logins)
{
    json_t *stored = egress_settings(branch)->services;
    json_t *services = stored ? json_deep_copy(stored) : json_array();
    json_auto_t *built_in = json_array_size(services) ? services_built_in() : NULL;
    EACH_ITEM (service, services) {
        service_catch_up(service, services_find(built_in, record_text(service, "name"), NULL));
    }
    logins_add_services(logins, services, &egress_settings(branch)->tools);
    return services;
}

bool egress_pin(struct branch *branch, const char *text, bool pinning, struct error *error)
{
    const char *equals = strchr(text, '=');
    if (pinning && !equals)
        return error_set(error, "Write it as in github=work.", "\"%s\" is not SERVICE=ACCOUNT",
                         text);
    AUTO_FREE char *name = mem_strndup(text, strcspn(text, "="));
    struct egress *egress = egress_settings(branch);
    json_auto_t *logins = logins_load(), *declared = declared_services(branch, logins);
    const char *service = record_text(services_find(declared, name, NULL), "name");
    if (!service)
        return error_set(
            error, "Give the template that service's tool, or name it under `accounts`.",
            "the template of %s does not declare a service named \"%s\"", branch->name, name);
    json_auto_t *index = pinning ? accounts_load(branch->core->paths, error) : NULL;
    if (pinning &&
        (!index || !accounts_find(index, service, equals + 1, &(const char *){0}, error)))
        return false;
    if (!egress->pins)
        egress->pins = json_object();
    json_object_set_new(egress->pins, service, pinning ? json_string(equals + 1) : json_null());
    return true;
}

static bool follow_args(struct branch *branch, const struct create_request *args,
                        struct error *error)
{
    const char *mode = args->network;
    if (mode && !network_mode_parse(mode, &branch->network))
        return error_set(error, "The modes are allowlist, proxy-only, airgap and open.",
                         "there is no network mode named %s", mode);
    if (args->allow.count && branch->network != NETWORK_ALLOWLIST)
        return error_set(error, "Leave --allow out, or give --allowlist as the mode.",
                         "the network mode %s has no allowlist",
                         network_mode_names[branch->network]);
    EACH (rule, args->allow.items, args->allow.count)
        if (!preset_expand(*rule, egress_list(&egress_settings(branch)->rules.allow), error))
            return false;
    EACH (pin, args->accounts.items, args->accounts.count)
        if (!egress_pin(branch, *pin, true, error))
            return false;
    return true;
}

bool egress_choose(struct branch *branch, const struct create_request *args,
                   const struct recipe *recipe, struct error *error)
{
    if (recipe && !follow_recipe(branch, recipe, !args, error))
        return false;
    egress_settings(branch)->tokens = 0;
    if (args && !follow_args(branch, args, error))
        return false;
    egress_show_credentials(branch);
    AUTO_SETTINGS struct broker_settings settings = {0};
    return branch->network == NETWORK_AIRGAP || branch->network == NETWORK_OPEN ||
           settings_load(&settings, branch->core->paths, NULL, error);
}

void egress_drop_grants(struct branch *branch)
{
    json_array_clear(egress_settings(branch)->rules.allow);
    json_object_clear(egress_settings(branch)->pins);
}

/* Adds the service to `services`, as its account makes it; without one, with "advice". */
static void add_service(const struct egress *egress, json_t *service, const json_t *index,
                        const json_t *logins, json_t *services)
{
    const char *name = record_text(service, "name"), *pin = record_text(egress->pins, name);
    bool pinned = pin || !text_equal(record_text_or(service, "account", "default"), "default");
    json_object_set_new(service, "pinned", json_boolean(pinned));
    if (pin)
        json_object_set_new(service, "account", json_string(pin));
    AUTO_ERROR struct error why = {0};
    const json_t *account =
        accounts_find(index, name, record_text(service, "account"), &(const char *){0}, &why);
    login_apply(logins, service, account, egress->proof);
    if (!record_text(account, "kind") && service_hosts_expand(service, index, services))
        return;
    json_object_set_new(service, "subscription",
                        json_boolean(record_bool(account, "subscription")));
    /* If the accounts cannot be read, each request is refused with that reason. */
    if (!account && index)
        json_object_set_new(service, "advice", json_string(why.remedy));
    json_array_append(services, service);
}

json_t *egress_services(struct branch *branch, json_t *keyless)
{
    const struct egress *egress = egress_settings(branch);
    json_t *services = json_array();
    if (!json_array_size(egress->services))
        return services;
    json_auto_t *index = accounts_load(branch->core->paths, NULL), *logins = logins_load();
    json_auto_t *declared = declared_services(branch, logins), *all = json_array();
    EACH_ITEM (service, declared) {
        add_service(egress, service, index, logins, all);
    }
    logins_choose(logins, all);
    EACH_ITEM (each, all) {
        if (!record_bool(each, "unused"))
            json_array_append(record_text(each, "advice") ? keyless : services, each);
    }
    return services;
}

char *egress_lacking_login(struct core *core, const struct create_request *args,
                           const char *service, struct error *error)
{
    const struct branch *branch = branch_by_name(core, text_or(args->name, ""), NULL);
    json_auto_t *index = accounts_load(core->paths, error), *pins = json_object();
    if (branch)
        json_object_update(pins, egress_settings(branch)->pins);
    EACH (pin, args->accounts.items, args->accounts.count)
        json_object_setn_new(pins, *pin, strcspn(*pin, "="), json_string("given"));
    return index ? login_lacking(core->paths, index, service, pins) : NULL;
}

void egress_show_credentials(struct branch *branch)
{
    json_auto_t *services =
        branch->network == NETWORK_AIRGAP ? NULL : egress_services(branch, NULL);
    struct network_listing *listing = egress_listing(branch);
    listing->has_credentials = true;
    strv_free(&listing->credentials);
    EACH_ITEM (service, services) {
        if (!strv_contains(&listing->credentials, record_text(service, "name")))
            strv_add(&listing->credentials, record_text(service, "name"));
    }
    core_changed(branch->core);
}

static void add_redirects(const struct branch *branch, json_t *document)
{
    AUTO_SETTINGS struct broker_settings settings = {0};
    settings_load(&settings, branch->core->paths, NULL, NULL);
    struct policy policy;
    policy_load(&policy, document);
    rules_add(&policy.allow, settings.allow);
    preset_add_following(&policy, json_object_get(document, "redirects"));
    policy_free(&policy);
}

json_t *egress_policy(struct branch *branch, const json_t *mirrors)
{
    const struct egress *egress = egress_settings(branch);
    json_t *keyless = json_array(), *allow = json_array(), *deny = json_array(),
           *declared = json_array();
    json_t *policy = json_pack(
        "{ss ss sb sb ss? so so so so so s[] s[] s[] s[]}", "branch", branch->id, "name",
        branch->name, "listing", branch->network == NETWORK_ALLOWLIST, "build", branch->internal,
        "proof", egress->proof, "services", egress_services(branch, keyless), "keyless", keyless,
        "allow", allow, "deny", deny, "declared", declared, "mirrors", "redirects", "quiet", "ask");
    EACH (template, egress->templates.items, egress->templates.count) {
        AUTO_ERROR struct error error = {0};
        AUTO_STRUCT(template_rules) stored = {0};
        if (!egress_load_template(branch->core, *template, &stored, &error)) {
            log_line("%s", error.message);
            preset_add_rule(deny, "*:*"); /* what it denies is unknown */
        }
        preset_add_rules(allow, stored.rules.allow);
        preset_add_rules(deny, stored.rules.deny);
        preset_add_rules(json_object_get(policy, "ask"), stored.rules.ask);
        preset_add_rules(declared, stored.sources);
    }
    preset_add_rules(allow, egress->rules.allow);
    preset_add_rules(deny, egress->rules.deny);
    preset_add_rules(declared, egress->declared);
    preset_add_rules(json_object_get(policy, "mirrors"), mirrors);
    add_redirects(branch, policy);
    telemetry_add_quiet_rules(branch, json_object_get(policy, "quiet"));
    EACH_ITEM (service, json_object_get(policy, "services")) {
        preset_add_rules(json_object_get(policy, "quiet"), json_object_get(service, "quiet"));
    }
    /* An open branch comes to the broker only for its services, and nothing there is off limits. */
    if (branch->network == NETWORK_OPEN) {
        json_object_set_new(policy, "listing", json_true());
        preset_add_rule(declared, "*:*");
    }
    return policy;
}
