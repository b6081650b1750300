/* Operations on egress and credentials. No secret passes through any of them. */
#include "server/operations.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "broker/journal.h"
#include "broker/preset.h"
#include "broker/protocol.h"
#include "broker/service.h"
#include "broker/settings.h"
#include "template/library.h"

enum { USUAL_LOG_ENTRIES = 1000, MOST_LOG_ENTRIES = 20000 };

/* What a preset's name stands for. */
enum preset_reading {
    PRESET_RULES,
    PRESET_WHOLE_HOSTS, /* a grant for once is for a connection, whatever its requests */
    PRESET_BOTH,        /* to take away all that the name may have allowed */
};

static bool choose_rules(struct request *request, struct branch *branch,
                         enum preset_reading reading, json_t *rules)
{
    if (branch->network != NETWORK_ALLOWLIST)
        return error_set(&request->error, "Make a branch in the default mode for that.",
                         "the network of %s is %s, which has no allowlist", branch->name,
                         network_mode_name(branch->network));
    AUTO_STRV struct strv texts = {0};
    record_unpack_list(json_object_get(request->args, "rules"), &texts);
    for (size_t i = 0; i < texts.count; i++) {
        bool added = reading != PRESET_RULES && preset_add_whole_hosts(texts.items[i], rules);
        if (!(added && reading == PRESET_WHOLE_HOSTS) &&
            !preset_expand(texts.items[i], rules, &request->error))
            return false;
    }
    return texts.count || error_set(&request->error, "Name a host.", "no rule was given");
}

/* Takes `replaced` out of the other lists, and puts `rules` in the one named `into`, if any. */
static void file_rules(json_t *record, const json_t *replaced, const json_t *rules,
                       const char *into)
{
    for (size_t i = 0; i < json_array_size(replaced); i++)
        for (const char *const *list = LIST("allow", "deny"); *list; list++)
            if (!text_equal(*list, into))
                preset_remove_rule(egress_list(record, *list),
                                   json_string_value(json_array_get(replaced, i)));
    if (into)
        preset_add_rules(egress_list(record, into), rules);
}

static bool file_for_template(struct request *request, struct branch *branch,
                              const json_t *replaced, const json_t *rules, const char *into)
{
    const char *key = record_text_or(egress_settings(branch), "template", branch->parent);
    json_auto_t *record = egress_load_template(branch->core, key, &request->error);
    if (record)
        file_rules(record, replaced, rules, into);
    return record && egress_save_template(branch->core, key, record, &request->error);
}

/* An allow that a broader deny overrides would look as if it had worked. */
static json_t *note_overridden(struct gate *gate, struct branch *branch, const json_t *texts)
{
    json_auto_t *document = gate_policy(gate, branch);
    struct rules deny = {0}, rules = {0};
    rules_add(&deny, json_object_get(document, "deny"));
    rules_add(&rules, texts);
    json_t *notes = json_array();
    for (size_t i = 0; i < rules.count; i++)
        if (rules_cover(&deny, rules.items[i].host,
                        rules.items[i].port > 0 ? rules.items[i].port : 443))
            json_array_append_new(notes, json_sprintf("%s is still denied by another rule; see "
                                                      "`coppice net rules %s`.",
                                                      rules.items[i].host, branch->name));
    rules_free(&deny);
    rules_free(&rules);
    return notes;
}

static void change_rules(struct request *request, const char *into)
{
    struct gate *gate = request->server->gate;
    struct branch *branch = request_branch(request);
    const char *scope = record_text_or(request->args, "scope", "branch");
    bool allowing = text_equal(into, "allow"), shared = text_equal(scope, "template");
    json_auto_t *rules = json_array();
    bool once = allowing && text_equal(scope, "once");
    enum preset_reading reading = once ? PRESET_WHOLE_HOSTS : allowing ? PRESET_RULES : PRESET_BOTH;
    if (!branch || !choose_rules(request, branch, reading, rules))
        return;
    if (once) {
        for (size_t i = 0; i < json_array_size(rules); i++) {
            const char *rule = json_string_value(json_array_get(rules, i));
            if (strpbrk(rule, " /")) {
                error_set(&request->error, "Name just the host.",
                          "a rule for once cannot have a method or a path");
                return;
            }
            gate_grant_once(gate, branch, rule);
        }
    } else if (shared || text_equal(scope, "branch")) {
        /* Allowing a preset undoes all that denying it did. */
        json_auto_t *replaced = json_array();
        choose_rules(request, branch, PRESET_BOTH, replaced);
        if (shared && !file_for_template(request, branch, replaced, rules, into))
            return;
        file_rules(egress_settings(branch), replaced, rules, shared ? NULL : into);
        gate_refresh(gate, shared ? NULL : branch);
        if (!branch_save_if_recorded(branch, &request->error))
            return;
    } else {
        error_set(&request->error, NULL, "the scope \"%s\" does not apply here", scope);
        return;
    }
    request_reply(request,
                  json_pack("{sO ss so}", "rules", rules, "template", branch->parent, "notes",
                            note_overridden(gate, branch, allowing ? rules : NULL)));
}

static void op_allow(struct request *request)
{
    change_rules(request, "allow");
}

static void op_deny(struct request *request)
{
    change_rules(request, "deny");
}

static void op_forget(struct request *request)
{
    change_rules(request, NULL);
}

static void op_held(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (branch)
        request_reply(request, json_pack("{sO}", "held", gate_held(request->server->gate, branch)));
}

static void op_log(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (!branch)
        return;
    const json_t *cursor = json_object_get(request->args, "cursor");
    int64_t limit = record_int(request->args, "limit");
    struct journal_query query = {record_text(request->args, "search"),
                                  limit > 0 ? MIN(limit, MOST_LOG_ENTRIES) : USUAL_LOG_ENTRIES,
                                  record_int(cursor, "inode"), record_int(cursor, "offset")};
    json_t *entries = journal_read(&request->server->paths, branch->id, &query);
    request_reply(request, json_pack("{so s{sI sI} sO}", "entries", entries, "cursor", "inode",
                                     (json_int_t)query.inode, "offset", (json_int_t)query.offset,
                                     "held", gate_held(request->server->gate, branch)));
}

static void add_rows(json_t *rows, const json_t *rules, const char *verdict, const char *source)
{
    for (size_t i = 0; i < json_array_size(rules); i++)
        json_array_append_new(rows, json_pack("{sO ss ss}", "rule", json_array_get(rules, i),
                                              "verdict", verdict, "source", source));
}

static void add_service_rows(json_t *rows, const json_t *services)
{
    for (size_t i = 0; i < json_array_size(services); i++) {
        const json_t *service = json_array_get(services, i);
        const json_t *auth = json_object_get(service, "auth");
        AUTO_FREE char *source = mem_printf("account %s/%s", record_text(service, "name"),
                                            record_text_or(service, "account", "default"));
        for (size_t k = 0; k < json_array_size(auth); k++)
            add_rows(rows, json_object_get(json_array_get(auth, k), "rules"), "broker", source);
    }
}

struct listing {
    struct server *server;
    char *id;
};

static void await_mirrors(struct job *job, void *state)
{
    gate_await_mirrors(((struct listing *)state)->server->gate, job);
}

static void list_rules(struct job *job, void *state)
{
    const struct listing *listing = state;
    struct branch *branch = branch_by_id(&listing->server->core, listing->id);
    AUTO_SETTINGS struct broker_settings settings = {0};
    if (!settings_load(&settings, &listing->server->paths, NULL, job_error(job)))
        return;
    json_auto_t *policy = branch ? gate_policy(listing->server->gate, branch) : NULL;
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

static void free_listing(void *state)
{
    free(((struct listing *)state)->id);
}

static void op_rules(struct request *request)
{
    static const struct step steps[] = {{NULL, await_mirrors}, {NULL, list_rules}, {0}};
    static const struct routine routine = {sizeof(struct listing), steps,
                                           .free_state = free_listing};
    const struct branch *branch = request_branch(request);
    if (!branch)
        return;
    struct job *job = job_new(request->server->core.jobs, NULL, branch->name, NULL);
    *(struct listing *)job_call(job, &routine) =
        (struct listing){request->server, mem_strdup(branch->id)};
    request_follow(request, job);
}

static void op_status(struct request *request)
{
    const struct paths *paths = &request->server->paths;
    AUTO_SETTINGS struct broker_settings settings = {0};
    int pid = gate_broker_pid(request->server->gate);
    if (settings_load(&settings, paths, NULL, &request->error))
        request_reply(
            request, json_pack("{so so si ss?}", "pid", pid ? json_integer(pid) : json_null(), "ca",
                               json_sprintf("%s/broker/ca.pem", paths->data), "connection_limit",
                               BROKER_MAX_CONNECTIONS, "proxy", settings.https_proxy.at.host));
}

static void op_services(struct request *request)
{
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_FREE char *folder = record_unpack_bytes(json_object_get(request->args, "folder"));
    library_read(request->server->core.paths, folder, &catalog);
    request_reply(request, json_pack("{so}", "services", services_known(&catalog)));
}

static void op_accounts_changed(struct request *request)
{
    gate_refresh(request->server->gate, NULL);
    request_reply(request, NULL);
}

static void op_pin(struct request *request)
{
    struct branch *branch = request_branch(request);
    if (!branch || !egress_pin(branch, record_text_or(request->args, "pin", ""),
                               !record_bool(request->args, "unset"), &request->error))
        return;
    gate_refresh(request->server->gate, branch);
    if (branch_save_if_recorded(branch, &request->error))
        request_reply(request, NULL);
}

const struct operation network_operations[] = {
    {"net.allow", op_allow},
    {"net.deny", op_deny},
    {"net.forget", op_forget},
    {"net.held", op_held},
    {"net.log", op_log},
    {"net.rules", op_rules},
    {"net.status", op_status},
    {"account.services", op_services},
    {"account.changed", op_accounts_changed},
    {"account.pin", op_pin},
    {0},
};
