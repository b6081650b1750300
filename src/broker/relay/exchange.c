#include "broker/relay/exchange.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/policy/ask.h"
#include "broker/policy/withheld.h"
#include "broker/relay/meter.h"

void exchange_free(struct exchange *exchange)
{
    http_free(&exchange->request);
    http_free(&exchange->response);
    refusal_free(&exchange->refusal);
    secret_free(&exchange->secret);
    free(exchange->service);
    free(exchange->asked_by);
    free(exchange->parked_id);
    *exchange = (struct exchange){0};
}

void exchange_begin(struct exchange *exchange)
{
    exchange_free(exchange);
    http_begin(&exchange->request, HTTP_REQUEST);
}

static bool names_own_host(const struct http_message *request, const struct flow *flow)
{
    const char *header = http_header(request, "Host");
    if (!header)
        return request->is_old;
    AUTO_FREE char *given = mem_strndup(header, strcspn(header, ":"));
    AUTO_FREE char *host = rule_clean_host(given);
    const char *colon = strchr(header, ':');
    long port;
    return http_count(request, "Host") == 1 && text_equal(host, flow->host) &&
           (!colon || text_parse_int(colon + 1, flow->port, flow->port, &port));
}

static struct policy_request describe(const struct exchange *exchange, const struct flow *flow)
{
    return (struct policy_request){flow->host, flow->port, exchange->request.method,
                                   buf_text(&exchange->request.target), flow->granted};
}

/* The route that decides which credentials the guest may send, even if it adds none here. */
static const struct route *guarding_route(const struct exchange *exchange, const struct flow *flow)
{
    struct policy_request request = describe(exchange, flow);
    const struct route *route = policy_route(&flow->branch->policy, &request);
    request.target = NULL;
    return route ? route : policy_route(&flow->branch->policy, &request);
}

/* With `optional`, a request whose service has no account goes out without a credential. */
static enum ruling fetch_secret(struct exchange *exchange, const struct flow *flow,
                                const struct route *route, bool optional)
{
    AUTO_ERROR struct error error = {0};
    enum vault_answer answer =
        secrets_fetch(flow->branch, route->service, &exchange->secret, &error);
    const char *service = record_text(route->service, "name");
    const char *missing =
        answer == VAULT_READY ? credential_missing(route, exchange->secret.values) : NULL;
    if (answer == VAULT_PENDING)
        return RULING_WAIT;
    if (answer == VAULT_NO_ACCOUNT && optional)
        return RULING_FORWARD;
    if (answer == VAULT_NO_ACCOUNT)
        refusal_set(&exchange->refusal, 403, "denied", error.remedy, "%s", error.message);
    else if (answer == VAULT_FAILED)
        refusal_set(&exchange->refusal, 502, "failed", error.remedy, "%s", error.message);
    else if (missing)
        refusal_set(&exchange->refusal, 502, "failed", "Add it again with `coppice account add`.",
                    "the %s account has no value for \"%s\"", service, missing);
    else
        exchange->service = mem_strdup(service);
    return exchange->service ? RULING_FORWARD : RULING_REFUSE;
}

const struct route *exchange_route(const struct exchange *exchange, const struct flow *flow)
{
    struct policy_request query = describe(exchange, flow);
    return flow->secure ? policy_route(&flow->branch->policy, &query) : NULL;
}

/* `rule` is the ask rule that covers it, or NULL. What the user is shown includes the body's start.
 */
static enum ruling judge_asking(struct exchange *exchange, const struct policy *policy,
                                const struct ask_request *request, const char *rule)
{
    if (exchange->parked_id) /* also when its rule has gone: only the user lets it out */
        return RULING_PARK;
    if (exchange->approved ||
        (!rule && (!ask_may_write_to_github(policy, request) || ask_is_github_read(request))))
        return RULING_FORWARD;
    mem_replace(&exchange->asked_by, text_or(rule, ASK_GITHUB_WRITES));
    return exchange->peeked || exchange->request.complete ? RULING_PARK : RULING_PEEK;
}

enum ruling exchange_judge(struct exchange *exchange, struct flow *flow)
{
    const struct http_message *request = &exchange->request;
    const struct policy *policy = &flow->branch->policy;
    struct refusal *refusal = &exchange->refusal;
    struct policy_request query = describe(exchange, flow);
    enum access access = policy_request(policy, &query);
    const struct route *guard = guarding_route(exchange, flow);
    const struct route *route = exchange_route(exchange, flow);
    struct ask_request asked = {flow->host, flow->port, request, route};
    AUTO_FREE char *ask_rule = ask_find_rule(policy, &asked);
    bool needs_no_allow = route || (ask_rule && policy->listing && access != ACCESS_QUIET);
    exchange->is_unlisted = !route && access != ACCESS_ALLOWED;
    exchange->is_model = policy_is_model(route) && !ask_is_plain_read(request);
    enum presented presented =
        guard ? credential_presented(policy, guard, request) : PRESENTED_NOTHING;
    mem_replace(&exchange->service, NULL);
    if (route) /* as with Accept-Encoding: a secret in a compressed message could not be masked */
        http_remove_header(&exchange->request, "Grpc-Accept-Encoding");
    exchange->upgrades = request->parser.upgrade && request->framing == HTTP_NO_BODY &&
                         http_has_token(request, "Upgrade", "websocket");
    if (!names_own_host(request, flow) || (*query.target != '/' && !text_equal(query.target, "*")))
        refusal_set(refusal, 403, "refused", "Connect to a host by its own name, with no proxy.",
                    "the request is for a host other than %s", flow->host);
    else if (presented == PRESENTED_FOREIGN)
        refusal_set(refusal, 403, "refused",
                    "Send the placeholder from the branch's environment, or nothing: the broker "
                    "adds the real credential.",
                    "the credential for %s is not this branch's placeholder", flow->host);
    else if (access == ACCESS_DENIED || (!needs_no_allow && access != ACCESS_ALLOWED))
        refusal_by_policy(refusal, flow->branch, flow->host, flow->port, access);
    else if (route && withheld_covers(route, query.target))
        refusal_set(refusal, 403, "refused", "Use the placeholder from the branch's environment.",
                    "the answer would be a real credential");
    else if (route && text_equal(request->method, "TRACE"))
        refusal_set(refusal, 403, "refused", NULL, "TRACE would echo the credential");
    if (refusal->status || (exchange->is_model && !meter_allows(flow->branch, refusal)))
        return RULING_REFUSE;
    enum ruling ruling = judge_asking(exchange, policy, &asked, ask_rule);
    return ruling == RULING_FORWARD && route
               ? fetch_secret(exchange, flow, route, access == ACCESS_ALLOWED && !presented)
               : ruling;
}

void exchange_add_request(const struct exchange *exchange, const struct flow *flow,
                          const struct upstream_proxy *proxy, struct scan *scan, struct buf *out)
{
    const struct http_message *request = &exchange->request;
    const struct route *route = guarding_route(exchange, flow);
    AUTO_FREE char *target =
        route ? credential_clean_target(request->target.data) : mem_strdup(request->target.data);
    AUTO_FREE char *place = flow->port == 443 && proxy ? mem_printf("%s:443", flow->host)
                                                       : rule_for_target(flow->host, flow->port);
    buf_printf(out, "%s %s%s%s HTTP/1.1\r\n", request->method, proxy ? "http://" : "",
               proxy ? place : "", target);
    if (!http_header(request, "Host"))
        buf_printf(out, "Host: %s\r\n", place);
    if (route)
        credential_add_headers(out, route, exchange->service ? exchange->secret.values : NULL,
                               request, scan);
    else
        http_add_headers(out, request, NULL);
    if (proxy && proxy->authorization)
        buf_printf(out, "Proxy-Authorization: %s\r\n", proxy->authorization);
    if (exchange->upgrades)
        buf_add_text(out, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
    else if (http_has_token(request, "TE", "trailers"))
        buf_add_text(out, "Connection: TE\r\nTE: trailers\r\n");
    http_add_framing(out, request, request->framing == HTTP_CHUNKED);
    buf_add_text(out, "\r\n");
}

bool exchange_keeps_alive(const struct exchange *exchange)
{
    return exchange->request.keep_alive && !exchange->request.is_old &&
           exchange->response.framing != HTTP_UNTIL_CLOSE;
}

static bool is_encoded(const struct http_message *response, const char *header)
{
    const char *coding = http_header(response, header);
    return coding && strcasecmp(coding, "identity") != 0 && response->framing;
}

bool exchange_add_response(struct exchange *exchange, const struct flow *flow, struct scan *scan,
                           struct buf *out)
{
    const struct http_message *response = &exchange->response;
    bool switches = response->status == 101;
    bool hidden = switches ? http_header(response, "Sec-WebSocket-Extensions") != NULL
                           : is_encoded(response, "Content-Encoding") ||
                                 is_encoded(response, "Grpc-Encoding");
    if ((switches && !exchange->upgrades) || (hidden && scan->secrets.count)) {
        refusal_set(&exchange->refusal, 502, "failed", NULL, "the server %s unasked",
                    hidden ? "compressed its response" : "switched protocols");
        return false;
    }
    exchange->chunked = response->framing == HTTP_UNTIL_CLOSE
                            ? flow->h2 != NULL
                            : response->framing == HTTP_CHUNKED && !exchange->request.is_old;
    buf_printf(out, "HTTP/1.1 %03d %s\r\n", response->status, buf_text(&response->target));
    http_add_headers(out, response, LIST("Alt-Svc"));
    http_add_framing(out, response, exchange->chunked);
    if (switches)
        buf_add_text(out, "Connection: Upgrade\r\nUpgrade: websocket\r\n");
    else if (response->status >= 200 && !exchange_keeps_alive(exchange))
        buf_add_text(out, "Connection: close\r\n");
    buf_add_text(out, "\r\n");
    scan_mask(scan, out->data, out->length);
    const char *type = http_header(response, "Content-Type");
    scan->counting =
        exchange->service &&
        (switches || exchange->is_model || (type && strstr(type, "event-stream")) ||
         (type && strstr(type, "json") && text_equal(exchange->request.method, "POST")));
    scan->tokens.wrapped = type && strstr(type, "vnd.amazon.eventstream");
    exchange->answered = switches || response->status >= 200;
    return true;
}

void exchange_log(const struct exchange *exchange, struct flow *flow, const char *remark)
{
    const struct refusal *refusal = &exchange->refusal;
    remark = text_or(remark, exchange->approved ? "approved" : NULL);
    AUTO_FREE char *note =
        exchange->service ? mem_printf("%s/%s%s%s", exchange->service, exchange->secret.account,
                                       remark ? ", " : "", text_or(remark, ""))
                          : mem_strdup(remark);
    flow_log(flow, (struct journal_entry){
                       .verdict = refusal->status     ? refusal->verdict
                                  : exchange->service ? "brokered"
                                                      : "allowed",
                       .method = exchange->request.method,
                       .target = exchange->request.has_head ? exchange->request.target.data : NULL,
                       .status = refusal->status ? refusal->status : exchange->response.status,
                       .sent = exchange->sent,
                       .received = exchange->received,
                       .note = refusal->status ? refusal->why.message : note});
}
