/*
 * Any frames from a guest: a stream reads as at most one request, whatever is done with it, and
 * what the user would be shown of a push or asked about is safe.
 * Seeds: tests/fuzz/seeds/h2
 */
#include "fuzz.h"

#include "base/loop.h"
#include "broker/http/git_push.h"
#include "broker/http/h2.h"
#include "broker/policy/ask.h"

struct reader {
    struct peer *stream;
    struct http_message request;
};

struct guest {
    struct reader **readers;
    size_t count;
};

static void finish(struct reader *reader, enum peer_closing how)
{
    peer_close(reader->stream, how);
    reader->stream = NULL;
}

static void on_data(void *user, const char *bytes, size_t length)
{
    static const char response[] = "HTTP/1.1 103 Hints\r\n\r\nHTTP/1.1 200 OK\r\n"
                                   "Transfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nT: t\r\n\r\n";
    struct reader *reader = user;
    struct http_message *request = &reader->request;
    size_t used = http_read(request, bytes, length);
    REQUIRE(used == length || request->fault || request->parser.upgrade);
    if (!request->has_head || !(request->complete || request->body.length % 3 == 1))
        return;
    AUTO_GIT_PUSH struct git_push push = git_push_read(request);
    EACH (change, push.changes.items, push.changes.count)
        REQUIRE(fuzz_is_safe(*change));
    EACH_OF (host, "github.com", "api.github.com")
        REQUIRE(!ask_is_github_read(&(struct ask_request){*host, 443, request}) ||
                !push.refs.count);
    peer_write(reader->stream, response, strlen(response) - (length % 5 == 0));
    finish(reader, PEER_FINISH);
}

static void on_end(void *user, const char *fault UNUSED)
{
    finish(user, PEER_DROP);
}

static void ignore(void *user UNUSED)
{
}

static void on_stream(void *user, struct peer *stream)
{
    static const struct peer_events events = {on_data, on_end, ignore};
    struct guest *guest = user;
    struct reader *reader = ARRAY_PUSH(guest->readers, guest->count) = mem_alloc(sizeof *reader);
    reader->stream = stream;
    http_begin(&reader->request, HTTP_REQUEST);
    stream->events = &events;
    stream->user = reader;
}

static void discard(struct peer *peer UNUSED, const char *bytes UNUSED, size_t length UNUSED)
{
}

static bool is_never_full(const struct peer *peer UNUSED)
{
    return false;
}

static void close_nothing(struct peer *peer UNUSED, enum peer_closing how UNUSED)
{
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char opening[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0";
    static const struct peer_ops ops = {discard, is_never_full, NULL, close_nothing};
    static const struct h2_events events = {on_stream, ignore};
    uv_loop_t loop;
    uv_loop_init(&loop);
    struct guest guest = {0};
    struct h2_quota quota = {0};
    struct peer socket = {&ops};
    struct h2 *h2 = h2_new(&socket, &(struct h2_options){&loop, &quota, true, &events, &guest});
    h2_feed(h2, opening, sizeof opening);
    for (size_t at = 0, step = size % 97 + 1; at < size; at += step)
        h2_feed(h2, (const char *)data + at, MIN(step, size - at));
    for (size_t i = 0; i < guest.count; i++) {
        finish(guest.readers[i], PEER_DROP);
        http_free(&guest.readers[i]->request);
        free(guest.readers[i]);
    }
    free(guest.readers);
    h2_release(h2);
    uv_run(&loop, UV_RUN_DEFAULT);
    loop_close(&loop);
    REQUIRE(quota.streams == 0 && quota.wide == 0);
    return 0;
}
