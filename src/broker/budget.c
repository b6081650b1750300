#include "broker/budget.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "broker/common/usage_text.h"
#include "broker/egress.h"
#include "broker/gate.h"
#include "notify/notify.h"
#include "server/emit.h"

enum { FORMAT = 1 };

struct budget {
    int version;
    char *id; /* NULL if the branch has none */
    int64_t limit, spent;
    int64_t revision; /* of the limit; a branch out of the trash may have missed some */
    bool untold;      /* that it is spent */
};
CODEC(budget, FIELD(version), FIELD(id), FIELD(limit), FIELD(spent), FIELD(revision));

static const struct setting budget_setting = {"budget", budget_codec, SETTING_INHERITED, FORMAT};

static struct budget *budget_of(const struct branch *branch)
{
    return setting_get(branch, &budget_setting);
}

static bool shares(const struct branch *branch, const char *id)
{
    return id && text_equal(budget_of(branch)->id, id);
}

static void set(struct branch *branch, const struct budget *budget)
{
    struct budget copy = budget_copy(budget);
    budget_free(budget_of(branch));
    *budget_of(branch) = copy;
    core_changed(branch->core);
}

/* Only the branch that spends is saved at once, so the others' figures may be behind. */
static void catch_up(struct branch *branch)
{
    struct budget *own = budget_of(branch);
    for (size_t i = 0; own->id && i < branch->core->branch_count; i++) {
        struct budget *other = budget_of(branch->core->branches[i]);
        if (!text_equal(other->id, own->id))
            continue;
        own->spent = MAX(own->spent, other->spent);
        own->limit = other->revision > own->revision ? other->limit : own->limit;
        own->revision = MAX(own->revision, other->revision);
    }
}

void budget_add_to_policy(const struct branch *branch, json_t *document)
{
    if (budget_of(branch)->id && budget_of(branch)->limit)
        json_object_set_new(document, "budget", budget_write(budget_of(branch)));
}

static void tell(struct branch *branch)
{
    struct budget *own = budget_of(branch);
    if (!own->untold)
        return;
    AUTO_FREE char *limit = usage_format_tokens(own->limit);
    own->untold =
        !notify_user(branch, "budget",
                     "has spent its budget of %s tokens; its model requests are refused", limit);
}

static void tick(struct core *core)
{
    EACH (branch, core->branches, core->branch_count)
        tell(*branch);
}

void budget_charge(struct branch *branch, int64_t tokens)
{
    struct budget *own = budget_of(branch);
    int64_t before = own->spent;
    EACH (other, branch->core->branches, branch->core->branch_count)
        if (shares(*other, own->id))
            budget_of(*other)->spent = before + tokens;
    if (before >= own->limit || own->spent < own->limit)
        return;
    emit_event(branch, "budget",
               json_pack("{sI sI}", "budget", (json_int_t)own->limit, "budget_spent",
                         (json_int_t)own->spent));
    own->untold = true;
    tell(branch);
}

void budget_join(struct branch *branch, const struct branch *other)
{
    set(branch, budget_of(other));
}

static bool configure(struct branch *branch, const struct create_request *args,
                      const struct recipe *recipe UNUSED, struct error *error)
{
    int64_t limit = 0;
    if (!args->budget)
        return true;
    if (!usage_parse_tokens(args->budget, &limit, error))
        return false;
    AUTO_FREE char *id = args->budget_id ? mem_strdup(args->budget_id) : record_new_id();
    set(branch, &(struct budget){FORMAT, id, limit});
    return true;
}

static bool change_limit(struct budget *budget, const char *text, struct error *error)
{
    bool more = *text == '+';
    int64_t given;
    if (!usage_parse_tokens(text + more, &given, error))
        return false;
    if (more && !given)
        return error_set(error, NULL, "\"%s\" adds nothing", text);
    budget->limit = given + (more ? MAX(budget->limit, budget->spent) : 0);
    budget->revision++;
    return true;
}

/* What the branches have used so far counts, unless they already share a budget that knows. */
static bool gather(struct request *request, struct branch *first, const struct strv *names,
                   struct budget *budget)
{
    bool all_share = budget_of(first)->id;
    int64_t used = 0;
    EACH (name, names->items, names->count) {
        const struct branch *branch = branch_by_name(request->core, *name, &request->error);
        if (!branch)
            return false;
        if (setting_is_newer(branch, &budget_setting))
            return error_set(&request->error, "Upgrade Coppice.",
                             "the budget of %s is from a newer release", branch->name);
        all_share &= shares(branch, budget_of(first)->id);
        used += egress_settings(branch)->tokens;
    }
    *budget = all_share ? budget_copy(budget_of(first))
                        : (struct budget){FORMAT, record_new_id(), .spent = used};
    return true;
}

static bool change(struct request *request, struct branch *first, struct budget_request *args)
{
    AUTO_STRUCT(budget) budget = {0};
    if (!args->sharers.count)
        strv_add(&args->sharers, first->name);
    if (!gather(request, first, &args->sharers, &budget) ||
        !change_limit(&budget, args->tokens, &request->error))
        return false;
    bool saved = true;
    EACH (branch, request->core->branches, request->core->branch_count)
        if (shares(*branch, budget.id) || strv_contains(&args->sharers, (*branch)->name)) {
            set(*branch, &budget);
            gate_refresh(request->core, *branch);
            saved = saved && branch_save_if_recorded(*branch, &request->error);
        }
    return saved;
}

static void handle_budget(struct request *request)
{
    PARSED(budget_request, args, request->args);
    struct branch *branch = request_branch(request);
    if (!branch || (args.tokens && !change(request, branch, &args)))
        return;
    json_t *sharers = json_array();
    EACH (other, request->core->branches, request->core->branch_count)
        if (*other == branch || (budget_of(branch)->limit && shares(*other, budget_of(branch)->id)))
            json_array_append_new(sharers, branch_describe(*other));
    request_reply(request, json_pack("{so}", "branches", sharers));
}

static bool open_feature(struct core *core, struct error *error UNUSED)
{
    EACH (branch, core->branches, core->branch_count)
        catch_up(*branch);
    return true;
}

static void branch_removed(struct branch *branch)
{
    EACH (other, branch->core->branches, branch->core->branch_count)
        if (*other != branch && shares(*other, budget_of(branch)->id))
            branch_save_if_recorded(*other, NULL);
}

static void describe_branch(const struct branch *branch, json_t *listing)
{
    const struct budget *own = budget_of(branch);
    json_object_update_new(listing, budget_listing_write_all(&(struct budget_listing){
                                        own->limit, own->limit ? own->spent : 0}));
}

const struct feature budget_feature = {
    REQUESTS({"net.budget", handle_budget}),
    SETTINGS(&budget_setting),
    .open = open_feature,
    .tick = tick,
    .branch_configure = configure,
    .branch_changed = catch_up,
    .branch_removed = branch_removed,
    .describe_branch = describe_branch,
};
