#include "broker/relay/parking.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/messages.h"
#include "broker/common/protocol.h"
#include "broker/http/git_push.h"
#include "broker/policy/ask.h"

enum { SHOWN_BYTES = 2048, SHOWN_REFS = 200, ID_DIGITS = 6 };

uint64_t parking_patience_ms(const struct flow *flow)
{
    return 1000 * (uint64_t)record_int(flow->branch->document, "ask_seconds");
}

static char *excerpt(const char *bytes, size_t length, unsigned keep)
{
    struct buf safe = {0};
    text_add_safe(&safe, bytes, MIN(length, SHOWN_BYTES), keep);
    return buf_take(&safe);
}

static void describe_body(const struct http_message *message, struct parked_request *shown)
{
    const struct buf *body = &message->body;
    const char *type = http_header(message, "Content-Type");
    const char *length = http_header(message, "Content-Length");
    shown->content_type = type ? excerpt(type, MIN(strlen(type), 100), TEXT_ONE_LINE) : NULL;
    shown->size_known = length || message->complete;
    shown->size = length ? strtoll(length, NULL, 10) : (int64_t)body->length;
    AUTO_GIT_PUSH struct git_push push = git_push_read(message);
    size_t path_length = strcspn(shown->path, "?");
    if (push.is_push && path_length < SHOWN_BYTES) {
        shown->repository = mem_strndup(shown->path, path_length - strlen(GIT_PUSH_ENDING));
        shown->refs_complete = push.complete;
        shown->ref_count = (int)push.changes.count;
        EACH_OF (kind, "delete", "move", "create")
            EACH (change, push.changes.items, push.changes.count)
                if (text_starts(*change, *kind) && shown->refs.count < SHOWN_REFS)
                    strv_add(&shown->refs, *change);
    }
    if (body->length && !shown->refs.count) {
        shown->body = excerpt(body->data, body->length, TEXT_KEEP_NEWLINES);
        shown->body_shown = (int64_t)MIN(body->length, SHOWN_BYTES);
    }
}

static json_t *describe(const struct exchange *exchange, const struct flow *flow)
{
    const struct http_message *message = &exchange->request;
    const struct route *route = exchange_route(exchange, flow);
    AUTO_FREE char *target =
        route ? credential_clean_target(message->target.data) : mem_strdup(message->target.data);
    AUTO_STRUCT(parked_request)
    shown = {mem_strdup(exchange->parked_id),
             .expires = time(NULL) + (int64_t)(parking_patience_ms(flow) / 1000),
             .rule = mem_strdup(exchange->asked_by),
             .service = mem_strdup(route ? record_text(route->service, "name") : NULL),
             .host = mem_strdup(flow->host),
             .method = mem_strdup(message->method),
             .path = excerpt(target, strlen(target), TEXT_ONE_LINE),
             .path_cut = strlen(target) > SHOWN_BYTES,
             .port = flow->port,
             .unlisted = exchange->is_unlisted,
             .websocket = exchange->upgrades,
             .head_size = (int64_t)message->head_size};
    const struct http_header *header = ask_find_override(message);
    if (header) {
        AUTO_FREE char *line = mem_printf("%s: %s", header->name.data, buf_text(&header->value));
        shown.override = excerpt(line, MIN(strlen(line), 100), TEXT_ONE_LINE);
    }
    describe_body(message, &shown);
    return parked_request_write(&shown);
}

bool parking_begin(struct exchange *exchange, struct flow *flow)
{
    struct broker_branch *branch = flow->branch;
    if (record_bool(branch->document, "build"))
        refusal_set(&exchange->refusal, 403, "denied", "This is policy, not a fault.",
                    "this request needs the user's approval, by the rule %s, and a build "
                    "cannot ask for that",
                    exchange->asked_by);
    else if (branch->parked >= PARKED_LIMIT)
        refusal_set(&exchange->refusal, 403, "denied", "Wait for the answers to those.",
                    "this request needs the user's approval, and %d others wait for that already",
                    PARKED_LIMIT);
    if (exchange->refusal.status)
        return false;
    exchange->parked_id = record_new_id();
    exchange->parked_id[ID_DIGITS] = '\0';
    branch->parked++;
    broker_send(branch->broker->server, BROKER_PARKED,
                json_pack("{ss so}", "branch", branch->id, "request", describe(exchange, flow)),
                -1);
    flow_log(flow, (struct journal_entry){.verdict = "parked",
                                          .method = exchange->request.method,
                                          .target = exchange->request.target.data,
                                          .note = exchange->asked_by});
    return true;
}

void parking_end(struct exchange *exchange, struct flow *flow, const char *outcome)
{
    if (!exchange->parked_id)
        return;
    flow->branch->parked--;
    broker_send(flow->branch->broker->server, BROKER_UNPARKED,
                json_pack("{ss ss ss}", "branch", flow->branch->id, "id", exchange->parked_id,
                          "outcome", outcome),
                -1);
    mem_replace(&exchange->parked_id, NULL);
}

void parking_decide(struct exchange *exchange, struct flow *flow, bool approved)
{
    parking_end(exchange, flow, approved ? "approved" : "rejected");
    exchange->approved = approved;
    if (!approved)
        refusal_set(&exchange->refusal, 403, "denied",
                    "This is their decision, not a fault, so do not look for another way.",
                    "the user has rejected this request to %s", flow->host);
}

void parking_expire(struct exchange *exchange, struct flow *flow)
{
    AUTO_FREE char *remedy =
        mem_printf("Nothing was sent. Tell the user before you try again; they approve it in the "
                   "dashboard, or with: coppice net approve %s",
                   record_text(flow->branch->document, "name"));
    int seconds = (int)(parking_patience_ms(flow) / 1000);
    parking_end(exchange, flow, "expired");
    refusal_set(&exchange->refusal, 403, "denied", remedy,
                "this request to %s needs the user's approval, and no answer came in %d second%s",
                flow->host, seconds, text_plural(seconds));
}
