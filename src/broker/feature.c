/* A branch's network and credentials. No secret passes through any of these requests. */
#include "server/feature.h"
#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "branch/trash.h"
#include "broker/accounts/service.h"
#include "broker/allowance.h"
#include "broker/approvals.h"
#include "broker/common/journal.h"
#include "broker/common/protocol.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "broker/policy/preset.h"
#include "broker/policy/settings.h"
#include "broker/rule_changes.h"
#include "broker/trial.h"
#include "control/messages.h"
#include "template/library.h"

enum { USUAL_LOG_ENTRIES = 1000, MOST_LOG_ENTRIES = 20000 };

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

static void add_ask_rows(json_t *rows, const struct branch *branch, const json_t *policy,
                         const json_t *configured)
{
    json_auto_t *own = json_deep_copy(json_object_get(policy, "ask"));
    preset_add_rule(own, record_bool(policy, ASK_GITHUB_WRITES) ? ASK_GITHUB_WRITES : NULL);
    const json_t *others[] = {configured, approvals_declared(branch)};
    for (size_t i = 0; i < COUNT(others); i++) {
        EACH_ITEM (rule, others[i])
            preset_remove_rule(own, json_string_value(rule));
    }
    add_rows(rows, own, "ask", "you");
    add_rows(rows, configured, "ask", "config.yaml");
    add_rows(rows, approvals_declared(branch), "ask", "template");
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
    if (branch && branch->network != NETWORK_AIRGAP) {
        add_ask_rows(rows, branch, policy, settings.ask);
        add_service_rows(rows, json_object_get(policy, "services"));
    }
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
    REQUESTS({"net.allow", rules_handle_allow}, {"net.deny", rules_handle_deny},
             {"net.forget", rules_handle_forget}, {"net.ask", rules_handle_ask},
             {"net.unask", rules_handle_unask}, {"net.held", list_held}, {"net.log", show_log},
             {"net.rules", show_rules}, {"net.status", show_status},
             {"account.services", list_services}, {"account.changed", reload_accounts},
             {"account.pin", pin_account}),
    CONFIG_KEYS({"broker"}),
    SETTINGS(&egress_setting),
    .check = broker_trial_check,
    .state_size = sizeof(struct gate),
    .recover = sweep_journals,
    .open = gate_open,
    .tick = allowance_expire,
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
