#include "broker/relay/refusal.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/protocol.h"
#include "broker/http/git_push.h"

#include <arpa/inet.h>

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
    BUF_ADD_FORMATTED(&message, format);
    refusal_free(refusal);
    *refusal = (struct refusal){status, verdict};
    error_set(&refusal->why, remedy, "%s", buf_text(&message));
}

void refusal_copy(struct refusal *copy, const struct refusal *refusal)
{
    refusal_set(copy, refusal->status, refusal->verdict, refusal->why.remedy, "%s",
                refusal->why.message);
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

void refusal_by_policy(struct refusal *refusal, struct broker_branch *branch, const char *host,
                       int port, enum access access)
{
    AUTO_FREE char *rule = rule_for_target(host, port);
    AUTO_FREE char *ask = how_to_ask(branch->document, rule);
    const char *advice = policy_account_advice(&branch->policy, host, port);
    if (access == ACCESS_QUIET) {
        refusal_set(refusal, 403, "denied", ask,
                    "%s is taken for an agent's telemetry or update check", rule);
    } else if (!branch->policy.listing && advice) {
        refusal_set(refusal, 403, "denied", advice, "the service at %s has no account", rule);
    } else if (!branch->policy.listing) {
        refusal_set(refusal, 403, "denied",
                    "This is policy, not a fault. The branch is proxy-only: it reaches only the "
                    "services that have a brokered credential. Ask the user for another branch.",
                    "%s is not one of the branch's services", rule);
    } else if (access == ACCESS_DENIED) {
        refusal_set(refusal, 403, "denied", ask, "the user has denied this for %s", rule);
    } else {
        AUTO_FREE char *remedy =
            advice ? mem_printf("%s\nOr it needs an account. %s", ask, advice) : mem_strdup(ask);
        bool in_part = policy_connection(&branch->policy, host, port, false) == ACCESS_INSPECTED;
        refusal_set(refusal, 403, "denied", remedy, "%s%s is not on the allowlist",
                    in_part ? "this request to " : "", rule);
        refusal->held = mem_strdup(rule);
        broker_send(branch->broker->server, BROKER_HELD,
                    json_pack("{ss ss}", "branch", branch->id, "rule", rule), -1);
    }
}

void refusal_by_dial(struct refusal *refusal, const char *host, int port,
                     const struct dial_result *result)
{
    AUTO_FREE char *rule = rule_for_target(host, port);
    AUTO_FREE char *remedy = mem_printf("This is policy. If that is meant, the user can list %s "
                                        "under `broker: private:` in config.yaml.",
                                        rule);
    if (result->refused == ADDRESS_FAKE)
        refusal_set(refusal, 403, "refused",
                    "The user can put `broker: {fake-ip: true}` in config.yaml, or switch the "
                    "VPN's fake-IP mode off.",
                    "%s has an address in 198.18.0.0/15, as all names do behind some VPNs; if the "
                    "host has one, set broker.fake-ip",
                    rule);
    else if (result->refused == ADDRESS_PRIVATE)
        refusal_set(refusal, 403, "refused", remedy, "%s: it has a private or local address", rule);
    else
        refusal_set(refusal, 502, "failed", NULL, "cannot reach %s: %s", rule, result->problem);
}

void refusal_by_hang_up(struct refusal *refusal, const char *host, const char *fault)
{
    refusal_set(refusal, 502, "failed",
                fault ? "If your network has a CA of its own, name it under `broker: extra-ca:` "
                        "in config.yaml."
                      : NULL,
                "%s: %s", host, text_or(fault, "it hung up early"));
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

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){htonl(number)}, sizeof number);
}

/* ssh hides any text before a server's version, but shows a disconnect message (RFC 4253, 11.1). */
void refusal_add_ssh(const struct refusal *refusal, struct buf *out)
{
    enum { DISCONNECT = 1, HOST_NOT_ALLOWED = 1, BLOCK = 8, LEAST_PADDING = 4 };
    AUTO_BUF struct buf text = {0};
    refusal_add_text(refusal, &text);
    buf_truncate(&text, text.length - 1);
    for (char *c = text.data; (c = strchr(c, '\n'));)
        *c = ' ';
    AUTO_BUF struct buf payload = {0};
    buf_add_char(&payload, DISCONNECT);
    add_number(&payload, HOST_NOT_ALLOWED);
    add_number(&payload, text.length);
    buf_add(&payload, text.data, text.length);
    add_number(&payload, 0); /* no language */
    size_t padding = LEAST_PADDING;
    while ((sizeof(uint32_t) + 1 + payload.length + padding) % BLOCK)
        padding++;
    buf_add_text(out, "SSH-2.0-Coppice\r\n");
    add_number(out, 1 + payload.length + padding);
    buf_add_char(out, (char)padding);
    buf_add(out, payload.data, payload.length);
    buf_add(out, (char[LEAST_PADDING + BLOCK]){0}, padding);
}

/* A gRPC client shows nothing of a body, but takes these. */
static void add_grpc_status(const struct refusal *refusal, const char *text, struct buf *out)
{
    enum { PERMISSION_DENIED = 7, UNAVAILABLE = 14 };
    buf_printf(out, "Content-Type: application/grpc\r\nGrpc-Status: %d\r\nGrpc-Message: ",
               refusal->status < 500 ? PERMISSION_DENIED : UNAVAILABLE);
    text_add_escaped(out, text, " ,:'`*/");
    buf_add_text(out, "\r\n");
}

/* The clients of APIs show only an error's "message"; for the models' it lies one level down. */
static void wrap_as_api_error(struct buf *body, bool for_model)
{
    buf_trim_end(body);
    for (char *c = body->data; (c = strchr(c, '\n'));)
        *c = ' ';
    json_t *inner = for_model ? json_pack("{ss ss}", "type", "budget_spent", "message", body->data)
                              : json_string(body->data);
    json_auto_t *error =
        json_pack("{ss ss so}", "type", "error", "message", body->data, "error", inner);
    buf_truncate(body, 0);
    record_dump(error, JSON_COMPACT, body);
}

/* Many programs show only the status line, so that tells as much as it can. */
void refusal_add_response(const struct refusal *refusal, const struct http_message *request,
                          struct buf *out)
{
    AUTO_BUF struct buf body = {0};
    refusal_add_text(refusal, &body);
    AUTO_GIT_PUSH struct git_push push = git_push_read(request);
    buf_printf(out, "HTTP/1.1 %d %s", push.takes_report ? 200 : refusal->status, headline(refusal));
    if (refusal->held)
        buf_printf(out, ": ask the user to allow %s", refusal->held);
    buf_add_text(out, "\r\n");
    if (push.takes_report) {
        AUTO_FREE char *text = buf_take(&body);
        git_push_add_rejection(&push, text, &body);
        buf_add_text(out, "Content-Type: application/x-git-receive-pack-result\r\n");
    } else if (http_is_grpc(request)) {
        buf_trim_end(&body);
        add_grpc_status(refusal, body.data, out);
        buf_truncate(&body, 0);
    } else if (refusal->status == REFUSAL_BUDGET ||
               strstr(text_or(http_header(request, "Accept"), ""), "json")) {
        wrap_as_api_error(&body, refusal->status == REFUSAL_BUDGET);
        buf_add_text(out, "Content-Type: application/json\r\n");
    } else {
        buf_add_text(out, "Content-Type: text/plain\r\n");
    }
    buf_printf(out,
               "Content-Length: %zu\r\nX-Coppice-Verdict: %s\r\nCache-Control: no-store\r\n"
               "Connection: close\r\n\r\n%s",
               body.length, refusal->verdict, text_equal(request->method, "HEAD") ? "" : body.data);
}
