/*
 * Network rules, host names, request targets and URLs, one on each line. A rule's own spelling is
 * the same rule, and a denial beats an equal permission.
 * Seeds: tests/fuzz/seeds/rule
 */
#include "broker/http/http.h"
#include "broker/policy/policy.h"
#include "broker/sources.h"
#include "review/adopt.h"
#include "review/remote.h"
#include "tests/fuzz/fuzz.h"

static void check_rule(const char *text, const char *host, const char *target)
{
    AUTO_RULE struct rule rule = {0};
    AUTO_RULE struct rule again = {0};
    if (!text || !rule_parse(text, &rule, NULL))
        return;
    AUTO_FREE char *spelling = rule_format(&rule);
    REQUIRE(rule_parse(spelling, &again, NULL));
    AUTO_FREE char *second = rule_format(&again);
    REQUIRE(text_equal(spelling, second));
    json_auto_t *document =
        json_pack("{sb s[s] s[s]}", "listing", true, "allow", spelling, "deny", spelling);
    struct policy policy;
    policy_load(&policy, document);
    for (const char *const *name = LIST(rule.host, host); *name; name++)
        REQUIRE(policy_request(&policy, &(struct policy_request){*name, 443, "GET", target}) !=
                ACCESS_ALLOWED);
    policy_free(&policy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_STRV struct strv lines = {0};
    fuzz_lines(data, size, 3, &lines);
    const char *first = lines.items[0], *second = lines.items[1];
    AUTO_FREE char *host = rule_clean_host(second);
    REQUIRE(fuzz_is_safe(host));
    check_rule(first, host, lines.items[2]);
    AUTO_FREE char *for_url = rule_for_url(first);
    check_rule(for_url, host, lines.items[2]);

    REQUIRE(adopt_is_same_url(first, second) == adopt_is_same_url(second, first));
    AUTO_FREE char *name = NULL;
    AUTO_FREE char *path = NULL;
    if (remote_parse_url(first, &name, &path, NULL))
        REQUIRE(*name && path[0] == '/');
    free(http_decode_basic(first));

    AUTO_FREE char *output = strv_join(&lines, "\n");
    AUTO_FREE char *proxy = NULL;
    json_auto_t *rules = json_array();
    sources_parse(output, rules, &proxy);
    for (size_t i = 0; i < json_array_size(rules); i++)
        REQUIRE(!strchr(json_string_value(json_array_get(rules, i)), '*'));
    return 0;
}
