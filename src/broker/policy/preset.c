#include "broker/policy/preset.h"

#include "base/asset.h"
#include "base/record.h"
#include "base/text.h"
#include "base/yaml.h"
#include "broker/common/rule.h"
#include "broker/http/http.h"

static struct yaml_tree *load_presets(void)
{
    const char *text = asset_text("src/broker/policy/presets.yaml");
    return yaml_parse("presets.yaml", text, strlen(text), NULL);
}

bool preset_remove_rule(json_t *rules, const char *rule)
{
    for (size_t i = 0; i < json_array_size(rules); i++)
        if (text_equal(json_string_value(json_array_get(rules, i)), rule))
            return json_array_remove(rules, i) == 0;
    return false;
}

void preset_add_rule(json_t *rules, const char *rule)
{
    if (rule) {
        preset_remove_rule(rules, rule);
        json_array_append_new(rules, json_string(rule));
    }
}

void preset_add_rules(json_t *rules, const json_t *more)
{
    for (size_t i = 0; i < json_array_size(more); i++)
        preset_add_rule(rules, json_string_value(json_array_get(more, i)));
}

static void add_list(const struct yaml_node *list, json_t *rules)
{
    for (size_t i = 0; list && i < list->count; i++)
        preset_add_rule(rules, list->items[i]->text);
}

static void add_preset(const struct yaml_node *preset, json_t *rules)
{
    add_list(yaml_get(preset, "hosts"), rules);
}

/* A mistake here would leave the user believing that something is held back. */
bool preset_expand_ask(const char *text, json_t *rules, struct error *error)
{
    if (strcasecmp(text, ASK_GITHUB_WRITES) == 0) {
        preset_add_rule(rules, ASK_GITHUB_WRITES);
        return true;
    }
    json_auto_t *expanded = json_array();
    if (!preset_expand(text, expanded, error))
        return false;
    EACH_ITEM (item, expanded) {
        AUTO_RULE struct rule rule = {0};
        rule_parse(json_string_value(item), &rule, NULL);
        EACH (method, rule.methods.items, rule.methods.count)
            if (!http_is_method(*method))
                return error_set(error, "The methods that write are POST,PUT,PATCH,DELETE.",
                                 "%.40s is no method of HTTP", *method);
        if (!strpbrk(rule.host, ".*") && rule.port == RULE_WEB_PORTS)
            return error_set(error,
                             "Write " ASK_GITHUB_WRITES ", a preset, or a rule such as \"POST,PUT "
                             "example.com\", with its quotes. A name without a dot needs a port.",
                             "\"%.100s\" names nothing to ask about", text);
    }
    preset_add_rules(rules, expanded);
    return true;
}

bool preset_expand(const char *text, json_t *rules, struct error *error)
{
    AUTO_YAML struct yaml_tree *presets = strchr(text, '.') ? NULL : load_presets();
    const struct yaml_node *preset = presets ? yaml_get(yaml_root(presets), text) : NULL;
    AUTO_RULE struct rule rule = {0};
    if (preset) {
        add_preset(preset, rules);
    } else if (rule_parse(text, &rule, error)) {
        AUTO_FREE char *spelling = rule_format(&rule);
        preset_add_rule(rules, spelling);
    }
    return preset || rule.host;
}

bool preset_add_whole_hosts(const char *name, json_t *rules)
{
    AUTO_YAML struct yaml_tree *presets = load_presets();
    const struct yaml_node *preset = yaml_get(yaml_root(presets), name);
    const struct yaml_node *hosts = yaml_get(preset, "hosts");
    for (size_t i = 0; hosts && i < hosts->count; i++)
        if (!strpbrk(hosts->items[i]->text, " /"))
            preset_add_rule(rules, hosts->items[i]->text);
    add_list(yaml_get(preset, "whole"), rules);
    return preset;
}

static bool shares_name(const struct yaml_node *list, const struct strv *names)
{
    for (size_t i = 0; list && i < list->count; i++)
        if (strv_contains(names, list->items[i]->text))
            return true;
    return false;
}

void preset_add_implied(const struct strv *tools, const struct strv *packages, json_t *rules)
{
    AUTO_YAML struct yaml_tree *presets = load_presets();
    const struct yaml_node *all = yaml_root(presets);
    EACH (each, all->items, all->count)
        if (shares_name(yaml_get(*each, "tools"), tools) ||
            shares_name(yaml_get(*each, "packages"), packages))
            add_preset(*each, rules);
}

void preset_add_following(const struct policy *policy, json_t *rules)
{
    AUTO_YAML struct yaml_tree *presets = load_presets();
    const struct yaml_node *all = yaml_root(presets);
    EACH (each, all->items, all->count) {
        const struct yaml_node *leader = yaml_get(*each, "follows");
        if (leader && policy_connection(policy, leader->text, 443, false) >= ACCESS_ALLOWED)
            add_preset(*each, rules);
    }
}
