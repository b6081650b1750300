#include "broker/common/usage_text.h"

#include "base/text.h"

#include <ctype.h>
#include <math.h>

#define DIGITS "0123456789"

/* A mark counts only before a whole group of three, since "1,5M" means one and a half to many. */
static bool read_number(const char **at, struct buf *number)
{
    for (bool marked = false;; marked = true, (*at)++) {
        size_t length = strspn(*at, DIGITS);
        if (!length || (marked && length != 3))
            return false;
        buf_add(number, *at, length);
        *at += length;
        if (**at != ',' && **at != '_')
            return true;
    }
}

bool usage_parse_tokens(const char *text, int64_t *tokens, struct error *error)
{
    static const char units[] = "kmb";
    *tokens = 0;
    if (strcasecmp(text, "none") == 0)
        return true;
    AUTO_BUF struct buf number = {0};
    const char *at = text + strspn(text, " ");
    bool valid = read_number(&at, &number);
    size_t decimals = *at == '.' ? strspn(at + 1, DIGITS) : 0;
    buf_add(&number, at + !!decimals, decimals);
    at += decimals + !!decimals;
    at += strspn(at, " ");
    const char *unit = *at ? strchr(units, tolower((unsigned char)*at)) : NULL;
    at += !!unit;
    double power = unit ? 3.0 * (double)(unit - units + 1) : 0;
    double value = strtod(buf_text(&number), NULL) * pow(10, power - (double)decimals);
    if (!valid || at[strspn(at, " ")] || (decimals && !unit) || !(value >= 1 && value <= 1e15))
        return error_set(error, "Write it as in 500000, 500k or 1.5M, or as none.",
                         "\"%.40s\" is not a number of tokens above 0", text);
    *tokens = llround(value);
    return true;
}

char *usage_format_tokens(int64_t count)
{
    int64_t tenths = count / 100000;
    return count < 10000                  ? mem_printf("%d", (int)count)
           : count < 1000000              ? mem_printf("%dk", (int)(count / 1000))
           : tenths < 1000 && tenths % 10 ? mem_printf("%d.%dM", (int)tenths / 10, (int)tenths % 10)
                                          : mem_printf("%lldM", (long long)(count / 1000000));
}

char *usage_format_limit(const struct rate_limit *limit, int64_t now)
{
    enum { HOUR = 60, DAY = 24 * HOUR };
    struct buf text = {0};
    int64_t minutes = (limit->resets - now + 59) / 60;
    buf_printf(&text, "%s limit %d%%", text_or(limit->window, ""), limit->percent);
    if (limit->resets > now)
        buf_printf(&text, ", resets in %lld%s",
                   (long long)(minutes >= 2L * DAY    ? minutes / DAY
                               : minutes >= 2L * HOUR ? minutes / HOUR
                                                      : minutes),
                   minutes >= 2L * DAY    ? "d"
                   : minutes >= 2L * HOUR ? "h"
                                          : "m");
    return buf_take(&text);
}

bool usage_is_spent(const struct budget_listing *budget)
{
    return budget->budget && budget->budget_spent >= budget->budget;
}
