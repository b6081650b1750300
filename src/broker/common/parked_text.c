#include "broker/common/parked_text.h"

#include "base/text.h"

enum { USUAL_HEAD = 4096 };

char *parked_headline(const struct parked_request *request)
{
    AUTO_BUF struct buf line = {0};
    buf_printf(&line, "%s %s",
               request->repository  ? "git push to"
               : request->websocket ? "WebSocket to"
                                    : text_or(request->method, ""),
               text_or(request->host, ""));
    if (request->port != 443)
        buf_printf(&line, ":%d", request->port);
    buf_add_text(&line, text_or(request->repository, text_or(request->path, "")));
    buf_add_text(&line, request->path_cut ? "..." : "");
    return text_safe(line.data, TEXT_ONE_LINE);
}

char *parked_size(const struct parked_request *request)
{
    return mem_printf("%s%s", request->size_known ? "" : "over ",
                      text_format_size(request->size).text);
}

static void add_safe(struct strv *lines, const char *lead, const char *text)
{
    AUTO_FREE char *safe = text_safe(text_or(text, ""), TEXT_ONE_LINE);
    strv_printf(lines, "%s%s", lead, safe);
}

static void add_body(const struct parked_request *request, struct strv *lines)
{
    AUTO_FREE char *size = parked_size(request);
    AUTO_BUF struct buf about = {0};
    buf_add_text(&about, size);
    if (request->content_type)
        buf_printf(&about, " of %s", request->content_type);
    if (!request->body && !request->refs.count)
        buf_add_text(&about, "; none of it has come yet");
    else if (request->body && request->body_shown < request->size)
        buf_printf(&about, "; the first %s of it", text_format_size(request->body_shown).text);
    add_safe(lines, "Body: ", request->size || !request->size_known ? about.data : "none");
    AUTO_FREE char *body = mem_strdup(request->body);
    for (char *rest = body; rest && *rest;)
        add_safe(lines, "  ", strsep(&rest, "\n"));
}

struct strv parked_details(const struct parked_request *request)
{
    struct strv lines = {0};
    if (request->websocket)
        strv_add(&lines, "! All that it then sends on this socket goes out unseen.");
    else if (!request->size_known && !request->repository)
        strv_add(&lines, "! More is to come, and goes out unseen.");
    if (request->repository && !request->refs_complete)
        strv_add(&lines, "! It may change more refs than could be read.");
    if (request->override)
        add_safe(&lines, "! The server may take its method from ", request->override);
    if (request->unlisted)
        strv_add(&lines, "! It is not on the allowlist.");
    if (request->head_size > USUAL_HEAD || request->path_cut)
        strv_printf(&lines, "! Its address and headers are unusually large: %s.",
                    text_format_size(request->head_size).text);
    if (request->service)
        add_safe(&lines, "With your account for: ", request->service);
    add_safe(&lines, "Held by the rule: ", request->rule);
    if (request->repository) {
        AUTO_FREE char *line =
            mem_printf("%s %s", text_or(request->method, ""), text_or(request->path, ""));
        add_safe(&lines, "Request: ", line);
    }
    add_body(request, &lines);
    if (request->refs.count)
        strv_printf(&lines, "Refs: %d. A forced move looks like any other.", request->ref_count);
    EACH (ref, request->refs.items, request->refs.count)
        add_safe(&lines, "  ", *ref);
    if (request->ref_count > (int)request->refs.count)
        strv_printf(&lines, "! And %d more.", request->ref_count - (int)request->refs.count);
    return lines;
}
