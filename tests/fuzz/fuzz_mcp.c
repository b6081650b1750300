/*
 * Any bytes from an MCP client, in two pieces: all that goes back is JSON-RPC, what is logged is
 * safe, and a ping is still answered afterwards.
 * Seeds: tests/fuzz/seeds/mcp
 */
#include "fuzz.h"

#include "base/record.h"
#include "mcp/audit.h"
#include "mcp/catalog.h"
#include "mcp/protocol.h"

static void on_send(void *answered, const json_t *message)
{
    for (size_t i = 0; i < json_array_size(message); i++)
        on_send(answered, json_array_get(message, i));
    if (json_is_array(message))
        return;
    REQUIRE(text_equal(record_text(message, "jsonrpc"), "2.0"));
    REQUIRE(!!json_object_get(message, "result") + !!json_object_get(message, "error") +
                !!json_object_get(message, "method") ==
            1);
    *(bool *)answered = json_object_get(message, "result");
}

/* A call with good arguments stays open, to be cancelled. */
static void on_called(void *user UNUSED, struct mcp_call *call)
{
    AUTO_ERROR struct error error = {0};
    json_auto_t *logged = audit_redact(call->arguments);
    REQUIRE(logged && fuzz_is_safe(call->client));
    mcp_call_progress(call, "checking");
    if (!mcp_catalog_check(call->tool, call->arguments, &error))
        mcp_call_end(call, NULL, &error);
}

static void on_cancelled(void *user UNUSED, struct mcp_call *call)
{
    REQUIRE(call->id);
}

static void on_refused(void *user UNUSED, const char *why)
{
    REQUIRE(fuzz_is_safe(why));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const struct mcp_events events = {on_send, on_called, on_cancelled, on_refused};
    static const char ping[] = "{\"jsonrpc\":\"2.0\",\"id\":-7654321987654,\"method\":\"ping\"}\n";
    static json_t *catalog;
    catalog = catalog ? catalog : mcp_catalog_load();
    bool answered;
    struct mcp_protocol *protocol = mcp_protocol_new(catalog, &events, &answered);
    mcp_protocol_feed(protocol, (const char *)data, size / 2);
    mcp_protocol_feed(protocol, (const char *)data + size / 2, size - size / 2);
    mcp_protocol_feed(protocol, "\n", 1);
    answered = false;
    mcp_protocol_feed(protocol, ping, strlen(ping));
    REQUIRE(answered);
    mcp_protocol_free(protocol);
    return 0;
}
