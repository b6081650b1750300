/* Rules, and what a policy decides. Nothing here connects to anything. */
#include "unit.h"

#include "broker/accounts/service.h"
#include "broker/policy/policy.h"
#include "broker/policy/preset.h"
#include "broker/relay/refusal.h"
#include "broker/sources.h"
#include "template/agent_file.h"

#include <netdb.h>

#define AUTO_POLICY __attribute__((cleanup(policy_free)))

static struct policy load(const char *text)
{
    json_auto_t *document = json_loads(text, 0, NULL);
    assert_non_null(document);
    struct policy policy;
    policy_load(&policy, document);
    return policy;
}

static enum access get(const struct policy *policy, const char *method, const char *target)
{
    return policy_request(policy, &(struct policy_request){"a.test", 443, method, target});
}

TEST(a_rule_has_one_spelling)
{
    static const char *const cases[][2] = {{"Example.COM.", "example.com"},
                                           {"https://example.com/", "example.com"},
                                           {"get a.test", "GET a.test"},
                                           {"*.example.com:*", "*.example.com:*"},
                                           {"GET, HEAD a.test:8443/v1", "GET,HEAD a.test:8443/v1"}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_RULE struct rule rule = {0};
        assert_true(rule_parse(cases[i][0], &rule, NULL));
        AUTO_FREE char *spelling = rule_format(&rule);
        assert_string_equal(spelling, cases[i][1]);
    }
}

TEST(what_is_no_rule_is_refused)
{
    for (const char *const *text =
             LIST("", ".", "*.", "*example.com", "a.*.com", "a..com", "a.com:0", "a.com:70000",
                  "a.com:", "fetch a.com", "a.com b.com", "a.com/x/../y", "a.com/*", "me@a.com",
                  "a.com\n", "b\303\274cher.test", "-a.com", "[::1]:80");
         *text; text++) {
        AUTO_RULE struct rule rule = {0};
        AUTO_ERROR struct error error = {0};
        assert_false(rule_parse(*text, &rule, &error));
        assert_non_null(error.remedy);
    }
}

TEST(names_match_whole_labels_and_ports_default_to_the_web)
{
    AUTO_POLICY struct policy policy =
        load("{\"listing\": true, \"allow\": [\"a.test\", \"*.b.test\", \"db.test:5432\"],"
             " \"deny\": [\"bad.b.test\"]}");
    static const struct {
        const char *host;
        int port;
        enum access access;
    } cases[] = {{"a.test", 80, ACCESS_ALLOWED},      {"a.test", 22, ACCESS_UNLISTED},
                 {"x.a.test", 443, ACCESS_UNLISTED},  {"xa.test", 443, ACCESS_UNLISTED},
                 {"x.y.b.test", 443, ACCESS_ALLOWED}, {"b.test", 443, ACCESS_UNLISTED},
                 {"xb.test", 443, ACCESS_UNLISTED},   {"x.b.test.evil", 443, ACCESS_UNLISTED},
                 {"db.test", 5432, ACCESS_ALLOWED},   {"db.test", 443, ACCESS_UNLISTED},
                 {"bad.b.test", 443, ACCESS_DENIED}};
    for (size_t i = 0; i < COUNT(cases); i++)
        assert_int_equal(policy_connection(&policy, cases[i].host, cases[i].port, false),
                         cases[i].access);
    assert_int_equal(policy_connection(&policy, "bad.b.test", 443, true), ACCESS_DENIED);
}

TEST(a_doubtful_path_is_never_allowed_and_always_denied)
{
    AUTO_POLICY struct policy narrow =
        load("{\"listing\": true, \"allow\": [\"GET a.test/docs\"]}");
    AUTO_POLICY struct policy wide =
        load("{\"listing\": true, \"allow\": [\"a.test\"], \"deny\": [\"a.test/admin\"]}");
    assert_int_equal(policy_connection(&narrow, "a.test", 443, false), ACCESS_INSPECTED);
    assert_int_equal(policy_connection(&wide, "a.test", 443, false), ACCESS_INSPECTED);
    assert_int_equal(get(&narrow, "GET", "/docs?x=/../y"), ACCESS_ALLOWED);
    assert_int_equal(get(&narrow, "PUT", "/docs"), ACCESS_UNLISTED);
    assert_int_equal(get(&wide, "GET", "/administer"), ACCESS_ALLOWED);
    for (const char *const *path =
             LIST("/docs/../admin", "/docs/%2E%2e/admin", "/docs/..;/admin",
                  "/docs/%252e%252e/admin", "/docs/..\\admin", "//admin", "/%61dmin", "/ADMIN/x");
         *path; path++) {
        assert_int_equal(get(&narrow, "GET", *path), ACCESS_UNLISTED);
        assert_int_equal(get(&wide, "GET", *path), ACCESS_DENIED);
    }
}

TEST(proxy_only_reaches_its_services_and_no_list)
{
    AUTO_POLICY struct policy policy = load("{\"allow\": [\"a.test\"], \"mirrors\": [\"m.test\"],"
                                            " \"services\": [{\"auth\": [{\"rules\": "
                                            "[\"*.s.test\"]}, {\"rules\": [\"x.s.test/v1\"]}]}]}");
    assert_int_equal(policy_connection(&policy, "a.test", 443, true), ACCESS_DENIED);
    assert_int_equal(policy_connection(&policy, "m.test", 443, false), ACCESS_DENIED);
    assert_int_equal(policy_connection(&policy, "x.s.test", 443, false), ACCESS_INSPECTED);
    assert_ptr_equal(
        policy_route(&policy, &(struct policy_request){"x.s.test", 443, "GET", "/v1/a"}),
        &policy.routes[1]);
}

static bool is_public(const char *text)
{
    struct addrinfo *address = NULL;
    assert_int_equal(getaddrinfo(text, NULL, &(struct addrinfo){AI_NUMERICHOST}, &address), 0);
    bool public = policy_address_kind(address->ai_addr) == ADDRESS_PUBLIC;
    freeaddrinfo(address);
    return public;
}

TEST(local_and_private_addresses_are_not_public_in_any_disguise)
{
    for (const char *const *text =
             LIST("127.0.0.1", "127.255.0.9", "2130706433", "0.0.0.0", "10.1.2.3", "172.16.0.1",
                  "172.31.255.255", "192.168.1.1", "169.254.169.254", "100.100.100.200",
                  "168.63.129.16", "198.19.0.1", "224.0.0.1", "255.255.255.255", "::", "::1",
                  "fe80::1", "fd00:ec2::254", "ff02::1", "::ffff:127.0.0.1", "::10.0.0.1",
                  "64:ff9b::a9fe:a9fe", "2002:a00:1::", "2001:0:1::1");
         *text; text++)
        assert_false(is_public(*text));
    for (const char *const *text =
             LIST("203.0.113.7", "172.32.0.1", "100.128.0.1", "2001:db8::1", "::ffff:203.0.113.7");
         *text; text++)
        assert_true(is_public(*text));
}

static enum address_kind kind_of_name(const char *first, const char *second)
{
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
    struct addrinfo *one = NULL, *other = NULL;
    assert_int_equal(getaddrinfo(first, NULL, &hints, &one), 0);
    assert_int_equal(getaddrinfo(second, NULL, &hints, &other), 0);
    enum address_kind kind =
        policy_name_kind(&(struct addrinfo){.ai_addr = one->ai_addr, .ai_next = other});
    freeaddrinfo(one);
    freeaddrinfo(other);
    return kind;
}

TEST(a_vpns_stand_in_addresses_are_told_apart_and_their_refusal_has_the_remedy)
{
    assert_int_equal(kind_of_name("198.18.0.0", "198.19.255.255"), ADDRESS_FAKE);
    assert_int_equal(kind_of_name("fc00::5", "198.18.0.5"), ADDRESS_FAKE);
    assert_int_equal(kind_of_name("198.18.0.5", "fc00::5"), ADDRESS_FAKE);
    assert_int_equal(kind_of_name("198.17.255.255", "198.20.0.0"), ADDRESS_PUBLIC);
    assert_int_equal(kind_of_name("10.0.0.1", "203.0.113.7"), ADDRESS_PRIVATE);
    struct refusal refusal = {0};
    refusal_by_dial(&refusal, "a.test", 443, &(struct dial_result){-1, .refused = ADDRESS_FAKE});
    assert_non_null(strstr(refusal.why.message, "VPN"));
    assert_non_null(strstr(refusal.why.remedy, "fake-ip: true"));
    refusal_by_dial(&refusal, "a.test", 443, &(struct dial_result){-1, .refused = ADDRESS_PRIVATE});
    assert_non_null(strstr(refusal.why.remedy, "broker: private:"));
    refusal_free(&refusal);
}

TEST(a_quiet_rule_allows_nothing_and_yields_to_an_allow)
{
    AUTO_POLICY struct policy policy =
        load("{\"listing\": true, \"quiet\": [\"a.test/log\", \"q.test\", \"b.test\"],"
             " \"allow\": [\"b.test\"]}");
    assert_int_equal(policy_connection(&policy, "q.test", 443, false), ACCESS_QUIET);
    assert_int_equal(policy_connection(&policy, "b.test", 443, false), ACCESS_ALLOWED);
    assert_int_equal(policy_connection(&policy, "a.test", 443, false), ACCESS_INSPECTED);
    assert_int_equal(get(&policy, "POST", "/log?x"), ACCESS_QUIET);
    assert_int_equal(get(&policy, "GET", "/other"), ACCESS_UNLISTED);
}

TEST(only_what_the_user_named_may_be_private)
{
    AUTO_POLICY struct policy policy =
        load("{\"listing\": true, \"allow\": [\"a.test\", \"10.0.0.5:5432\", \"*:*\"],"
             " \"declared\": [\"10.0.0.6\"], \"mirrors\": [\"m.test\"]}");
    assert_true(policy_may_be_private(&policy, "m.test", 443));
    assert_true(policy_may_be_private(&policy, "10.0.0.5", 5432));
    assert_false(policy_may_be_private(&policy, "m.test", 22));
    assert_false(policy_may_be_private(&policy, "10.0.0.5", 22));
    assert_false(policy_may_be_private(&policy, "10.0.0.6", 443));
    assert_false(policy_may_be_private(&policy, "a.test", 443));
}

TEST(package_sources_lose_their_paths_and_passwords)
{
    json_auto_t *rules = json_array();
    AUTO_FREE char *proxy = NULL;
    sources_parse("http://m.test/debian/\nhttps://me:p@ss@N.test:8443/npm\nhttps://m.test/\n"
                  "proxy http://p.test:3128\nhttp://*/\nnoise\n",
                  rules, &proxy);
    AUTO_FREE char *text = json_dumps(rules, JSON_COMPACT);
    assert_string_equal(text, "[\"n.test:8443\",\"m.test\"]");
    assert_string_equal(proxy, "http://p.test:3128");
    AUTO_FREE char *ssh = rule_for_url("git@code.test:me/repo.git");
    assert_string_equal(ssh, "code.test:22");
}

TEST(the_built_in_data_is_valid)
{
    json_auto_t *texts = json_array();
    for (const char *const *name =
             LIST("npm", "yarn", "pip", "uv", "cargo", "rustup", "go", "maven", "gradle",
                  "containers", "gh", "github-files", "openh264");
         *name; name++) {
        assert_true(preset_expand(*name, texts, NULL));
        assert_false(preset_remove_rule(texts, *name));
    }
    json_auto_t *services = services_built_in();
    AUTO_AGENT_FILES struct agent_files agents = agent_files_load(NULL);
    AUTO_STRV struct strv quiet = {0};
    EACH (agent, agents.items, agents.count)
        yaml_read_texts(agent_file_get(agent, "quiet"), &quiet, NULL);
    EACH (text, quiet.items, quiet.count)
        preset_add_rule(texts, *text);
    struct rules rules = {0};
    rules_add(&rules, texts);
    assert_int_equal(rules.count, json_array_size(texts));
    for (size_t i = 0; i < rules.count; i++) { /* `net forget` goes by the spelling */
        AUTO_FREE char *spelling = rule_format(&rules.items[i]);
        assert_string_equal(spelling, json_string_value(json_array_get(texts, i)));
    }
    rules_free(&rules);
    for (const char *const *name = LIST("anthropic", "openai", "gemini", "github"); *name; name++)
        assert_true(json_array_size(json_object_get(services_find(services, *name, NULL), "auth")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_has_one_spelling),
        cmocka_unit_test(what_is_no_rule_is_refused),
        cmocka_unit_test(names_match_whole_labels_and_ports_default_to_the_web),
        cmocka_unit_test(a_doubtful_path_is_never_allowed_and_always_denied),
        cmocka_unit_test(proxy_only_reaches_its_services_and_no_list),
        cmocka_unit_test(local_and_private_addresses_are_not_public_in_any_disguise),
        cmocka_unit_test(a_vpns_stand_in_addresses_are_told_apart_and_their_refusal_has_the_remedy),
        cmocka_unit_test(a_quiet_rule_allows_nothing_and_yields_to_an_allow),
        cmocka_unit_test(only_what_the_user_named_may_be_private),
        cmocka_unit_test(package_sources_lose_their_paths_and_passwords),
        cmocka_unit_test(the_built_in_data_is_valid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
