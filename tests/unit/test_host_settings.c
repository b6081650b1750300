/* What Coppice reads of the host's own configuration: subordinate ids and apt's. */
#include "unit.h"

#include "builder/debian.h"
#include "engine/local/common/idmap.h"

static uint32_t first_of(const char *text, struct id_range range)
{
    return idmap_pick(text, "ann", 1000, 1000, &range) ? range.first : 0;
}

TEST(the_first_usable_range_is_taken_by_name_or_number)
{
    const struct id_range any = {0};
    assert_int_equal(first_of("bob:100000:65536\nann:200000:10\nann:300000:65536", any), 300000);
    assert_int_equal(first_of("# note\r\n1000:400000:65536\r\n", any), 400000);
    assert_int_equal(first_of("anne:100000:65536\nann:x:65536\nann:4294967290:65536", any), 0);
}

TEST(a_range_with_root_or_the_user_in_it_is_never_taken)
{
    assert_int_equal(first_of("ann:0:65536\nann:999:65536\nann:1000:65536", (struct id_range){0}),
                     0);
}

TEST(the_range_that_owns_the_files_must_still_be_granted)
{
    const struct id_range owner = {300000, 65536};
    assert_int_equal(first_of("ann:100000:65536\nann:250000:500000", owner), 300000);
    assert_int_equal(first_of("ann:100000:65536\nann:300001:65536", owner), 0);
}

static void assert_list(const struct strv *list, const char *expected)
{
    AUTO_FREE char *joined = strv_join(list, "\n");
    assert_string_equal(joined, expected);
}

TEST(only_debians_own_sources_are_used_and_without_passwords)
{
    AUTO_STRV struct strv sources = {0};
    debian_pick_sources(
        "https://me:made-up@mirror.test/debian/ stable main bookworm Debian\n"
        "https://me:made-up@mirror.test/debian/ stable main bookworm Debian\n"
        "http://mirror.test/security/ bookworm-security main bookworm-security Debian\n"
        "http://mirror.test/debian/ bookworm-backports main bookworm-backports Debian\n"
        "http://vendor.test/ bookworm main bookworm Vendor\n"
        "cdrom://disc/ bookworm main bookworm Debian\n",
        "bookworm", "trixie", &sources);
    assert_list(&sources, "deb https://mirror.test/debian/ trixie main\n"
                          "deb http://mirror.test/security/ trixie-security main");
}

TEST(a_host_that_is_not_debian_lends_no_sources)
{
    AUTO_STRV struct strv sources = {0};
    debian_pick_sources(
        "http://mirror.test/ubuntu/ noble main noble Ubuntu\n"
        "http://vendor.test/ trixie main $(CODENAME) $(ORIGIN)\n"
        "http://mirror.test/security/ trixie-security main trixie-security Debian\n",
        NULL, "trixie", &sources);
    assert_int_equal(sources.count, 0);
}

TEST(sources_are_found_before_the_first_update)
{
    AUTO_STRV struct strv sources = {0};
    debian_pick_sources("http://mirror.test/debian/ trixie main $(CODENAME) $(ORIGIN)\n"
                        "http://mirror.test/debian/ trixie-updates main $(CODENAME) $(ORIGIN)\n"
                        "http://a.test/ trixie-proposed-updates main $(CODENAME) $(ORIGIN)\n"
                        "http://vendor.test/ stable main $(CODENAME) $(ORIGIN)\n"
                        "http://vendor.test/ trixie stable $(CODENAME) $(ORIGIN)\n",
                        "trixie", "bookworm", &sources);
    assert_list(&sources, "deb http://mirror.test/debian/ bookworm main\n"
                          "deb http://mirror.test/debian/ bookworm-updates main");
}

TEST(a_proxy_with_a_password_stays_on_the_host)
{
    AUTO_STRV struct strv options = {0};
    AUTO_STRV struct strv env = {0};
    debian_pick_settings("Acquire::http::Proxy \"http://me:made-up@proxy.test\";\n"
                         "Acquire::Retries \"3\";\nDir \"/\";\n",
                         &options, &env);
    assert_list(&options, "Acquire::Retries \"3\";");
    assert_list(&env, "http_proxy=http://me:made-up@proxy.test");
}

static void mmdebstrap_needs_the_users_first_range_to_be_large(void **state UNUSED)
{
    assert_true(debian_check_ids("subuid", "ann2:1:1\nann:100000:65536\nann:5:1\n", "ann", NULL));
    assert_false(debian_check_ids("subuid", "1000:100000:65536\n", "ann", NULL));
    assert_false(debian_check_ids("subuid", "ann:", "ann", NULL));
    AUTO_ERROR struct error error = {0};
    assert_false(debian_check_ids("subgid", "ann:70:2\nann:100000:65536\n", "ann", &error));
    assert_string_equal(error.remedy,
                        "Run: sudo usermod --del-subgids 70-71 --add-subgids 70-71 ann");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_that_is_not_debian_lends_no_sources),
        cmocka_unit_test(sources_are_found_before_the_first_update),
        cmocka_unit_test(mmdebstrap_needs_the_users_first_range_to_be_large),
        cmocka_unit_test(the_first_usable_range_is_taken_by_name_or_number),
        cmocka_unit_test(a_range_with_root_or_the_user_in_it_is_never_taken),
        cmocka_unit_test(the_range_that_owns_the_files_must_still_be_granted),
        cmocka_unit_test(only_debians_own_sources_are_used_and_without_passwords),
        cmocka_unit_test(a_proxy_with_a_password_stays_on_the_host),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
