#include "broker/relay/secrets.h"

#include "base/record.h"
#include "broker/relay/broker.h"
#include "broker/relay/keeper_call.h"

/* Spares a run of requests the calls, and is too short for a token to grow old in. */
enum { KEPT_MS = 20 };

void secrets_forget(struct broker *broker)
{
    for (size_t i = 0; i < broker->branch_count; i++) {
        struct kept_secret *kept = &broker->branches[i]->secret;
        json_decref(kept->answer);
        *kept = (struct kept_secret){0};
    }
}

enum vault_answer secrets_fetch(struct broker_branch *branch, const json_t *service,
                                struct secret *secret, struct error *error)
{
    struct kept_secret *kept = &branch->secret;
    uint64_t now = uv_now(&branch->broker->loop);
    if (kept->service != service || now >= kept->until) {
        json_decref(kept->answer);
        struct keeper_request request = {branch->broker->serial, .branch = branch->id,
                                         .service = (json_t *)service};
        *kept = (struct kept_secret){service, keeper_call(KEEPER_FETCH, &request, NULL)};
    }
    PARSED(keeper_secret, given, kept->answer);
    if (given.answer == VAULT_READY && !kept->until)
        kept->until = now + KEPT_MS;
    secret_free(secret);
    *secret = (struct secret){.values = json_incref(given.values),
                              .account = mem_strdup(given.account),
                              .source = mem_strdup(given.source)};
    if (given.problem)
        error_set(error, given.remedy, "%s", given.problem);
    return given.answer;
}

bool secrets_reject(struct broker_branch *branch, const struct secret *secret)
{
    if (!secret->source)
        return false;
    secrets_forget(branch->broker);
    json_auto_t *answer = keeper_call(
        KEEPER_REJECT, &(struct keeper_request){.source = secret->source, .values = secret->values},
        NULL);
    return record_bool(answer, "again");
}
