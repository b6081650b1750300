#include "broker/rule_changes.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "broker/policy/preset.h"

/* What a preset's name stands for. */
enum preset_scope {
    PRESET_RULES,
    PRESET_WHOLE_HOSTS, /* a grant for once is for a connection, whatever its requests */
    PRESET_BOTH,        /* to take away all that the name may have allowed */
};

/* An ask stands beside an allow or a deny of the same rule; those two replace each other. */
enum verdict { VERDICT_NONE, VERDICT_ALLOW, VERDICT_DENY, VERDICT_ASK, VERDICT_UNASK };

static bool fits_mode(const struct branch *branch, enum verdict into, struct error *error)
{
    bool is_for_lists = into == VERDICT_ALLOW || into == VERDICT_DENY;
    if (branch->network == NETWORK_AIRGAP || (is_for_lists && branch->network != NETWORK_ALLOWLIST))
        return error_set(error, "Make a branch in the default mode for that.",
                         "the network of %s is %s, which has no allowlist", branch->name,
                         network_mode_names[branch->network]);
    return true;
}

static bool choose_rules(struct request *request, const struct strv *texts, enum verdict into,
                         enum preset_scope extent, json_t *rules)
{
    EACH (text, texts->items, texts->count) {
        if ((into == VERDICT_ALLOW || into == VERDICT_DENY) &&
            !strcasecmp(*text, ASK_GITHUB_WRITES))
            return error_set(&request->error,
                             "Switch it on with `coppice net ask`, and off with --off.",
                             ASK_GITHUB_WRITES " is only for asking");
        bool added = extent != PRESET_RULES && preset_add_whole_hosts(*text, rules);
        if (!(added && extent == PRESET_WHOLE_HOSTS) &&
            !(into == VERDICT_ASK ? preset_expand_ask : preset_expand)(*text, rules,
                                                                       &request->error))
            return false;
    }
    return texts->count || error_set(&request->error, "Name a host.", "no rule was given");
}

static void remove_rules(json_t **list, const json_t *rules)
{
    EACH_ITEM (rule, rules)
        preset_remove_rule(*list, json_string_value(rule));
}

/* Takes `replaced` out of the lists that the verdict overrides, and puts `rules` in its own. */
static void store_rules(struct user_rules *stored, const json_t *replaced, const json_t *rules,
                        enum verdict into)
{
    if (into == VERDICT_NONE || into == VERDICT_DENY)
        remove_rules(&stored->allow, replaced);
    if (into == VERDICT_NONE || into == VERDICT_ALLOW)
        remove_rules(&stored->deny, replaced);
    if (into == VERDICT_NONE || into == VERDICT_UNASK)
        remove_rules(&stored->ask, replaced);
    else
        preset_add_rules(egress_list(into == VERDICT_ALLOW  ? &stored->allow
                                     : into == VERDICT_DENY ? &stored->deny
                                                            : &stored->ask),
                         rules);
}

static bool store_in_template(struct request *request, struct branch *branch,
                              const json_t *replaced, const json_t *rules, enum verdict into)
{
    const char *key = text_or(egress_settings(branch)->template, branch->parent);
    AUTO_STRUCT(template_rules) stored = {0};
    if (!egress_load_template(branch->core, key, &stored, &request->error))
        return false;
    store_rules(&stored.rules, replaced, rules, into);
    return egress_save_template(branch->core, key, &stored, &request->error);
}

static bool has_rule(const json_t *rules, const char *text)
{
    EACH_ITEM (rule, rules)
        if (text_equal(json_string_value(rule), text))
            return true;
    return false;
}

static bool check_own_asks(const struct branch *branch, const json_t *rules, struct error *error)
{
    EACH_ITEM (rule, rules) {
        if (!has_rule(egress_settings(branch)->rules.ask, json_string_value(rule)))
            return error_set(error,
                             "`coppice net rules` lists them, and where each is from. One for a "
                             "template needs --template.",
                             "%s has no ask rule %s of its own", branch->name,
                             json_string_value(rule));
    }
    return true;
}

static bool meets_service(const struct policy *policy, const char *text)
{
    AUTO_RULE struct rule rule = {0};
    rule_parse(text, &rule, NULL);
    EACH (route, policy->routes, policy->route_count)
        if (text_equal(text, ASK_GITHUB_WRITES)
                ? text_equal(record_text(route->service, "name"), "github")
                : rule_covers(&rule, route->rule.host,
                              route->rule.port > 0 ? route->rule.port : 443))
            return true;
    return false;
}

/* Why a change that was made will not do what it seems to, or NULL. */
static const char *find_catch(const struct branch *branch, const struct policy *policy,
                              const char *text, enum verdict into)
{
    AUTO_RULE struct rule rule = {0};
    rule_parse(text, &rule, NULL);
    int port = rule.port > 0 ? rule.port : 443;
    bool is_switch = text_equal(text, ASK_GITHUB_WRITES);
    if (into == VERDICT_NONE || into == VERDICT_UNASK)
        return (is_switch ? policy->asks_for_github
                          : has_rule(json_object_get(policy->document, "ask"), text))
                   ? "is still asked about, by the template or config.yaml"
                   : NULL;
    if (into != VERDICT_DENY && rules_cover(&policy->deny, rule.host, port))
        return "is still denied by another rule";
    if (into == VERDICT_ALLOW)
        return rules_cover(&policy->ask, rule.host, port) ? "is still asked about" : NULL;
    if (into != VERDICT_ASK || meets_service(policy, text))
        return NULL;
    if (is_switch)
        return "holds nothing back while the branch has no GitHub account";
    return branch->network == NETWORK_OPEN
               ? "is not held back: of an open branch, the broker sees only its services"
           : branch->network == NETWORK_PROXY_ONLY ? "stays denied: the branch is proxy-only"
                                                   : NULL;
}

static json_t *note_catches(struct branch *branch, const json_t *texts, enum verdict into)
{
    json_auto_t *document = gate_policy(branch);
    struct policy policy;
    policy_load(&policy, document);
    json_t *notes = json_array();
    EACH_ITEM (text, texts) {
        const char *catch = find_catch(branch, &policy, json_string_value(text), into);
        if (catch)
            json_array_append_new(notes,
                                  json_sprintf("%s %s; see `coppice net rules %s`.",
                                               json_string_value(text), catch, branch->name));
    }
    policy_free(&policy);
    return notes;
}

static void change_rules(struct request *request, enum verdict into)
{
    PARSED(rules_request, args, request->args);
    struct branch *branch = request_branch(request);
    const char *scope = text_or(args.scope, "branch");
    bool allowing = into == VERDICT_ALLOW, shared = text_equal(scope, "template");
    json_auto_t *rules = json_array();
    bool once = allowing && text_equal(scope, "once");
    enum preset_scope extent = once                              ? PRESET_WHOLE_HOSTS
                               : allowing || into == VERDICT_ASK ? PRESET_RULES
                                                                 : PRESET_BOTH;
    if (!branch || !fits_mode(branch, into, &request->error) ||
        !choose_rules(request, &args.rules, into, extent, rules))
        return;
    if (into == VERDICT_UNASK && !shared && !check_own_asks(branch, rules, &request->error))
        return;
    if (once) {
        for (size_t i = 0; i < json_array_size(rules); i++) {
            const char *rule = json_string_value(json_array_get(rules, i));
            if (strpbrk(rule, " /")) {
                error_set(&request->error, "Name just the host.",
                          "a rule for once cannot have a method or a path");
                return;
            }
            gate_grant_once(branch, rule);
        }
    } else if (shared || text_equal(scope, "branch")) {
        /* Allowing a preset undoes all that denying it did. */
        json_auto_t *replaced = json_array();
        choose_rules(request, &args.rules, into, PRESET_BOTH, replaced);
        if (shared && !store_in_template(request, branch, replaced, rules, into))
            return;
        struct user_rules *own = &egress_settings(branch)->rules;
        if (shared && (allowing || into == VERDICT_DENY)) {
            remove_rules(&own->allow, replaced);
            remove_rules(&own->deny, replaced);
        } else {
            store_rules(own, replaced, rules, shared && into == VERDICT_ASK ? VERDICT_UNASK : into);
        }
        gate_refresh(request->core, shared ? NULL : branch);
        if (!branch_save_if_recorded(branch, &request->error))
            return;
    } else {
        error_set(&request->error, NULL, "the scope \"%s\" does not apply here", scope);
        return;
    }
    request_reply(request, json_pack("{sO ss so}", "rules", rules, "template", branch->parent,
                                     "notes", note_catches(branch, rules, into)));
}

void rules_handle_allow(struct request *request)
{
    change_rules(request, VERDICT_ALLOW);
}

void rules_handle_deny(struct request *request)
{
    change_rules(request, VERDICT_DENY);
}

void rules_handle_ask(struct request *request)
{
    change_rules(request, VERDICT_ASK);
}

void rules_handle_unask(struct request *request)
{
    change_rules(request, VERDICT_UNASK);
}

void rules_handle_forget(struct request *request)
{
    change_rules(request, VERDICT_NONE);
}
