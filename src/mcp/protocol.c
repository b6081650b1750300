#include "mcp/protocol.h"

#include "base/record.h"
#include "base/text.h"
#include "mcp/catalog.h"

#define META "io.modelcontextprotocol/"
#define STATELESS "2026-07-28"
#define BATCHING "2025-03-26" /* the one revision that has batches */
#define HANDSHAKES "2025-11-25", "2025-06-18", BATCHING, "2024-11-05"

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    NO_SUCH_METHOD = -32601,
    INVALID_PARAMS = -32602,
    UNSUPPORTED_VERSION = -32022,
};
enum { CACHE_MS = 3600000, MOST_BATCHED = 1000 };

struct mcp_protocol {
    const struct mcp_events *events;
    void *user;
    json_t *catalog;
    const char *version; /* that "initialize" settled on, or NULL */
    char *client;
    struct buf line;
    bool overlong;
    struct mcp_call **calls;
    size_t call_count;
};

/* Its answers go out together, when its last call has ended. */
struct mcp_batch {
    json_t *answers;
    int holders;
};

/* A request while it is being read. */
struct rpc_request {
    struct mcp_protocol *protocol;
    struct mcp_batch *batch;
    json_t *id, *params;
    bool stateless;
};

static void release_batch(struct mcp_protocol *protocol, struct mcp_batch *batch)
{
    if (!batch || --batch->holders)
        return;
    if (json_array_size(batch->answers))
        protocol->events->send(protocol->user, batch->answers);
    json_decref(batch->answers);
    free(batch);
}

static void answer(const struct rpc_request *rpc, const char *key, json_t *value)
{
    json_auto_t *message = json_pack("{ss sO* so}", "jsonrpc", "2.0", "id", rpc->id, key, value);
    if (rpc->batch)
        json_array_append(rpc->batch->answers, message);
    else
        rpc->protocol->events->send(rpc->protocol->user, message);
}

static void refuse_with(const struct rpc_request *rpc, int code, const char *why, json_t *data)
{
    AUTO_FREE char *safe = text_safe(why, TEXT_ONE_LINE);
    rpc->protocol->events->refused(rpc->protocol->user, safe);
    answer(rpc, "error", json_pack("{si ss so*}", "code", code, "message", safe, "data", data));
}

static void refuse(const struct rpc_request *rpc, int code, const char *why)
{
    refuse_with(rpc, code, why, NULL);
}

static json_t *identity(void)
{
    return json_pack("{ss ss ss}", "name", "coppice", "title", "Coppice", "version",
                     PACKAGE_VERSION);
}

static void reply(const struct rpc_request *rpc, json_t *result, bool cacheable)
{
    if (rpc->stateless)
        json_object_update_new(result, json_pack("{ss s{so}}", "resultType", "complete", "_meta",
                                                 META "serverInfo", identity()));
    if (rpc->stateless && cacheable)
        json_object_update_new(result,
                               json_pack("{si ss}", "ttlMs", CACHE_MS, "cacheScope", "public"));
    answer(rpc, "result", result);
}

static json_t *introduce(const struct mcp_protocol *protocol, const char *key, json_t *value)
{
    return json_pack("{so s{s{}} ss}", key, value, "capabilities", "tools", "instructions",
                     record_text(protocol->catalog, "instructions"));
}

static json_t *all_versions(void)
{
    return record_pack_list(LIST(STATELESS, HANDSHAKES));
}

static char *client_name(const json_t *info)
{
    AUTO_FREE char *name = mem_printf("%.60s", record_text_or(info, "name", "unknown"));
    return text_safe(name, TEXT_ONE_LINE);
}

static void initialize(const struct rpc_request *rpc)
{
    static const char *const known[] = {HANDSHAKES};
    struct mcp_protocol *protocol = rpc->protocol;
    const char *wanted = record_text(rpc->params, "protocolVersion");
    if (!wanted) {
        refuse(rpc, INVALID_PARAMS, "initialize needs a protocolVersion");
        return;
    }
    protocol->version = known[0];
    for (size_t i = 0; i < COUNT(known); i++)
        if (text_equal(wanted, known[i]))
            protocol->version = known[i];
    free(protocol->client);
    protocol->client = client_name(json_object_get(rpc->params, "clientInfo"));
    json_t *result = introduce(protocol, "protocolVersion", json_string(protocol->version));
    json_object_set_new(result, "serverInfo", identity());
    answer(rpc, "result", result);
}

static void list_tools(const struct rpc_request *rpc)
{
    const json_t *cursor = json_object_get(rpc->params, "cursor");
    if (cursor && !json_is_null(cursor))
        refuse(rpc, INVALID_PARAMS, "unknown cursor: the list has one page");
    else
        reply(rpc, json_pack("{sO}", "tools", json_object_get(rpc->protocol->catalog, "tools")),
              true);
}

static bool is_id(const json_t *value)
{
    return json_is_string(value) || json_is_integer(value);
}

static struct mcp_call *find_call(const struct mcp_protocol *protocol, const json_t *id)
{
    for (size_t i = 0; i < protocol->call_count; i++)
        if (json_equal(protocol->calls[i]->id, id))
            return protocol->calls[i];
    return NULL;
}

static void free_call(struct mcp_call *call)
{
    struct mcp_protocol *protocol = call->protocol;
    ARRAY_REMOVE_VALUE(protocol->calls, protocol->call_count, call);
    release_batch(protocol, call->batch);
    json_decref(call->id);
    json_decref(call->progress_token);
    json_decref(call->arguments);
    free(call->client);
    free(call);
}

static void cancel_call(struct mcp_call *call)
{
    if (call) {
        call->protocol->events->cancelled(call->protocol->user, call);
        free_call(call);
    }
}

static void call_tool(const struct rpc_request *rpc)
{
    struct mcp_protocol *protocol = rpc->protocol;
    const char *name = record_text_or(rpc->params, "name", "");
    const json_t *tool = mcp_catalog_find(protocol->catalog, name);
    json_t *arguments = json_object_get(rpc->params, "arguments");
    if (!tool || (arguments && !json_is_object(arguments) && !json_is_null(arguments))) {
        AUTO_FREE char *unknown = mem_printf("there is no tool named \"%.80s\"", name);
        refuse(rpc, INVALID_PARAMS, tool ? "arguments must be an object" : unknown);
        return;
    }
    const json_t *meta = json_object_get(rpc->params, "_meta");
    json_t *token = json_object_get(meta, "progressToken");
    struct mcp_call *call = mem_alloc(sizeof *call);
    *call = (struct mcp_call){protocol,
                              json_incref(rpc->id),
                              is_id(token) ? json_incref(token) : NULL,
                              tool,
                              json_is_object(arguments) ? json_incref(arguments) : json_object(),
                              rpc->stateless ? client_name(json_object_get(meta, META "clientInfo"))
                                             : mem_strdup(protocol->client),
                              rpc->batch,
                              rpc->stateless};
    if (call->batch)
        call->batch->holders++;
    ARRAY_PUSH(protocol->calls, protocol->call_count) = call;
    protocol->events->called(protocol->user, call);
}

/* A request names its version itself, or else follows a handshake. */
static bool check_version(struct rpc_request *rpc, const char *method)
{
    const json_t *meta = json_object_get(rpc->params, "_meta");
    const char *version = record_text(meta, META "protocolVersion");
    rpc->stateless = version;
    if (version && !text_equal(version, STATELESS))
        refuse_with(rpc, UNSUPPORTED_VERSION, "unsupported protocol version",
                    json_pack("{so ss}", "supported", all_versions(), "requested", version));
    else if (version && !json_is_object(json_object_get(meta, META "clientCapabilities")))
        refuse(rpc, INVALID_PARAMS, "_meta lacks " META "clientCapabilities");
    else if (!version && !rpc->protocol->version && !text_equal(method, "ping"))
        refuse(rpc, INVALID_PARAMS, "send initialize first, or " META "protocolVersion in _meta");
    else
        return true;
    return false;
}

static void serve(struct rpc_request *rpc, const char *method)
{
    AUTO_FREE char *unknown = mem_printf("there is no method named \"%.80s\"", method);
    if (rpc->params && !json_is_object(rpc->params))
        refuse(rpc, INVALID_PARAMS, "params must be an object");
    else if (find_call(rpc->protocol, rpc->id))
        refuse(rpc, INVALID_REQUEST, "a request with that id is still open");
    else if (text_equal(method, "initialize"))
        initialize(rpc);
    else if (!check_version(rpc, method))
        return;
    else if (text_equal(method, "server/discover") && rpc->stateless)
        reply(rpc, introduce(rpc->protocol, "supportedVersions", all_versions()), true);
    else if (text_equal(method, "ping") && !rpc->stateless)
        reply(rpc, json_object(), false);
    else if (text_equal(method, "tools/list"))
        list_tools(rpc);
    else if (text_equal(method, "tools/call"))
        call_tool(rpc);
    else
        refuse(rpc, NO_SUCH_METHOD, unknown);
}

static void take_message(struct mcp_protocol *protocol, struct mcp_batch *batch, json_t *message)
{
    json_t *id = json_object_get(message, "id");
    const char *method = record_text(message, "method");
    struct rpc_request rpc = {protocol, batch, is_id(id) ? id : NULL,
                              json_object_get(message, "params")};
    if (!method && (json_object_get(message, "result") || json_object_get(message, "error")))
        return; /* an answer, though we ask nothing */
    if (!method || !text_equal(record_text(message, "jsonrpc"), "2.0"))
        refuse(&rpc, INVALID_REQUEST, "a request is an object with jsonrpc \"2.0\" and a method");
    else if (id && !rpc.id)
        refuse(&rpc, INVALID_REQUEST, "an id is a string or an integer");
    else if (id)
        serve(&rpc, method);
    else if (text_equal(method, "notifications/cancelled"))
        cancel_call(find_call(protocol, json_object_get(rpc.params, "requestId")));
}

static void take_line(struct mcp_protocol *protocol)
{
    struct rpc_request no_id = {protocol};
    buf_trim_end(&protocol->line);
    if (protocol->overlong) {
        refuse(&no_id, INVALID_REQUEST, "the message is longer than 8 MiB");
        return;
    }
    if (!protocol->line.length)
        return;
    json_error_t fault;
    json_auto_t *message = json_loadb(protocol->line.data, protocol->line.length,
                                      JSON_DECODE_ANY | JSON_ALLOW_NUL, &fault);
    size_t count = json_array_size(message);
    if (!message) {
        AUTO_FREE char *why = mem_printf("the line is not JSON, at byte %d", fault.position);
        refuse(&no_id, PARSE_ERROR, why);
    } else if (count && count <= MOST_BATCHED && text_equal(protocol->version, BATCHING)) {
        struct mcp_batch *batch = mem_alloc(sizeof *batch);
        *batch = (struct mcp_batch){json_array(), 1};
        for (size_t i = 0; i < count; i++)
            take_message(protocol, batch, json_array_get(message, i));
        release_batch(protocol, batch);
    } else {
        take_message(protocol, NULL, message);
    }
}

void mcp_protocol_feed(struct mcp_protocol *protocol, const char *bytes, size_t length)
{
    while (length) {
        const char *end = memchr(bytes, '\n', length);
        size_t piece = end ? (size_t)(end - bytes) + 1 : length;
        protocol->overlong |= protocol->line.length + piece > MCP_MAX_LINE;
        if (!protocol->overlong)
            buf_add(&protocol->line, bytes, piece);
        if (end) {
            take_line(protocol);
            buf_free(&protocol->line);
            protocol->overlong = false;
        }
        bytes += piece;
        length -= piece;
    }
}

struct mcp_protocol *mcp_protocol_new(json_t *catalog, const struct mcp_events *events, void *user)
{
    struct mcp_protocol *protocol = mem_alloc(sizeof *protocol);
    *protocol = (struct mcp_protocol){events, user, json_incref(catalog)};
    return protocol;
}

void mcp_protocol_free(struct mcp_protocol *protocol)
{
    for (size_t i = protocol->call_count; i-- > 0;)
        cancel_call(protocol->calls[i]);
    json_decref(protocol->catalog);
    buf_free(&protocol->line);
    free(protocol->client);
    free(protocol->calls);
    free(protocol);
}

struct mcp_call *mcp_protocol_call_at(const struct mcp_protocol *protocol, size_t index)
{
    return index < protocol->call_count ? protocol->calls[index] : NULL;
}

void mcp_call_progress(struct mcp_call *call, const char *message)
{
    if (!call->progress_token)
        return;
    json_auto_t *notice = json_pack(
        "{ss ss s{sO si ss*}}", "jsonrpc", "2.0", "method", "notifications/progress", "params",
        "progressToken", call->progress_token, "progress", ++call->progress, "message", message);
    call->protocol->events->send(call->protocol->user, notice);
}

void mcp_call_end(struct mcp_call *call, json_t *output, const struct error *error)
{
    AUTO_BUF struct buf text = {0};
    if (output) {
        record_dump(output, JSON_COMPACT | JSON_REAL_PRECISION(10), &text);
    } else {
        json_auto_t *safe = record_pack_error(error);
        buf_printf(&text, "%s.%s%s", record_text(safe, "message"), error->remedy ? " " : "",
                   record_text_or(safe, "remedy", ""));
    }
    reply(
        &(struct rpc_request){call->protocol, call->batch, call->id, .stateless = call->stateless},
        json_pack("{s[{ss ss}] sO* sb}", "content", "type", "text", "text", buf_text(&text),
                  "structuredContent", output, "isError", !output),
        false);
    free_call(call);
}
