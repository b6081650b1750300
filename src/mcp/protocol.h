/*
 * The server's side of the Model Context Protocol, over lines of JSON-RPC. It does no I/O. It
 * speaks the revision in which every request names its version, and the four earlier ones, which
 * begin with "initialize". Whatever is fed to it gets an answer or is passed over; nothing ends it.
 */
#pragma once

#include "base/error.h"

#include <jansson.h>

enum { MCP_MAX_LINE = 8 << 20, MCP_MAX_CALLS = 64 };

/* A call of a tool. It lasts until mcp_call_end(), or until its `cancelled` has returned. */
struct mcp_call {
    struct mcp_protocol *protocol;
    json_t *id, *progress_token;
    const json_t *tool; /* of the catalog */
    json_t *arguments;  /* not yet checked */
    char *client;       /* what it calls itself, made safe */
    struct mcp_batch *batch;
    bool stateless;
    int progress;
    void *user;
};

struct mcp_events {
    void (*send)(void *user, const json_t *message);
    void (*called)(void *user, struct mcp_call *call); /* may end the call at once */
    void (*cancelled)(void *user, struct mcp_call *call);
    void (*refused)(void *user, const char *why); /* a message got a protocol error */
};

/* Keeps a reference to the catalog. */
struct mcp_protocol *mcp_protocol_new(json_t *catalog, const struct mcp_events *events, void *user);
void mcp_protocol_free(struct mcp_protocol *protocol); /* cancels the open calls */
void mcp_protocol_feed(struct mcp_protocol *protocol, const char *bytes, size_t length);
struct mcp_call *mcp_protocol_call_at(const struct mcp_protocol *protocol, size_t index);

void mcp_call_progress(struct mcp_call *call, const char *message); /* if the client asked for it */
/* With the tool's output, or else with what went wrong, for the model to read. */
void mcp_call_end(struct mcp_call *call, json_t *output, const struct error *error);
