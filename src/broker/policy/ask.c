#include "broker/policy/ask.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/http/graphql.h"

const struct http_header *ask_find_override(const struct http_message *request)
{
    EACH (header, request->headers, request->header_count)
        if (strcasestr(header->name.data, "method") &&
            strcasecmp(header->name.data, "Access-Control-Request-Method") != 0)
            return header;
    return NULL;
}

static bool has_reading_method(const struct http_message *request)
{
    return http_is_among(request->method, LIST("GET", "HEAD", "OPTIONS"));
}

bool ask_is_plain_read(const struct http_message *request)
{
    bool has_body = request->framing == HTTP_CHUNKED ||
                    !text_equal(text_or(http_header(request, "Content-Length"), "0"), "0");
    return has_reading_method(request) && !has_body && !ask_find_override(request) &&
           !http_has_token(request, "Upgrade", "websocket");
}

/* A request whose method does not say what it does is taken for any method. */
char *ask_find_rule(const struct policy *policy, const struct ask_request *request)
{
    const struct http_message *message = request->message;
    if (!policy->ask.count)
        return NULL;
    bool disguised = has_reading_method(message) ? !ask_is_plain_read(message)
                                                 : ask_find_override(message) != NULL;
    EACH (rule, policy->ask.items, policy->ask.count)
        if (rule_covers(rule, request->host, request->port) &&
            rule_covers_request(rule, disguised ? "" : message->method, buf_text(&message->target),
                                true))
            return rule_format(rule);
    return NULL;
}

bool ask_may_write_to_github(const struct policy *policy, const struct ask_request *request)
{
    const struct route *route = request->route;
    return policy->asks_for_github && route &&
           text_equal(record_text(route->service, "name"), "github") && !policy_is_model(route) &&
           !ask_is_plain_read(request->message);
}

/* What follows /OWNER/REPOSITORY, or "" for any path that could mean something else. */
static const char *after_repository(const char *path)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    for (int part = 0; part < 2; part++) {
        size_t length = *path == '/' ? strspn(path + 1, plain) : 0;
        if (strspn(path + !!*path, ".") >= length)
            return "";
        path += 1 + length;
    }
    return path;
}

static bool asks_to_download(const struct buf *body)
{
    json_auto_t *batch = json_loadb(buf_text(body), body->length, JSON_REJECT_DUPLICATES, NULL);
    EACH_MEMBER (key, value, batch) /* Go's parser takes a key in any case */
        if (strcasecmp(key, "operation") == 0 && !text_equal(json_string_value(value), "download"))
            return false;
    return json_object_get(batch, "operation");
}

bool ask_is_github_read(const struct ask_request *request)
{
    const struct http_message *message = request->message;
    const struct buf *body = &message->body;
    const char *path = buf_text(&message->target);
    const char *action = text_equal(request->host, "github.com") ? after_repository(path) : "";
    if (text_ends(request->host, ".githubcopilot.com") && text_equal(path, "/mcp/readonly"))
        return true;
    if (!text_equal(message->method, "POST") || ask_find_override(message))
        return false;
    if (text_equal(action, "/git-upload-pack") || text_equal(action, "/info/lfs/locks/verify"))
        return true;
    if (!message->complete || http_header(message, "Content-Encoding"))
        return false;
    /* Before a large push, git sends an empty one to see whether it may. */
    if (text_equal(action, "/git-receive-pack"))
        return body->length == strlen("0000") && text_equal(body->data, "0000");
    if (text_equal(action, "/info/lfs/objects/batch"))
        return asks_to_download(body);
    return text_equal(request->host, "api.github.com") &&
           (text_equal(path, "/markdown") || text_equal(path, "/markdown/raw") ||
            (text_equal(path, "/graphql") && graphql_only_reads(buf_text(body), body->length)));
}
