#include "broker/accounts/credential.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/accounts/service.h"

#define SUBSCRIPTION_BETA "oauth-2025-04-20"

static const char *const credential_headers[] = {"Authorization", "X-Api-Key",     "X-Goog-Api-Key",
                                                 "Api-Key",       "Private-Token", NULL};
static const char *const credential_parameters[] = {"key",     "$key",          "access_token",
                                                    "api_key", "private_token", NULL};

static bool is_placeholder(const struct policy *policy, const struct route *route, const char *text)
{
    const char *proof = record_text(policy->document, "proof");
    const json_t *stand_ins = json_object_get(route->service, "stand_ins");
    for (size_t i = 0; i < json_array_size(stand_ins); i++) {
        const char *value = json_string_value(json_array_get(stand_ins, i));
        size_t before = value && text_ends(text, value) ? strlen(text) - strlen(value) : SIZE_MAX;
        if (before != SIZE_MAX && (!before || strchr(" :", text[before - 1])))
            return true;
    }
    return proof && strstr(text, proof);
}

static enum presented judge(const struct policy *policy, const struct route *route,
                            const char *value)
{
    AUTO_FREE char *basic = http_decode_basic(value);
    if (!*value)
        return PRESENTED_NOTHING;
    return is_placeholder(policy, route, basic ? basic : value) ? PRESENTED_PLACEHOLDER
                                                                : PRESENTED_FOREIGN;
}

static bool is_credential_parameter(const char *pair)
{
    AUTO_FREE char *name = mem_strndup(pair, strcspn(pair, "="));
    rule_percent_decode(name);
    return strchr(pair, '=') && http_is_among(name, credential_parameters);
}

static void split_query(const char *target, struct strv *pairs)
{
    const char *query = strchr(target, '?');
    strv_split(pairs, query ? query + 1 : "", "&");
}

enum presented credential_presented(const struct policy *policy, const struct route *route,
                                    const struct http_message *request)
{
    enum presented worst = PRESENTED_NOTHING;
    EACH (header, request->headers, request->header_count)
        if (http_is_among(header->name.data, credential_headers) ||
            http_is_among(header->name.data, LIST(record_text(route->auth, "name"))))
            worst = MAX(worst, judge(policy, route, buf_text(&header->value)));
    AUTO_STRV struct strv pairs = {0};
    split_query(buf_text(&request->target), &pairs);
    EACH (pair, pairs.items, pairs.count)
        if (is_credential_parameter(*pair))
            worst = MAX(worst, judge(policy, route, strchr(*pair, '=') + 1));
    return worst;
}

char *credential_clean_target(const char *target)
{
    AUTO_STRV struct strv pairs = {0};
    AUTO_BUF struct buf clean = {0};
    split_query(target, &pairs);
    buf_add(&clean, target, strcspn(target, "?"));
    size_t kept = 0;
    EACH (pair, pairs.items, pairs.count)
        if (!is_credential_parameter(*pair))
            buf_printf(&clean, "%c%s", kept++ ? '&' : '?', *pair);
    return kept == pairs.count ? mem_strdup(target) : buf_take(&clean);
}

static const char *setting_value(const json_t *setting, const json_t *values)
{
    return record_text_or(setting, "value", record_text(values, record_text(setting, "name")));
}

const char *credential_missing(const struct route *route, const json_t *values)
{
    const json_t *settings = json_object_get(route->service, "settings");
    for (size_t i = 0; i < json_array_size(settings); i++)
        if (!setting_value(json_array_get(settings, i), values))
            return record_text(json_array_get(settings, i), "name");
    return NULL;
}

/* One of the auth entry's fields, with each ${NAME} filled in. */
static char *fill(const struct route *route, const char *field, const json_t *values)
{
    const json_t *settings = json_object_get(route->service, "settings");
    struct buf out = {0};
    for (const char *text = record_text_or(route->auth, field, "${token}"); *text;) {
        size_t used = 0;
        for (size_t i = 0; !used && i < json_array_size(settings); i++) {
            const json_t *setting = json_array_get(settings, i);
            AUTO_FREE char *reference = mem_printf("${%s}", record_text(setting, "name"));
            used = text_starts(text, reference) ? strlen(reference) : 0;
            buf_add_text(&out, used ? setting_value(setting, values) : "");
        }
        buf_add(&out, text, !used);
        text += MAX(used, 1);
    }
    return buf_take(&out);
}

static void add_real(struct buf *out, const struct route *route, const json_t *values,
                     const struct http_message *request, struct scan *scan)
{
    const char *type = record_text(route->auth, "type");
    AUTO_FREE char *value = fill(route,
                                 text_equal(type, "basic")    ? "password"
                                 : text_equal(type, "header") ? "value"
                                                              : "token",
                                 values);
    if (text_equal(type, "basic")) {
        AUTO_FREE char *user = fill(route, "username", values);
        AUTO_FREE char *pair = mem_printf("%s:%s", user, value);
        AUTO_FREE char *basic = http_basic(pair);
        buf_printf(out, "Authorization: %s\r\n", basic);
        scan_add_secret(scan, basic + strlen("Basic "));
    } else if (text_equal(type, "header")) {
        buf_printf(out, "%s: %s\r\n", record_text(route->auth, "name"), value);
    } else if (text_equal(type, "anthropic") && !text_starts(value, SERVICE_SUBSCRIPTION_PREFIX)) {
        buf_printf(out, "x-api-key: %s\r\n", value);
    } else {
        buf_printf(out, "Authorization: Bearer %s\r\n", value);
        if (text_equal(type, "anthropic") &&
            !http_has_token(request, "anthropic-beta", SUBSCRIPTION_BETA))
            buf_add_text(out, "anthropic-beta: " SUBSCRIPTION_BETA "\r\n");
    }
    const json_t *settings = json_object_get(route->service, "settings");
    for (size_t i = 0; i < json_array_size(settings); i++)
        if (record_bool(json_array_get(settings, i), "secret"))
            scan_add_secret(scan, setting_value(json_array_get(settings, i), values));
    scan_add_secret(scan, value);
}

void credential_add_headers(struct buf *out, const struct route *route, const json_t *values,
                            const struct http_message *request, struct scan *scan)
{
    /* A cookie can be a stranger's session, and a compressed response could not be masked. */
    AUTO_STRV struct strv omitted = strv_copy(credential_headers);
    STRV_ADD(&omitted, "Cookie", "Accept-Encoding", "Sec-WebSocket-Extensions",
             record_text(route->auth, "name"));
    EACH_MEMBER (name, value, json_object_get(route->auth, "headers")) {
        strv_add(&omitted, name);
        if (values && json_string_length(value))
            buf_printf(out, "%s: %s\r\n", name, json_string_value(value));
    }
    http_add_headers(out, request, strv_list(&omitted));
    buf_add_text(out, "Accept-Encoding: identity\r\n");
    if (values)
        add_real(out, route, values, request, scan);
}
