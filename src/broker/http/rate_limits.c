#include "broker/http/rate_limits.h"

#include "base/record.h"
#include "base/text.h"
#include "broker/common/messages.h"
#include "broker/common/rule.h"

#include <math.h>
#include <time.h>

enum { HOUR = 60, DAY = 24 * HOUR, YEAR = 366 * DAY }; /* in minutes */

static double number_in(const char *text)
{
    char *end;
    double number = text ? strtod(text, &end) : NAN;
    return text && end != text && !*end ? number : NAN;
}

static double header_number(const struct http_message *response, const char *start,
                            const char *window, const char *end)
{
    AUTO_FREE char *name = mem_printf("%s-%s-%s", start, window, end);
    return number_in(http_header(response, name));
}

/* A figure that is missing is NAN. */
static void add(json_t *limits, const char *window, double percent, double resets)
{
    if (percent >= 0 && percent <= 1000)
        json_array_append_new(limits,
                              PACK(rate_limit, .window = window, .percent = (int)lround(percent),
                                   .resets = resets > 0 && resets < 1e11 ? (int64_t)resets : 0));
}

static void add_by_length(json_t *limits, double minutes, double percent, double resets)
{
    if (!(minutes >= 1 && minutes <= YEAR))
        return;
    int length = (int)minutes;
    AUTO_FREE char *window = length % DAY == 0    ? mem_printf("%dd", length / DAY)
                             : length % HOUR == 0 ? mem_printf("%dh", length / HOUR)
                                                  : mem_printf("%dm", length);
    add(limits, window, percent, resets);
}

/* "ent=300&rem=82.9&rst=2026-12-01T00%3A00%3A00Z", where an entitlement of -1 has no end. */
static void add_copilot(json_t *limits, const char *window, const char *value)
{
    AUTO_STRV struct strv pairs = strv_pieces(text_or(value, ""), "&");
    double left = NAN, resets = NAN;
    EACH (pair, pairs.items, pairs.count) {
        struct tm parts = {0};
        rule_percent_decode(*pair);
        if (text_starts(*pair, "rem="))
            left = number_in(*pair + strlen("rem="));
        else if (strptime(*pair, "rst=%FT%T", &parts))
            resets = (double)timegm(&parts);
    }
    if (!strv_contains(&pairs, "ent=-1"))
        add(limits, window, 100 - left, resets);
}

static bool has_any(const struct http_message *response)
{
    EACH (header, response->headers, response->header_count)
        EACH_OF (start, "anthropic-ratelimit-unified-", "x-codex-", "x-quota-snapshot-")
            if (strncasecmp(header->name.data, *start, strlen(*start)) == 0)
                return true;
    return false;
}

json_t *rate_limits_of_head(const struct http_message *response)
{
    json_t *limits = json_array();
    if (!has_any(response))
        return limits;
    EACH_OF (window, "5h", "7d")
        add(limits, *window,
            100 * header_number(response, "anthropic-ratelimit-unified", *window, "utilization"),
            header_number(response, "anthropic-ratelimit-unified", *window, "reset"));
    EACH_OF (window, "primary", "secondary")
        add_by_length(limits, header_number(response, "x-codex", *window, "window-minutes"),
                      header_number(response, "x-codex", *window, "used-percent"),
                      header_number(response, "x-codex", *window, "reset-at"));
    add_copilot(limits, "premium",
                text_or(http_header(response, "x-quota-snapshot-premium_models"),
                        http_header(response, "x-quota-snapshot-premium_interactions")));
    add_copilot(limits, "chat", http_header(response, "x-quota-snapshot-chat"));
    return limits;
}

json_t *rate_limits_of_event(const struct buf *message)
{
    json_t *limits = json_array();
    json_auto_t *event = json_loadb(buf_text(message), message->length, 0, NULL);
    if (!text_equal(record_text(event, "type"), "codex.rate_limits"))
        return limits;
    EACH_OF (name, "primary", "secondary") {
        const json_t *window = json_object_get(json_object_get(event, "rate_limits"), *name);
        add_by_length(limits, record_number(window, "window_minutes"),
                      record_number(window, "used_percent"), record_number(window, "reset_at"));
    }
    return limits;
}
