/* Any request: what we would send on reads as exactly one request with the same body. Any frames
 * too. */
#include "broker/http/http.h"
#include "broker/http/scan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_request(const char *start, const char *bytes, size_t length)
{
    struct http_message in = {0}, out = {0};
    http_begin(&in, HTTP_REQUEST);
    http_begin(&out, HTTP_REQUEST);
    http_read(&in, start, strlen(start));
    http_read(&in, bytes, length);
    if (in.complete && !in.fault && buf_text(&in.target)[0] == '/' &&
        in.parser.method != HTTP_CONNECT) {
        AUTO_BUF struct buf text = {0};
        bool chunked = in.framing == HTTP_CHUNKED;
        buf_printf(&text, "POST %s HTTP/1.1\r\n", in.target.data);
        http_add_headers(&text, &in, NULL);
        http_add_framing(&text, &in, chunked);
        buf_add_text(&text, "\r\n");
        http_add_body(&text, in.body.data, in.body.length, chunked, true);
        if (http_read(&out, text.data, text.length) != text.length || !out.complete ||
            out.body.length != in.body.length)
            abort();
    }
    http_free(&in);
    http_free(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (const char *const *start = LIST(
             "", "POST / HTTP/1.1\r\n",
             "POST / HTTP/1.1\r\nContent-Length:", "POST / HTTP/1.1\r\nTransfer-Encoding: chunked");
         *start; start++)
        check_request(*start, (const char *)data, size);
    struct scan scan = {.counting = true};
    AUTO_BUF struct buf out = {0};
    scan_add_secret(&scan, "abab");
    scan_frames(&scan, (const char *)data, size, &out);
    if (out.length + scan.held.length != size)
        abort();
    scan_free(&scan);
    return 0;
}
