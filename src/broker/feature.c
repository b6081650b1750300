/* A branch's network and credentials. No secret passes through any of these requests. */
#include "server/feature.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "broker/journal.h"
#include "broker/preset.h"
#include "broker/protocol.h"
#include "broker/service.h"
#include "broker/settings.h"
#include "control/messages.h"
#include "template/library.h"

enum { USUAL_LOG_ENTRIES = 1000, MOST_LOG_ENTRIES = 20000 };

/* What a preset's name stands for. */
enum preset_scope {
    PRESET_RULES,
    PRESET_WHOLE_HOSTS, /* a grant for once is for a connection, whatever its requests */
    PRESET_BOTH,        /* to take away all that the name may have allowed */
};

static bool choose_rules(struct request *request, const struct strv *texts, struct branch *branch,
                         enum preset_scope extent, json_t *rules)
{
    if (branch->network != NETWORK_ALLOWLIST)
        return error_set(&request->error, "Make a branch in the default mode for that.",
                         "the network of %s is %s, which has no allowlist", branch->name,
                         network_mode_names[branch->network]);
    EACH (text, texts->items, texts->count) {
        bool added = extent != PRESET_RULES && preset_add_whole_hosts(*text, rules);
        if (!(added && extent == PRESET_WHOLE_HOSTS) &&
            !preset_expand(*text, rules, &request->error))
            return false;
    }
    return texts->count || error_set(&request->error, "Name a host.", "no rule was given");
}

enum verdict { VERDICT_NONE, VERDICT_ALLOW, VERDICT_DENY };

/* Takes `replaced` out of the other lists, and puts `rules` in the one for that verdict, if any. */
static void store_rules(struct user_rules *stored, const json_t *replaced, const json_t *rules,
                        enum verdict into)
{
    json_t *lists[] = {
        [VERDICT_ALLOW] = egress_list(&stored->allow), [VERDICT_DENY] = egress_list(&stored->deny)};
    for (size_t i = 0; i < json_array_size(replaced); i++)
        for (enum verdict other = VERDICT_ALLOW; other <= VERDICT_DENY; other++)
            if (other != into)
                preset_remove_rule(lists[other], json_string_value(json_array_get(replaced, i)));
    if (into)
        preset_add_rules(lists[into], rules);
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

/* An allow that a broader deny overrides would look as if it had worked. */
static json_t *note_overridden(struct branch *branch, const json_t *texts)
{
    json_auto_t *document = gate_policy(branch);
    struct rules denied = {0}, rules = {0};
    rules_add(&denied, json_object_get(document, "deny"));
    rules_add(&rules, texts);
    json_t *notes = json_array();
    EACH (rule, rules.items, rules.count)
        if (rules_cover(&denied, rule->host, rule->port > 0 ? rule->port : 443))
            json_array_append_new(notes, json_sprintf("%s is still denied by another rule; see "
                                                      "`coppice net rules %s`.",
                                                      rule->host, branch->name));
    rules_free(&denied);
    rules_free(&rules);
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
    enum preset_scope extent = once ? PRESET_WHOLE_HOSTS : allowing ? PRESET_RULES : PRESET_BOTH;
    if (!branch || !choose_rules(request, &args.rules, branch, extent, rules))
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
        choose_rules(request, &args.rules, branch, PRESET_BOTH, replaced);
        if (shared && !store_in_template(request, branch, replaced, rules, into))
            return;
        store_rules(&egress_settings(branch)->rules, replaced, rules, shared ? VERDICT_NONE : into);
        gate_refresh(request->core, shared ? NULL : branch);
        if (!branch_save_if_recorded(branch, &request->error))
            return;
    } else {
        error_set(&request->error, NULL, "the scope \"%s\" does not apply here", scope);
        return;
    }
    request_reply(request, json_pack("{sO ss so}", "rules", rules, "template", branch->parent,
                                     "notes", note_overridden(branch, allowing ? rules : NULL)));
}

static void allow(struct request *request)
{
    change_rules(request, VERDICT_ALLOW);
}

static void deny(struct request *request)
{
    change_rules(request, VERDICT_DENY);
}

static void forget(struct request *request)
{
    change_rules(request, VERDICT_NONE);
}

static void list_held(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (branch)
        request_reply(request, json_pack("{so}", "held", gate_held(branch)));
}

static void show_log(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    PARSED(log_request, args, request->args);
    struct journal_query query = {
        args.search, args.limit > 0 ? MIN(args.limit, MOST_LOG_ENTRIES) : USUAL_LOG_ENTRIES,
        args.cursor.inode, args.cursor.offset};
    json_t *entries = journal_read(request->core->paths, branch->id, &query);
    request_reply(request, json_pack("{so so so}", "entries", entries, "cursor",
                                     log_cursor_write_all(&(struct log_cursor){
                                         (int64_t)query.inode, (int64_t)query.offset}),
                                     "held", gate_held(branch)));
}

static void add_rows(json_t *rows, const json_t *rules, const char *verdict, const char *source)
{
    for (size_t i = 0; i < json_array_size(rules); i++)
        json_array_append_new(rows, json_pack("{sO ss ss}", "rule", json_array_get(rules, i),
                                              "verdict", verdict, "source", source));
}

static void add_service_rows(json_t *rows, const json_t *services)
{
    EACH_ITEM (service, services) {
        const json_t *auth = json_object_get(service, "auth");
        AUTO_FREE char *source = mem_printf("account %s/%s", record_text(service, "name"),
                                            record_text_or(service, "account", "default"));
        for (size_t k = 0; k < json_array_size(auth); k++)
            add_rows(rows, json_object_get(json_array_get(auth, k), "rules"), "broker", source);
    }
}

struct rule_listing {
    struct core *core;
    char *id;
};

static void await_mirrors(struct job *job, struct rule_listing *listing)
{
    gate_await_mirrors(listing->core, job);
}

static void list_rules(struct job *job, struct rule_listing *listing)
{
    struct branch *branch = branch_by_id(listing->core, listing->id);
    AUTO_SETTINGS struct broker_settings settings = {0};
    if (!settings_load(&settings, listing->core->paths, NULL, job_error(job)))
        return;
    json_auto_t *policy = branch ? gate_policy(branch) : NULL;
    json_t *rows = json_array();
    add_rows(rows, json_object_get(policy, "deny"), "deny", "you");
    if (branch && branch->network != NETWORK_AIRGAP)
        add_service_rows(rows, json_object_get(policy, "services"));
    if (branch && branch->network == NETWORK_ALLOWLIST) {
        add_rows(rows, json_object_get(policy, "allow"), "allow", "you");
        add_rows(rows, settings.allow, "allow", "config.yaml");
        add_rows(rows, json_object_get(policy, "declared"), "allow", "template");
        add_rows(rows, json_object_get(policy, "mirrors"), "allow", "the host's package sources");
        add_rows(rows, json_object_get(policy, "redirects"), "allow",
                 "an allowed host's downloads");
        add_rows(rows, json_object_get(policy, "quiet"), "quiet", "an agent's telemetry");
    }
    job_result(job, "rules", rows);
}

ROUTINE(show_rules_steps, struct rule_listing, .steps = {{NULL, await_mirrors}, {NULL, list_rules}},
        .owns = {FIELD(id)});

static void show_rules(struct request *request)
{
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct job *job = job_new(request->core->jobs, NULL, branch->name, NULL);
    show_rules_steps(job, (struct rule_listing){request->core, mem_strdup(branch->id)});
    request_follow(request, job);
}

static void show_status(struct request *request)
{
    const struct paths *paths = request->core->paths;
    AUTO_SETTINGS struct broker_settings settings = {0};
    int pid = gate_broker_pid(request->core);
    if (settings_load(&settings, paths, NULL, &request->error))
        request_reply(
            request, json_pack("{so so si ss?}", "pid", pid ? json_integer(pid) : json_null(), "ca",
                               json_sprintf("%s/broker/ca.pem", paths->data), "connection_limit",
                               BROKER_MAX_CONNECTIONS, "proxy", settings.https_proxy.at.host));
}

static void list_services(struct request *request)
{
    PARSED(folder_request, args, request->args);
    AUTO_CATALOG struct catalog catalog = library_read(request->core->paths, args.folder);
    request_reply(request, json_pack("{so}", "services", services_all(&catalog)));
}

static void reload_accounts(struct request *request)
{
    gate_refresh(request->core, NULL);
    request_reply(request, NULL);
}

static void pin_account(struct request *request)
{
    PARSED(pin_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch || !egress_pin(branch, text_or(args.pin, ""), !args.unset, &request->error))
        return;
    gate_refresh(request->core, branch);
    if (branch_save_if_recorded(branch, &request->error))
        request_reply(request, NULL);
}

/* After a crash: the logs of branches that are gone. */
static void sweep_journals(struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/network", core->paths->state);
    AUTO_STRV struct strv names = file_names(folder);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *id = mem_strndup(*name, strcspn(*name, "."));
        if (!branch_by_id(core, id) && !trash_find(core, id) &&
            !strv_contains(&core->unreadable_ids, id))
            journal_remove(core->paths, id);
    }
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    json_object_update_new(listing, network_listing_write_all(egress_listing(branch)));
}

static void describe(struct core *core UNUSED, json_t *state)
{
    json_t *modes = json_array();
    for (enum network_mode mode = 0; mode < NETWORK_MODES; mode++)
        json_array_append_new(modes, json_string(network_mode_names[mode]));
    json_object_set_new(state, "networks", modes);
}

const struct feature broker_feature = {
    REQUESTS({"net.allow", allow}, {"net.deny", deny}, {"net.forget", forget},
             {"net.held", list_held}, {"net.log", show_log}, {"net.rules", show_rules},
             {"net.status", show_status}, {"account.services", list_services},
             {"account.changed", reload_accounts}, {"account.pin", pin_account}),
    CONFIG_KEYS({"broker"}),
    SETTINGS(&egress_setting),
    .state_size = sizeof(struct gate),
    .recover = sweep_journals,
    .open = gate_open,
    .close = gate_close,
    .branch_configure = egress_choose,
    .branch_changed = gate_branch_changed,
    .branch_removed = gate_branch_removed,
    .branch_linked = gate_linked,
    .branch_called = gate_called,
    .describe_branch = describe_branch,
    .describe = describe,
};

struct gate *gate_of(const struct core *core)
{
    return feature_state(core, &broker_feature);
}
