#include "broker/http/http.h"

#include "base/base64.h"
#include "base/strv.h"
#include "base/text.h"

#include <ctype.h>

enum { MOST_HEADERS = 256 };

const char *http_header(const struct http_message *message, const char *name)
{
    EACH (header, message->headers, message->header_count)
        if (strcasecmp(buf_text(&header->name), name) == 0)
            return buf_text(&header->value);
    return NULL;
}

size_t http_count(const struct http_message *message, const char *name)
{
    size_t count = 0;
    EACH (header, message->headers, message->header_count)
        count += strcasecmp(buf_text(&header->name), name) == 0;
    return count;
}

bool http_is_among(const char *name, const char *const *names)
{
    while (names && *names && strcasecmp(*names, name) != 0)
        names++;
    return names && *names;
}

bool http_has_token(const struct http_message *message, const char *name, const char *token)
{
    AUTO_STRV struct strv tokens = {0};
    EACH (header, message->headers, message->header_count)
        if (strcasecmp(buf_text(&header->name), name) == 0)
            strv_split(&tokens, buf_text(&header->value), ", \t");
    return http_is_among(token, strv_list(&tokens));
}

static int add_to_head(llhttp_t *parser, struct buf *part, const char *bytes, size_t length)
{
    struct http_message *message = parser->data;
    message->head_size += length;
    if (message->head_size > HTTP_HEAD_LIMIT ||
        message->header_count + message->trailer_count > MOST_HEADERS)
        message->fault = "its headers are too large";
    for (size_t i = 0; i < length; i++)
        if (iscntrl((unsigned char)bytes[i]) && bytes[i] != '\t')
            message->fault = "a header has a control character";
    if (part)
        buf_add(part, bytes, length);
    return message->fault ? HPE_USER : 0;
}

static int on_target(llhttp_t *parser, const char *bytes, size_t length)
{
    return add_to_head(parser, &((struct http_message *)parser->data)->target, bytes, length);
}

static struct http_header *open_header(struct http_message *message)
{
    return message->has_head ? &message->trailers[message->trailer_count - 1]
                             : &message->headers[message->header_count - 1];
}

static int on_name(llhttp_t *parser, const char *bytes, size_t length)
{
    struct http_message *message = parser->data;
    if (!message->in_name && !message->has_head)
        ARRAY_PUSH(message->headers, message->header_count) = (struct http_header){0};
    else if (!message->in_name)
        ARRAY_PUSH(message->trailers, message->trailer_count) = (struct http_header){0};
    message->in_name = true;
    return add_to_head(parser, &open_header(message)->name, bytes, length);
}

static int on_name_end(llhttp_t *parser)
{
    ((struct http_message *)parser->data)->in_name = false;
    return 0;
}

static int on_value(llhttp_t *parser, const char *bytes, size_t length)
{
    struct http_message *message = parser->data;
    bool is_open = message->has_head ? message->trailer_count : message->header_count;
    struct http_header *header = is_open ? open_header(message) : NULL;
    return add_to_head(parser, header ? &header->value : NULL, bytes, length);
}

static const char *check_head(struct http_message *message)
{
    if (message->parser.http_major != 1 || strchr(buf_text(&message->target), '\t'))
        return "it is not HTTP/1";
    EACH (header, message->headers, message->header_count) {
        buf_trim_end(&header->value);
        if (!header->name.length || strpbrk(header->name.data, " \t"))
            return "a header's name has a space";
    }
    const char *coding = http_header(message, "Transfer-Encoding");
    if (http_count(message, "Transfer-Encoding") + http_count(message, "Content-Length") > 1 ||
        (coding && (strcasecmp(coding, "chunked") != 0 || message->is_old ||
                    !(message->parser.flags & F_CHUNKED))))
        return "its length is ambiguous";
    return NULL;
}

static int on_head_end(llhttp_t *parser)
{
    enum { SKIP_BODY = 1 };
    struct http_message *message = parser->data;
    bool is_response = parser->type == HTTP_RESPONSE;
    message->is_old = parser->http_minor == 0;
    if ((message->fault = check_head(message)))
        return -1;
    message->has_head = true;
    message->method = is_response ? NULL : llhttp_method_name(parser->method);
    int status = message->status = parser->status_code;
    bool empty =
        is_response && (message->answers_head || status < 200 || status == 204 || status == 304);
    message->framing = empty                              ? HTTP_NO_BODY
                       : parser->flags & F_CHUNKED        ? HTTP_CHUNKED
                       : parser->flags & F_CONTENT_LENGTH ? HTTP_LENGTH
                       : is_response                      ? HTTP_UNTIL_CLOSE
                                                          : HTTP_NO_BODY;
    message->keep_alive = message->framing != HTTP_UNTIL_CLOSE &&
                          (message->is_old ? parser->flags & F_CONNECTION_KEEP_ALIVE
                                           : !(parser->flags & F_CONNECTION_CLOSE));
    return empty ? SKIP_BODY : 0;
}

static int on_body(llhttp_t *parser, const char *bytes, size_t length)
{
    buf_add(&((struct http_message *)parser->data)->body, bytes, length);
    return 0;
}

static int on_end(llhttp_t *parser)
{
    ((struct http_message *)parser->data)->complete = true;
    return HPE_PAUSED;
}

static void free_header(struct http_header *header)
{
    buf_free(&header->name);
    buf_free(&header->value);
}

void http_remove_header(struct http_message *message, const char *name)
{
    for (size_t i = message->header_count; i-- > 0;)
        if (strcasecmp(buf_text(&message->headers[i].name), name) == 0) {
            free_header(&message->headers[i]);
            ARRAY_REMOVE(message->headers, message->header_count, i);
        }
}

void http_free(struct http_message *message)
{
    EACH (header, message->headers, message->header_count)
        free_header(header);
    EACH (trailer, message->trailers, message->trailer_count)
        free_header(trailer);
    free(message->headers);
    free(message->trailers);
    buf_free(&message->target);
    buf_free(&message->body);
    *message = (struct http_message){0};
}

void http_begin(struct http_message *message, llhttp_type_t type)
{
    static const llhttp_settings_t settings = {.on_url = on_target,
                                               .on_status = on_target,
                                               .on_header_field = on_name,
                                               .on_header_field_complete = on_name_end,
                                               .on_header_value = on_value,
                                               .on_headers_complete = on_head_end,
                                               .on_body = on_body,
                                               .on_message_complete = on_end};
    http_free(message);
    llhttp_init(&message->parser, type, &settings);
    message->parser.data = message;
}

size_t http_read(struct http_message *message, const char *bytes, size_t length)
{
    if (message->complete || message->fault || !length)
        return 0;
    llhttp_errno_t result = llhttp_execute(&message->parser, bytes, length);
    if (message->complete)
        return llhttp_get_error_pos(&message->parser) - bytes;
    if (result != HPE_OK && !message->fault)
        message->fault = llhttp_get_error_reason(&message->parser);
    return length;
}

bool http_is_method(const char *name)
{
#define NAME(number, symbol, text) #text,
    static const char *const methods[] = {HTTP_METHOD_MAP(NAME) NULL};
#undef NAME
    return http_is_among(name, methods);
}

bool http_is_local(const char *name)
{
    static const char *const local[] = {"Connection",
                                        "Content-Length",
                                        "HTTP2-Settings",
                                        "Keep-Alive",
                                        "Proxy-Authorization",
                                        "Proxy-Connection",
                                        "TE",
                                        "Trailer",
                                        "Transfer-Encoding",
                                        "Upgrade",
                                        NULL};
    return http_is_among(name, local);
}

void http_add_headers(struct buf *out, const struct http_message *message,
                      const char *const *omitted)
{
    EACH (header, message->headers, message->header_count)
        if (!http_is_local(header->name.data) && !http_is_among(header->name.data, omitted))
            buf_printf(out, "%s: %s\r\n", header->name.data, buf_text(&header->value));
}

void http_add_framing(struct buf *out, const struct http_message *message, bool chunked)
{
    const char *length = http_header(message, "Content-Length");
    if (chunked)
        buf_add_text(out, "Transfer-Encoding: chunked\r\n");
    else if (length)
        buf_printf(out, "Content-Length: %s\r\n", length);
}

void http_add_body(struct buf *out, const char *bytes, size_t length, bool chunked, bool last)
{
    if (length && chunked)
        buf_printf(out, "%zx\r\n", length);
    buf_add(out, bytes, length);
    if (length && chunked)
        buf_add_text(out, "\r\n");
    if (last && chunked)
        buf_add_text(out, "0\r\n\r\n");
}

void http_add_trailers(struct buf *out, const struct http_message *message)
{
    buf_add_text(out, "0\r\n");
    EACH (trailer, message->trailers, message->trailer_count)
        if (trailer->name.length && !strpbrk(trailer->name.data, " \t") &&
            !http_is_local(trailer->name.data))
            buf_printf(out, "%s: %s\r\n", trailer->name.data, buf_text(&trailer->value));
    buf_add_text(out, "\r\n");
}

bool http_is_grpc(const struct http_message *message)
{
    const char *type = text_or(http_header(message, "Content-Type"), "");
    return text_equal(type, "application/grpc") || text_starts(type, "application/grpc+");
}

char *http_basic(const char *user_and_password)
{
    struct buf value = {0};
    buf_add_text(&value, "Basic ");
    base64_encode(user_and_password, strlen(user_and_password), &value);
    return buf_take(&value);
}

char *http_decode_basic(const char *authorization)
{
    if (strncasecmp(authorization, "Basic ", strlen("Basic ")) != 0)
        return NULL;
    const char *encoded = authorization + strlen("Basic ");
    encoded += strspn(encoded, " \t");
    AUTO_BUF struct buf plain = {0};
    return base64_decode(encoded, strlen(encoded), &plain) && plain.length ? buf_take(&plain)
                                                                           : NULL;
}
