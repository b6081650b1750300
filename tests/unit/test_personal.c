/* Finding secrets in settings, TOML, and the figures that a limited branch sees. */
#include "tests/unit/unit.h"

#include "base/strv.h"
#include "base/text.h"
#include "engine/local/common/cores.h"
#include "engine/local/container/figures.h"
#include "link/personal_order.h"
#include "personal/redact.h"
#include "personal/toml.h"

TEST(a_secret_is_cut_out_of_its_text)
{
    static const char *const pairs[][2] = {
        {"postgres://me:hunter2@db/app", "postgres://me:_removed_@db/app"},
        {"redis://:p@ss@db", "redis://:_removed_@db"},
        {"https://x.test/?apiKey=abc&v=2", "https://x.test/?apiKey=_removed_&v=2"},
        {"https://x.test/s/Zq8madeUp3Xk7Lw2/mcp", "https://x.test/s/_removed_/mcp"},
        {"https://x.test/0a1b2c3d-0000-1111-2222-333344445555", "https://x.test/_removed_"},
        {"Bash(curl -u admin:pw http://x)", "Bash(curl -u admin:_removed_ http://x)"},
        {"Bash(mysql -uroot -pa!b)", "Bash(mysql -uroot -p_removed_)"},
        {"me:pw@tcp(db:3306)/x", "me:_removed_@tcp(db:3306)/x"},
        {"--password=a&b;c", "--password=_removed_"},
        {"run --api-key hunter2 -v", "run --api-key _removed_ -v"},
        {"Authorization: Bearer abc", "Authorization: Bearer _removed_"},
        {"DB_PASS='two words' run", "DB_PASS='_removed_' run"},
        {"Bash(TOKEN=abc)", "Bash(TOKEN=_removed_)"},
        {"{\"clientSecret\":\"abc\"}", "{\"clientSecret\":\"_removed_\"}"},
        {"Server=db;Password=abc", "Server=db;Password=_removed_"},
        {"--token=${T:-abc}", "--token=_removed_"},
        {"sk-madeupmadeup-madeupmadeup", "_removed_"},
        {"madeUp/Zq8madeUp3Xk7Lw2/rest==", "_removed_"},
        {"-----BEGIN PRIVATE KEY-----\nabc", "_removed_"},
    };
    for (size_t i = 0; i < COUNT(pairs); i++) {
        AUTO_FREE char *redacted = redact_text(pairs[i][0]);
        assert_string_equal(text_or(redacted, "(kept)"), pairs[i][1]);
    }
}

TEST(ordinary_settings_are_no_secrets)
{
    EACH_OF (
        text, "claude-sonnet-4-5-20250929", "@modelcontextprotocol/server-filesystem@2025.1.14",
        "Bash(gh auth:*)", "skipDangerousModePermissionPrompt", "autoAddToPolicyByDefault",
        "Authorization: Bearer ${TOKEN}", "--token=$TOKEN", "ssh://git@host/x",
        "mcp__github__createPullRequestReview", "--key-file=/etc/x", "http://localhost:8080/mcp",
        "git+https://x.test/y@0123456789abcdef0123456789abcdef01234567",
        "log --format='%C(auto)%h %an' --author=me", "KEY=$(pass show x)") {
        AUTO_FREE char *redacted = redact_text(*text);
        assert_string_equal(text_or(redacted, *text), *text);
    }
    EACH_OF (name, "GITHUB_PERSONAL_ACCESS_TOKEN", "X-Api-Key", "apiKey", "PGPASSWORD", "GH_PAT")
        assert_true(redact_is_secret_name(*name));
    EACH_OF (name, "MAX_THINKING_TOKENS", "author", "PATH", "keybindings", "bypassPermissions")
        assert_false(redact_is_secret_name(*name));
    EACH_OF (value, "us-east-1", "https://api.example.test/v1", "${HOME}/Notes", "8080")
        assert_true(redact_is_plain(*value));
    EACH_OF (value, "hunter2", "p@ss!", "aBcDeF", "123456789012")
        assert_false(redact_is_plain(*value));
}

TEST(toml_is_read_and_written_back)
{
    json_auto_t *read =
        toml_parse("a.'b c' = \"\\u00e9\\t\" # note\nn = [0x10, -1_000, 2.5, true,]\n"
                   "s = \"\"\"\none \\\n  two\"\"\"\"\n[[t]]\nx = {y.z = 1}\n[[t]]\n"
                   "[t.u]\n[e]\n");
    json_auto_t *expected =
        json_loads("{\"a\": {\"b c\": \"\\u00e9\\t\"}, \"n\": [16, -1000, 2.5, true], \"s\": \"one "
                   "two\\\"\", \"t\": [{\"x\": {\"y\": {\"z\": 1}}}, {\"u\": {}}], \"e\": {}}",
                   0, NULL);
    assert_true(json_equal(read, expected));
    AUTO_BUF struct buf text = {0};
    toml_format(read, &text);
    json_auto_t *again = toml_parse(text.data);
    assert_true(json_equal(again, expected));

    EACH_OF (bad, "a", "a =", "a = 1\na = 2", "a = \"x", "a = [1", "[a", "a = 1 b", "a = 1\n[a]",
             "a = \"\\", "a = \"\xff\"", "a = \"\\u12")
        assert_null(toml_parse(*bad));
    AUTO_BUF struct buf deep = {0};
    buf_add_text(&deep, "a = ");
    memset(buf_reserve(&deep, 100000), '[', 100000);
    buf_commit(&deep, 100000);
    assert_null(toml_parse(deep.data));
}

TEST(answers_that_are_cut_short_end_the_reading)
{
    AUTO_BUF struct buf answers = {0};
    order_add(&answers, "file", "x", "a\0b", 3);
    struct order order;
    assert_true(order_find(&answers, "file", "x", &order));
    assert_memory_equal(order.data, "a\0b", order.length);
    while (answers.length) {
        buf_truncate(&answers, answers.length - 1);
        assert_false(order_find(&answers, "file", "x", &order));
    }
}

TEST(meminfo_follows_either_version_of_cgroups)
{
    EACH_OF (stat, "anon 102400\nfile 204800\nfile_mapped 1024\ninactive_file 51200\n",
             "cache 0\ninactive_file 0\ntotal_cache 204800\ntotal_inactive_file 51200\n") {
        AUTO_BUF struct buf text = {0};
        figures_meminfo("MemTotal: 9000 kB\nMemFree: 1 kB\nMemAvailable: 2 kB\nCached: 3 kB\n"
                        "SwapTotal: 4 kB\nHugePages_Total: 5\n",
                        &(struct memory_figures){1024000, 307200, *stat}, &text);
        assert_string_equal(text.data, "MemTotal:           1000 kB\n"
                                       "MemFree:             700 kB\n"
                                       "MemAvailable:        750 kB\n"
                                       "Cached:              200 kB\n"
                                       "SwapTotal:             0 kB\n"
                                       "HugePages_Total:       0\n");
    }
}

TEST(machines_are_spread_over_the_allowed_cores)
{
    cpu_set_t allowed = cores_parse("2-5,9");
    struct core_loads loads = {0};
    for (int machine = 0; machine < 10; machine++) {
        cpu_set_t cores = cores_choose(&allowed, &loads, 1, 7);
        cores_add_load(&loads, &cores, 1);
    }
    for (int core = 0; core < 12; core++)
        assert_int_equal(loads.of[core], CPU_ISSET(core, &allowed) ? 2 : 0);
    loads.of[4] = loads.of[5] = 9;
    cpu_set_t three = cores_choose(&allowed, &loads, 3, 0);
    AUTO_FREE char *list = cores_format(&three);
    assert_string_equal(list, "2-3,9");

    AUTO_BUF struct buf text = {0};
    figures_stat("cpu  9 9\ncpu2 1 2\ncpu4 5 5\ncpu9 3 4\nbtime 7\n", &three, &text);
    assert_string_equal(text.data, "cpu  4 6 0 0 0 0 0 0 0 0\ncpu2 1 2\ncpu9 3 4\nbtime 7\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_secret_is_cut_out_of_its_text),
        cmocka_unit_test(ordinary_settings_are_no_secrets),
        cmocka_unit_test(toml_is_read_and_written_back),
        cmocka_unit_test(answers_that_are_cut_short_end_the_reading),
        cmocka_unit_test(meminfo_follows_either_version_of_cgroups),
        cmocka_unit_test(machines_are_spread_over_the_allowed_cores),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
