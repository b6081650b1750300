#include "broker/http/h2_text.h"

#include "base/strv.h"
#include "base/text.h"

#include <stdio.h>

bool h2_head_add(struct h2_head *head, const char *name, const char *value)
{
    head->size += strlen(name) + strlen(value) + strlen(": \r\n");
    head->has_trailers |= text_equal(name, "trailer") || (text_equal(name, "content-type") &&
                                                          text_starts(value, "application/grpc"));
    if (text_equal(name, ":method"))
        mem_replace(&head->method, value);
    else if (text_equal(name, ":path"))
        mem_replace(&head->path, value);
    else if (text_equal(name, ":authority"))
        mem_replace(&head->authority, value);
    else if (text_equal(name, ":status"))
        mem_replace(&head->status, value);
    else if (text_equal(name, "content-length"))
        mem_replace(&head->length, value);
    else if (text_equal(name, "cookie"))
        buf_printf(&head->cookies, "%s%s", head->cookies.length ? "; " : "", value);
    else if (*name != ':' && !(text_equal(name, "host") && text_equal(value, head->authority)))
        buf_printf(&head->lines, "%s: %s\r\n", name, value);
    return head->size <= HTTP_HEAD_LIMIT;
}

bool h2_head_is_interim(const struct h2_head *head)
{
    return head->status && *head->status == '1';
}

/* A stream has one request, so each says that it is the last on its connection. */
bool h2_head_write(const struct h2_head *head, bool has_body, struct buf *out)
{
    if (head->status)
        buf_printf(out, "HTTP/1.1 %s \r\n", head->status);
    else
        buf_printf(out, "%s %s HTTP/1.1\r\n", text_or(head->method, ""), text_or(head->path, "-"));
    if (head->authority)
        buf_printf(out, "host: %s\r\n", head->authority);
    if (head->cookies.length)
        buf_printf(out, "cookie: %s\r\n", head->cookies.data);
    buf_add(out, head->lines.data, head->lines.length);
    bool never_has_body = head->answers_head || h2_head_is_interim(head) ||
                          http_is_among(text_or(head->status, ""), LIST("204", "304"));
    bool only_reads = http_is_among(text_or(head->method, ""), LIST("GET", "HEAD"));
    bool chunked = has_body && !never_has_body && (!head->length || head->has_trailers);
    if (chunked)
        buf_add_text(out, "transfer-encoding: chunked\r\n");
    else if (head->length || !(never_has_body || only_reads))
        buf_printf(out, "content-length: %s\r\n", text_or(head->length, "0"));
    buf_add_text(out, "connection: close\r\n\r\n");
    return chunked;
}

void h2_head_write_trailers(const struct h2_head *head, struct buf *out)
{
    buf_printf(out, "0\r\n%s\r\n", buf_text(&head->lines));
}

void h2_head_free(struct h2_head *head)
{
    free(head->method);
    free(head->path);
    free(head->authority);
    free(head->status);
    free(head->length);
    buf_free(&head->lines);
    buf_free(&head->cookies);
    *head = (struct h2_head){0};
}

/* nghttp2 puts the name in lower case. */
static void add_field(struct h2_fields *fields, const char *name, const char *value)
{
    if (value)
        ARRAY_PUSH(fields->items, fields->count) =
            (nghttp2_nv){(uint8_t *)name, (uint8_t *)value, strlen(name), strlen(value)};
}

static void add_headers(struct h2_fields *fields, const struct http_header *headers, size_t count)
{
    EACH (header, headers, count)
        if (!http_is_local(header->name.data) && strcasecmp(header->name.data, "Host") != 0)
            add_field(fields, header->name.data, buf_text(&header->value));
}

void h2_fields_of_head(struct h2_fields *fields, const struct http_message *message, bool secure)
{
    if (message->method) {
        add_field(fields, ":method", message->method);
        add_field(fields, ":scheme", secure ? "https" : "http");
        add_field(fields, ":authority", http_header(message, "Host"));
        add_field(fields, ":path", buf_text(&message->target));
        add_field(fields, "te", http_has_token(message, "TE", "trailers") ? "trailers" : NULL);
    } else {
        snprintf(fields->status, sizeof fields->status, "%03d", message->status);
        add_field(fields, ":status", fields->status);
    }
    add_headers(fields, message->headers, message->header_count);
    if (message->method || (message->status >= 200 && message->status != 204))
        add_field(fields, "content-length", http_header(message, "Content-Length"));
}

void h2_fields_of_trailers(struct h2_fields *fields, const struct http_message *message)
{
    add_headers(fields, message->trailers, message->trailer_count);
}
