/* Which requests are held for the user, what is read of them, and the sums of a budget. */
#include "unit.h"

#include "base/base64.h"
#include "base/record.h"
#include "broker/common/usage_text.h"
#include "broker/http/git_push.h"
#include "broker/http/graphql.h"
#include "broker/http/rate_limits.h"
#include "broker/http/scan.h"
#include "broker/policy/ask.h"

#define AUTO_MESSAGE __attribute__((cleanup(http_free)))
#define OLD "1111111111111111111111111111111111111111"
#define NONE "0000000000000000000000000000000000000000"

static void post(struct http_message *message, const char *path, const char *body)
{
    AUTO_FREE char *text =
        mem_printf("POST %s HTTP/1.1\r\nContent-Length: %zu\r\n\r\n%s", path, strlen(body), body);
    http_begin(message, HTTP_REQUEST);
    http_read(message, text, strlen(text));
}

static bool only_reads(const char *query)
{
    json_auto_t *request = json_pack("{ss}", "query", query);
    AUTO_FREE char *body = json_dumps(request, 0);
    return graphql_only_reads(body, strlen(body));
}

TEST(graphql_reads_unless_any_operation_may_mutate)
{
    EACH_OF (query, "{ a }", "# é\nquery Q($a: Int = 1) { a } fragment F on T { b }",
             "query mutationList { a(b: \"permutation \\\"\") }",
             "{ __schema { mutationType { name } } }", "{ search(query: \"} mutation {\") { a } }")
        assert_true(only_reads(*query));
    EACH_OF (query, "mutation { a }", ",mutation{a}", "query A { a } mutation B { b }",
             "query { a # {\n} mutation { b # }\n}", "{ a(b: \"\"\"{\"\"\") } mutation { c }",
             "{ a(b: \"\\\"{\") } mutation { c(d: \"}\") }", "} { mutation { a }",
             "{ a(b: \"{\") } mutation { c }")
        assert_false(only_reads(*query));
    EACH_OF (body, "[{\"query\": \"{a}\"}]", "{\"query\": \"{a}\", \"query\": \"mutation{a}\"}",
             "{\"query\": \"\\u006dutation{a}\"}", "{\"query\": \"{a}\", \"id\": \"stored\"}",
             "query={a}", "")
        assert_false(graphql_only_reads(*body, strlen(*body)));
}

static bool is_read(const char *host, const char *path, const char *body)
{
    AUTO_MESSAGE struct http_message message = {0};
    post(&message, path, body);
    return ask_is_github_read(&(struct ask_request){host, 443, &message});
}

TEST(only_githubs_own_paths_for_reading_pass_as_reads)
{
    static const char batch[] = "/o/r.git/info/lfs/objects/batch";
    assert_true(is_read("github.com", "/o/r.git/git-upload-pack", "x"));
    assert_true(is_read("github.com", "/o/r/git-receive-pack", "0000"));
    assert_true(is_read("github.com", "/o/r.git/info/lfs/locks/verify", "{}"));
    assert_true(is_read("github.com", batch, "{\"operation\": \"download\"}"));
    assert_false(is_read("github.com", batch, "{\"operation\": \"upload\"}"));
    assert_false(
        is_read("github.com", batch, "{\"operation\": \"download\", \"Operation\": \"upload\"}"));
    assert_false(is_read("github.com", "/o/r/git-receive-pack", "0000PACK"));
    assert_false(is_read("api.github.com", "/gists/1/git-upload-pack", "x"));
    assert_false(is_read("api.github.com", "/graphql?query=mutation", "{\"query\": \"{a}\"}"));
    EACH_OF (path, "/o/r/git-receive-pack?/git-upload-pack", "/o/r/issues/git-upload-pack",
             "/o/../git-upload-pack", "/o%2fr/x/git-upload-pack", "//r/git-upload-pack", "/o", "*")
        assert_false(is_read("github.com", *path, "x"));
}

TEST(a_rule_that_holds_back_covers_both_spellings_of_a_repository)
{
    EACH_OF (text, "github.com/o/r", "github.com/o/r.git") {
        AUTO_RULE struct rule rule = {0};
        rule_parse(*text, &rule, NULL);
        EACH_OF (path, "/o/r/git-receive-pack", "/O/R.git/git-receive-pack")
            assert_true(rule_covers_request(&rule, "POST", *path, true));
        assert_false(rule_covers_request(&rule, "POST", "/o/r.github/git-receive-pack", true));
    }
}

TEST(a_push_is_complete_only_if_every_command_was_read)
{
    static const struct {
        const char *rest;
        size_t refs;
        bool complete;
    } cases[] = {{"0000PACK", 1, true},
                 {"0058" NONE " " OLD " b\n0000", 2, true},
                 {"0034shallow " OLD "0000", 1, true},
                 {"", 1, false},
                 {"0058" NONE, 1, false},
                 {"000dpush-cert0009a b\n\n002d" OLD " 002f" NONE " b\n0000", 2, true},
                 {"0009other0000", 1, false},
                 {"0001", 1, false}};
    EACH (each, cases, COUNT(cases)) {
        AUTO_MESSAGE struct http_message message = {0};
        AUTO_FREE char *body = mem_printf("0058" OLD " " NONE " a\033%s", each->rest);
        post(&message, "/r/git-receive-pack", body);
        AUTO_GIT_PUSH struct git_push push = git_push_read(&message);
        assert_int_equal(push.refs.count, each->refs);
        assert_int_equal(push.complete, each->complete);
        assert_string_equal(push.changes.items[0], "delete a^[ (at 11111111)");
    }
}

TEST(tokens_are_read_as_people_type_them)
{
    int64_t tokens;
    EACH_OF (text, "1500000", "1,500,000", "1_500_000", "1500k", "1.5M", " 1.5 m ", "0.0015B") {
        assert_true(usage_parse_tokens(*text, &tokens, NULL));
        assert_int_equal(tokens, 1500000);
    }
    EACH_OF (text, "", "0", "-1", "1,5M", "1.500", "k", "1e6", "2MB", "1.", "$5",
             "9999999999999999")
        assert_false(usage_parse_tokens(*text, &tokens, NULL));
}

TEST(bedrocks_wrapped_events_are_counted_wherever_they_are_cut)
{
    AUTO_BUF struct buf stream = {0};
    EACH_OF (event, "{\"usage\":{\"input_tokens\":100,\"output_tokens\":1}}",
             "{\"usage\":{\"output_tokens\":23}}") {
        buf_add(&stream, "\0\0\"\1{\"bytes\":\"", 14);
        base64_encode(*event, strlen(*event), &stream);
        buf_add_text(&stream, "\",\"p\":\"abc\"}");
    }
    for (size_t step = 1; step <= stream.length; step++) {
        struct token_count count = {.wrapped = true};
        for (size_t at = 0; at < stream.length; at += step)
            token_count_add(&count, stream.data + at, MIN(step, stream.length - at));
        assert_int_equal(token_count_take(&count), 123);
    }
}

static void expect_limits(json_t *limits, const char *expected)
{
    AUTO_BUF struct buf text = {0};
    EACH_ITEM (limit, limits)
        buf_printf(&text, "%s %d %d;", record_text(limit, "window"),
                   (int)record_int(limit, "percent"), (int)record_int(limit, "resets"));
    json_decref(limits);
    assert_string_equal(buf_text(&text), expected);
}

TEST(rate_limits_are_read_from_headers_and_from_a_socket)
{
    static const char head[] =
        "HTTP/1.1 200 OK\r\nAnthropic-Ratelimit-Unified-7d-Utilization: 0.07\r\n"
        "anthropic-ratelimit-unified-5h-utilization: NaN\r\n"
        "x-codex-primary-used-percent: 42.4\r\nx-codex-primary-window-minutes: 300\r\n"
        "x-codex-primary-reset-at: 9\r\nx-codex-secondary-used-percent: 0\r\n"
        "x-codex-secondary-window-minutes: 0\r\nx-quota-snapshot-chat: ent=-1&rem=100\r\n"
        "x-quota-snapshot-premium_interactions: "
        "ent=3&rem=82.9&rst=1970-01-01T00%3A01%3A00Z\r\n\r\n";
    AUTO_MESSAGE struct http_message message = {0};
    http_begin(&message, HTTP_RESPONSE);
    http_read(&message, head, strlen(head));
    expect_limits(rate_limits_of_head(&message), "7d 7 0;5h 42 9;premium 17 60;");

    static const char event[] = "{\"type\":\"codex.rate_limits\",\"rate_limits\":{\"primary\":"
                                "{\"used_percent\":7,\"window_minutes\":10080,\"reset_at\":5}}}";
    struct scan scan = {0};
    AUTO_BUF struct buf out = {0};
    scan_frames(&scan, (char[]){(char)0x81, sizeof event - 1}, 2, &out);
    for (const char *c = event; *c; c++)
        scan_frames(&scan, c, 1, &out);
    expect_limits(rate_limits_of_event(&scan.limits_notice), "7d 7 5;");
    scan_free(&scan);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(graphql_reads_unless_any_operation_may_mutate),
        cmocka_unit_test(only_githubs_own_paths_for_reading_pass_as_reads),
        cmocka_unit_test(a_rule_that_holds_back_covers_both_spellings_of_a_repository),
        cmocka_unit_test(a_push_is_complete_only_if_every_command_was_read),
        cmocka_unit_test(tokens_are_read_as_people_type_them),
        cmocka_unit_test(bedrocks_wrapped_events_are_counted_wherever_they_are_cut),
        cmocka_unit_test(rate_limits_are_read_from_headers_and_from_a_socket),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
