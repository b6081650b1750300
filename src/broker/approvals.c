#include "broker/approvals.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/parked_text.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "broker/policy/preset.h"
#include "broker/policy/settings.h"
#include "notify/notify.h"
#include "server/emit.h"

struct declared_asks {
    int version;
    json_t *rules;
};
CODEC(declared_asks, FIELD(version), FIELD(rules));

enum { FORMAT = 1 };

static const struct setting declared_setting = {"asks", declared_asks_codec, SETTING_INHERITED,
                                                FORMAT};

static struct parked_list *parked_of(const struct branch *branch)
{
    static const struct setting in_memory = {.codec = parked_list_codec};
    return setting_get(branch, &in_memory);
}

const json_t *approvals_declared(const struct branch *branch)
{
    return ((struct declared_asks *)setting_get(branch, &declared_setting))->rules;
}

static bool configure(struct branch *branch, const struct create_request *args UNUSED,
                      const struct recipe *recipe, struct error *error)
{
    if (!recipe || !recipe->network.ask.count)
        return true;
    struct declared_asks *declared = setting_get(branch, &declared_setting);
    declared->version = FORMAT;
    EACH (rule, recipe->network.ask.items, recipe->network.ask.count)
        if (!preset_expand_ask(*rule, egress_list(&declared->rules), error))
            return error_prefix(error, "%s", recipe->definition->file);
    return true;
}

/* Nobody watches a build, so only the switch holds there, as a refusal. */
void approvals_add_to_policy(struct branch *branch, json_t *document)
{
    AUTO_SETTINGS struct broker_settings settings = {0};
    settings_load(&settings, branch->core->paths, NULL, NULL); /* if that fails, nothing gets out */
    json_t *rules = json_object_get(document, "ask");
    preset_add_rules(rules, egress_settings(branch)->rules.ask);
    preset_add_rules(rules, approvals_declared(branch));
    preset_add_rules(rules, settings.ask);
    if (setting_is_newer(branch, &declared_setting))
        preset_add_rule(rules, "*:*"); /* what it asks about is unknown */
    json_object_set_new(document, ASK_GITHUB_WRITES,
                        json_boolean(preset_remove_rule(rules, ASK_GITHUB_WRITES)));
    json_object_set_new(document, "ask_seconds", json_integer(settings.ask_seconds));
    if (branch->internal)
        json_array_clear(rules);
}

static void show_count(struct branch *branch)
{
    egress_listing(branch)->parked = (int)parked_of(branch)->count;
    core_changed(branch->core);
}

static bool *is_untold(const struct branch *branch)
{
    static const struct setting in_memory = {.size = sizeof(bool)};
    return setting_get(branch, &in_memory);
}

/* Names the newest. In a burst, one notice comes late and stands for many. */
static void tell(struct branch *branch)
{
    const struct parked_list *list = parked_of(branch);
    if (!list->count || !*is_untold(branch))
        return;
    AUTO_FREE char *headline = parked_headline(&list->parked[list->count - 1]);
    AUTO_FREE char *rest = mem_printf(", and %zu more", list->count - 1);
    *is_untold(branch) = !notify_user(branch, "parked", "waits for your approval: %s%s", headline,
                                      list->count > 1 ? rest : "");
}

static void tick(struct core *core)
{
    EACH (branch, core->branches, core->branch_count)
        tell(*branch);
}

static void add(struct branch *branch, const json_t *json)
{
    struct parked_list *list = parked_of(branch);
    if (list->count >= PARKED_LIMIT || !record_text(json, "id"))
        return;
    struct parked_request *request = &ARRAY_PUSH(list->parked, list->count);
    *request = parked_request_read(json);
    request->time = time(NULL);
    AUTO_FREE char *headline = parked_headline(request);
    emit_event(branch, "parked",
               json_pack("{ss ss ss?}", "request", request->id, "summary", headline, "rule",
                         request->rule));
    *is_untold(branch) = true;
    tell(branch);
    show_count(branch);
}

static void settle(struct branch *branch, size_t index, const char *outcome)
{
    struct parked_list *list = parked_of(branch);
    emit_event(branch, "unparked",
               json_pack("{ss ss?}", "request", list->parked[index].id, "outcome", outcome));
    parked_request_free(&list->parked[index]);
    ARRAY_REMOVE(list->parked, list->count, index);
    show_count(branch);
}

static size_t find(const struct parked_list *list, const char *id)
{
    size_t index = 0;
    while (index < list->count && !text_equal(list->parked[index].id, id))
        index++;
    return index;
}

void approvals_hear(struct branch *branch, enum broker_message type, const json_t *message)
{
    if (type == BROKER_PARKED)
        add(branch, json_object_get(message, "request"));
    size_t index = find(parked_of(branch), record_text(message, "id"));
    if (type == BROKER_UNPARKED && index < parked_of(branch)->count)
        settle(branch, index, record_text(message, "outcome"));
}

void approvals_drop(struct branch *branch)
{
    while (parked_of(branch)->count)
        settle(branch, 0, "withdrawn");
}

static void stopping(struct core *core)
{
    EACH (branch, core->branches, core->branch_count)
        approvals_drop(*branch);
}

static json_t *describe(const struct branch *branch, const struct parked_request *request)
{
    struct parked_request named = *request;
    named.branch = branch->name;
    return parked_request_write_all(&named);
}

static void list_parked(struct request *request)
{
    PARSED(decision_request, args, request->args);
    const struct branch *only = args.branch ? request_branch(request) : NULL;
    if (args.branch && !only)
        return;
    json_t *items = json_array();
    EACH (branch, request->core->branches, request->core->branch_count) {
        const struct parked_list *list = parked_of(*branch);
        for (size_t i = 0; (!only || *branch == only) && i < list->count; i++) {
            size_t at = json_array_size(items);
            while (at && record_int(json_array_get(items, at - 1), "time") > list->parked[i].time)
                at--;
            json_array_insert_new(items, at, describe(*branch, &list->parked[i]));
        }
    }
    request_reply(request, json_pack("{so}", "parked", items));
}

/* An approval is never taken for more than the user can have meant. */
static bool choose(const struct branch *branch, struct decision_request *args, bool approved,
                   struct error *error)
{
    const struct parked_list *list = parked_of(branch);
    AUTO_FREE char *see =
        mem_printf("`coppice net parked %s` shows those that wait.", branch->name);
    EACH (id, args->ids.items, args->ids.count)
        if (find(list, *id) == list->count)
            return error_set(error, see,
                             "%s has no parked request %.40s; it may have been given up",
                             branch->name, *id);
    if (args->ids.count)
        return true;
    if (!list->count)
        return error_set(error, NULL, "no request of %s waits for approval", branch->name);
    AUTO_FREE char *remedy = mem_printf("Name one by its id, or give --all. %s", see);
    if (approved && list->count > 1 && !args->all)
        return error_set(error, remedy, "%zu requests of %s wait", list->count, branch->name);
    EACH (parked, list->parked, list->count)
        strv_add(&args->ids, parked->id);
    return true;
}

static void decide(struct request *request, bool approved)
{
    PARSED(decision_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch || !choose(branch, &args, approved, &request->error))
        return;
    json_t *decided = json_array();
    const struct parked_list *list = parked_of(branch);
    for (size_t i = 0; i < list->count;) {
        if (!strv_contains(&args.ids, list->parked[i].id)) {
            i++;
            continue;
        }
        json_array_append_new(decided, describe(branch, &list->parked[i]));
        gate_decide(branch, list->parked[i].id, approved);
        settle(branch, i, approved ? "approved" : "rejected");
    }
    request_reply(request, json_pack("{so}", "parked", decided));
}

static void approve(struct request *request)
{
    decide(request, true);
}

static void reject(struct request *request)
{
    decide(request, false);
}

const struct feature approvals_feature = {
    REQUESTS({"net.parked", list_parked}, {"net.approve", approve}, {"net.reject", reject}),
    SETTINGS(&declared_setting),
    .tick = tick,
    .stopping = stopping,
    .branch_configure = configure,
    .branch_removed = approvals_drop,
};
