#include "broker/allowance.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/egress.h"

enum { MOST_LIMITS = 16 /* of one branch */ };

static void update(struct branch *branch, const struct rate_limit *news, bool adding)
{
    struct network_listing *listing = egress_listing(branch);
    struct rate_limit *slot = NULL;
    EACH (limit, listing->rate_limits, listing->rate_limit_count)
        if (text_equal(limit->service, news->service) && text_equal(limit->window, news->window) &&
            (adding || text_equal(limit->account, news->account)))
            slot = limit;
    if (!slot && adding && listing->rate_limit_count < MOST_LIMITS)
        slot = &ARRAY_PUSH(listing->rate_limits, listing->rate_limit_count);
    if (slot) {
        rate_limit_free(slot);
        *slot = rate_limit_copy(news);
    }
}

void allowance_hear(struct branch *branch, const json_t *message)
{
    EACH_ITEM (item, json_object_get(message, "rate_limits")) {
        PARSED(rate_limit, news, item);
        EACH (each, branch->core->branches, branch->core->branch_count)
            update(*each, &news, *each == branch);
    }
    core_changed(branch->core);
}

void allowance_expire(struct core *core)
{
    int64_t now = time(NULL);
    EACH (branch, core->branches, core->branch_count) {
        struct network_listing *listing = egress_listing(*branch);
        for (size_t i = listing->rate_limit_count; i-- > 0;)
            if (listing->rate_limits[i].resets && listing->rate_limits[i].resets <= now) {
                rate_limit_free(&listing->rate_limits[i]);
                ARRAY_REMOVE(listing->rate_limits, listing->rate_limit_count, i);
                core_changed(core);
            }
    }
}
