#include "broker/refusal.h"

#include "base/record.h"
#include "broker/protocol.h"

void refusal_free(struct refusal *refusal)
{
    error_clear(&refusal->why);
    free(refusal->held);
    *refusal = (struct refusal){0};
}

void refusal_set(struct refusal *refusal, int status, const char *verdict, const char *remedy,
                 const char *format, ...)
{
    AUTO_BUF struct buf message = {0};
    va_list args;
    va_start(args, format);
    buf_vprintf(&message, format, args);
    va_end(args);
    refusal_free(refusal);
    *refusal = (struct refusal){status, verdict};
    error_set(&refusal->why, remedy, "%s", buf_text(&message));
}

static char *how_to_ask(const json_t *document, const char *rule)
{
    if (record_bool(document, "build"))
        return mem_printf("Add %s to `network: allow:` in the template.", rule);
    return mem_printf(
        "This is policy, not a fault, so do not look for another way. Ask the user to "
        "allow it in the dashboard, or with: coppice net allow %s %s",
        record_text(document, "name"), rule);
}

void refusal_by_policy(struct refusal *refusal, struct tenant *tenant, const char *host, int port,
                       enum access access)
{
    AUTO_FREE char *rule = rule_for_target(host, port);
    AUTO_FREE char *ask = how_to_ask(tenant->document, rule);
    if (!tenant->policy.listing) {
        refusal_set(refusal, 403, "denied",
                    "This is policy, not a fault. The branch is proxy-only: it reaches only the "
                    "services that have a brokered credential. Ask the user for another branch.",
                    "%s is not one of the branch's services", rule);
    } else if (access == ACCESS_DENIED) {
        refusal_set(refusal, 403, "denied", ask, "the user has denied this for %s", rule);
    } else {
        refusal_set(refusal, 403, "denied", ask, "%s is not on the allowlist", rule);
        refusal->held = mem_strdup(rule);
        broker_send(tenant->broker->server, BROKER_HELD,
                    json_pack("{ss ss}", "branch", tenant->id, "rule", rule), -1);
    }
}

void refusal_by_dial(struct refusal *refusal, const char *host, int port,
                     const struct dial_result *result)
{
    AUTO_FREE char *rule = rule_for_target(host, port);
    AUTO_FREE char *remedy = mem_printf("This is policy. If that is meant, the user can list %s "
                                        "under `broker: private:` in config.yaml.",
                                        rule);
    if (result->refused)
        refusal_set(refusal, 403, "refused", remedy, "%s: %s", rule, result->problem);
    else
        refusal_set(refusal, 502, "failed", NULL, "cannot reach %s: %s", rule, result->problem);
}

static const char *headline(const struct refusal *refusal)
{
    return refusal->status == 403 ? "Blocked by Coppice's network policy" : "Coppice's broker";
}

void refusal_add_text(const struct refusal *refusal, struct buf *out)
{
    buf_printf(out, "%s: %s.\n", headline(refusal), refusal->why.message);
    if (refusal->why.remedy)
        buf_printf(out, "%s\n", refusal->why.remedy);
}

/* Many programs show only the status line, so that tells as much as it can. */
void refusal_add_response(const struct refusal *refusal, bool with_body, struct buf *out)
{
    AUTO_BUF struct buf body = {0};
    refusal_add_text(refusal, &body);
    buf_printf(out, "HTTP/1.1 %d %s", refusal->status, headline(refusal));
    if (refusal->held)
        buf_printf(out, ": ask the user to allow %s", refusal->held);
    buf_printf(out,
               "\r\nContent-Type: text/plain\r\nContent-Length: %zu\r\nX-Coppice-Verdict: %s\r\n"
               "Cache-Control: no-store\r\nConnection: close\r\n\r\n%s",
               body.length, refusal->verdict, with_body ? body.data : "");
}
