#include "broker/relay/meter.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/protocol.h"

static int64_t spent_of(const struct broker_branch *branch, const json_t *budget)
{
    return MAX(record_int(budget, "spent"),
               record_int(branch->broker->spent, record_text_or(budget, "id", "")));
}

void meter_charge(struct broker_branch *branch, const struct exchange *exchange, int64_t tokens)
{
    if (!tokens)
        return;
    branch->tokens += tokens;
    broker_report_soon(branch);
    if (!exchange->is_model)
        return;
    branch->charged += tokens;
    const json_t *budget = json_object_get(branch->document, "budget");
    if (budget && !branch->broker->spent)
        branch->broker->spent = json_object();
    if (budget)
        json_object_set_new(branch->broker->spent, record_text(budget, "id"),
                            json_integer(spent_of(branch, budget) + tokens));
}

bool meter_allows(const struct broker_branch *branch, struct refusal *refusal)
{
    const json_t *budget = json_object_get(branch->document, "budget");
    if (!budget || spent_of(branch, budget) < record_int(budget, "limit"))
        return true;
    AUTO_FREE char *remedy =
        mem_printf("Trying again will not help. The user can raise it, as with: coppice net budget "
                   "%s +1M",
                   record_text(branch->document, "name"));
    refusal_set(refusal, REFUSAL_BUDGET, "denied", remedy,
                "the budget of %lld token%s is spent: %lld are used",
                (long long)record_int(budget, "limit"), text_plural(record_int(budget, "limit")),
                (long long)spent_of(branch, budget));
    return false;
}

void meter_report_limits(struct broker_branch *branch, const struct exchange *exchange,
                         json_t *limits)
{
    if (!exchange->service || !json_array_size(limits))
        return;
    EACH_ITEM (limit, limits)
        json_object_update_new(limit, json_pack("{ss ss}", "service", exchange->service, "account",
                                                exchange->secret.account));
    AUTO_BUF struct buf text = {0};
    record_dump(limits, JSON_COMPACT, &text);
    uint64_t digest = text_hash(text.data, text.length);
    if (digest != branch->limits_digest)
        broker_send(branch->broker->server, BROKER_LIMITS,
                    json_pack("{ss sO}", "branch", branch->id, "rate_limits", limits), -1);
    branch->limits_digest = digest;
}
