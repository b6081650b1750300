#include "broker/http/git_push.h"

#include "base/text.h"

enum { LENGTH_DIGITS = 4, SHA1_DIGITS = 40, SHA256_DIGITS = 64, LONGEST_REF = 1024 };

#define HEX "0123456789abcdefABCDEF"

/* "OLD NEW REF". The first has the client's capabilities after a NUL. */
static bool add_command(const char *line, struct git_push *push)
{
    size_t digits = strspn(line, HEX);
    if ((digits != SHA1_DIGITS && digits != SHA256_DIGITS) || line[digits] != ' ')
        return false;
    const char *next = line + digits + 1;
    if (strspn(next, HEX) != digits || next[digits] != ' ')
        return false;
    const char *ref = next + digits + 1;
    int length = (int)(strlen(ref) - text_ends(ref, "\n"));
    if (length > LONGEST_REF)
        return false;
    strv_printf(&push->refs, "%.*s", length, ref);
    struct buf safe = {0};
    text_add_safe(&safe, ref, length, TEXT_ONE_LINE);
    AUTO_FREE char *name = buf_take(&safe);
    if (strspn(next, "0") == digits)
        strv_printf(&push->changes, "delete %s (at %.8s)", name, line);
    else if (strspn(line, "0") == digits)
        strv_printf(&push->changes, "create %s at %.8s", name, next);
    else
        strv_printf(&push->changes, "move %s from %.8s to %.8s", name, line, next);
    return true;
}

/* A signed push has its commands among the lines of a certificate, however that is cut up. */
static bool add_certified(const char *certificate, struct git_push *push)
{
    AUTO_STRV struct strv lines = strv_pieces(certificate, "\n");
    EACH (line, lines.items, lines.count) {
        size_t digits = strspn(*line, HEX);
        if (digits >= SHA1_DIGITS && (*line)[digits] == ' ' && !add_command(*line, push))
            return false;
    }
    return true;
}

static bool read_commands(const char *body, size_t length, struct git_push *push)
{
    AUTO_BUF struct buf certificate = {0};
    bool is_signed = false;
    for (size_t at = 0; length - at >= LENGTH_DIGITS;) {
        AUTO_FREE char *digits = mem_strndup(body + at, LENGTH_DIGITS);
        size_t size = strtoul(digits, NULL, 16);
        if (text_equal(digits, "0000"))
            return add_certified(buf_text(&certificate), push);
        if (strspn(digits, HEX) != LENGTH_DIGITS || size <= LENGTH_DIGITS || size > length - at)
            return false;
        AUTO_FREE char *line = mem_strndup(body + at + LENGTH_DIGITS, size - LENGTH_DIGITS);
        if (is_signed)
            buf_add_text(&certificate, line);
        else if (text_equal(line, "push-cert"))
            is_signed = true;
        else if (!text_starts(line, "shallow ") && !add_command(line, push))
            return false;
        push->takes_report |= memmem(body + at, size, "side-band", strlen("side-band")) &&
                              memmem(body + at, size, "report-status", strlen("report-status"));
        at += size;
    }
    return false;
}

struct git_push git_push_read(const struct http_message *request)
{
    struct git_push push = {0};
    const char *target = buf_text(&request->target);
    AUTO_FREE char *path = mem_strndup(target, strcspn(target, "?"));
    push.is_push = text_equal(request->method, "POST") && text_ends(path, GIT_PUSH_ENDING);
    if (push.is_push && !http_header(request, "Content-Encoding"))
        push.complete = read_commands(buf_text(&request->body), request->body.length, &push);
    return push;
}

void git_push_free(struct git_push *push)
{
    strv_free(&push->refs);
    strv_free(&push->changes);
}

static void add_packet(struct buf *out, const char *band, const char *text)
{
    buf_printf(out, "%04zx%s%s", LENGTH_DIGITS + strlen(band) + strlen(text), band, text);
}

static void add_report_line(struct buf *out, const char *line)
{
    AUTO_BUF struct buf inner = {0};
    add_packet(&inner, "", line);
    add_packet(out, "\1", inner.data);
}

void git_push_add_rejection(const struct git_push *push, const char *text, struct buf *out)
{
    add_packet(out, "\2", text);
    add_report_line(out, "unpack ok\n");
    EACH (ref, push->refs.items, push->refs.count) {
        AUTO_FREE char *line = mem_printf("ng %s blocked by Coppice\n", *ref);
        add_report_line(out, line);
    }
    add_packet(out, "\1", "0000");
    buf_add_text(out, "0000");
}
