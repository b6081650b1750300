/* What the trash keeps, and the stored records that it relies on. */
#include "tests/unit/unit.h"

#include "base/file.h"
#include "base/record.h"
#include "branch/retention.h"

#include <unistd.h>

enum { DAY = 86400, NOW = 100 * DAY, MEGA = 1 << 20 };

/* `fates` has an x for each item that goes. */
static void expect_fates(const struct retained *items, const char *fates)
{
    char seen[16] = "";
    for (size_t i = 0; fates[i]; i++)
        seen[i] = items[i].purge_reason ? 'x' : '.';
    assert_string_equal(seen, fates);
}

static bool parse(const char *text, struct retention *retention)
{
    AUTO_YAML struct yaml_tree *tree = yaml_parse("config.yaml", text, strlen(text), NULL);
    assert_non_null(tree);
    return retention_read(yaml_get(yaml_root(tree), "trash"), retention, NULL);
}

TEST(the_setting_is_read_whole_or_not_at_all)
{
    struct retention read;
    assert_true(parse("", &read) && read.days == 7 && read.size == 20ULL << 30);
    assert_true(parse("trash: {size: 1.5GB}", &read) && read.days == 7 && read.size == 3ULL << 29);
    assert_true(parse("trash: Off", &read) && read.days == 0);
    for (const char *const *bad = LIST("trash: {days: 1, size: 20}", "trash: {days: -1}",
                                       "trash: {day: 1}", "trash: 3", "trash: [1]");
         *bad; bad++)
        assert_true(!parse(*bad, &read) && read.days == 7);
}

TEST(nothing_outlives_something_newer_that_went_for_room)
{
    struct retained items[] = {
        {NOW - 4, 1}, {NOW - 3, 6 * MEGA}, {NOW - 2, 5 * MEGA}, {NOW - 1, 5 * MEGA}};
    retention_apply((struct retention){7, 10 * MEGA}, items, COUNT(items), NOW);
    expect_fates(items, "xx..");
}

TEST(the_days_end_to_the_second_and_a_clock_set_back_deletes_nothing)
{
    struct retained items[] = {{NOW - 7 * DAY, 1}, {NOW - 7 * DAY + 1, 1}, {NOW + 50 * DAY, 1}};
    retention_apply((struct retention){7, MEGA}, items, COUNT(items), NOW);
    expect_fates(items, "x..");
}

TEST(one_larger_than_the_budget_gets_a_day_and_displaces_nothing)
{
    struct retained items[] = {{NOW - 2 * DAY, MEGA}, {NOW - DAY, 3 * MEGA}, {NOW, 3 * MEGA}};
    retention_apply((struct retention){7, 2 * MEGA}, items, COUNT(items), NOW);
    expect_fates(items, ".x.");
}

TEST(an_unknown_size_counts_as_a_gigabyte)
{
    struct retained items[] = {{NOW, -1}, {NOW, -1}, {NOW, -1}};
    retention_apply((struct retention){7, 2ULL << 30}, items, COUNT(items), NOW);
    expect_fates(items, "x..");
}

TEST(a_low_disk_takes_the_oldest_and_no_more_than_it_needs)
{
    struct retained some[] = {{1, 4}, {2, 4}, {3, 4}}, old[] = {{1, 4}, {2, 4}, {3, 4}};
    retention_make_room(some, COUNT(some), 5, NOW);
    expect_fates(some, "xx.");
    retention_make_room(old, COUNT(old), 100, 2);
    expect_fates(old, "x..");
}

TEST(a_record_that_could_not_be_packed_leaves_the_file_as_it_was)
{
    char path[] = "/tmp/coppice-record-XXXXXX";
    close(mkstemp(path));
    json_auto_t *good = json_pack("{ss}", "name", "box"), *bad = json_pack("{ss}", "name", "\xff");
    assert_true(record_save(path, 1, good, NULL));
    assert_false(record_save(path, 1, bad, NULL));
    json_auto_t *loaded = record_load(path, 1, NULL);
    unlink(path);
    assert_string_equal(record_text_or(loaded, "name", ""), "box");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_setting_is_read_whole_or_not_at_all),
        cmocka_unit_test(nothing_outlives_something_newer_that_went_for_room),
        cmocka_unit_test(the_days_end_to_the_second_and_a_clock_set_back_deletes_nothing),
        cmocka_unit_test(one_larger_than_the_budget_gets_a_day_and_displaces_nothing),
        cmocka_unit_test(an_unknown_size_counts_as_a_gigabyte),
        cmocka_unit_test(a_low_disk_takes_the_oldest_and_no_more_than_it_needs),
        cmocka_unit_test(a_record_that_could_not_be_packed_leaves_the_file_as_it_was),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
