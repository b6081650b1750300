/* Which layers are merged, and which of a timeline's entries are kept. */
#include "tests/unit/unit.h"

#include "engine/local/layers/tidy.h"
#include "timeline/thin.h"

enum { KILO = 1 << 10, MEGA = 1 << 20, GIGA = 1 << 30 };
enum { HOUR = 3600, DAY = 24 * HOUR, NOW = 1000 * DAY };

struct stack {
    int64_t sizes[64]; /* topmost first */
    size_t depth, deepest;
    int64_t copied;
};

static void add_layer(struct stack *stack, int64_t size)
{
    assert_in_range(stack->depth, 0, COUNT(stack->sizes) - 1);
    memmove(stack->sizes + 1, stack->sizes, stack->depth++ * sizeof size);
    stack->sizes[0] = size;
    for (struct tidy_run run; (run = tidy_choose_run(stack->sizes, stack->depth)).count;) {
        int64_t *merged = &stack->sizes[run.first];
        for (size_t i = 1; i < run.count; i++)
            *merged += merged[i];
        memmove(merged + 1, merged + run.count,
                (stack->depth - run.first - run.count) * sizeof size);
        stack->depth -= run.count - 1;
        stack->copied += *merged;
    }
    stack->deepest = MAX(stack->deepest, stack->depth);
}

TEST(small_checkpoints_never_copy_a_large_one_and_keep_the_stack_short)
{
    struct stack stack = {0};
    add_layer(&stack, GIGA);
    for (int i = 0; i < 200; i++)
        add_layer(&stack, 200LL * KILO);
    assert_int_equal(stack.sizes[stack.depth - 1], GIGA);
    assert_in_range(stack.deepest, 2, 12);
    assert_in_range(stack.copied, 1, 5LL * 200 * 200 * KILO);
}

TEST(checkpoints_of_any_sizes_stay_far_from_the_limit_and_are_copied_a_few_times)
{
    struct stack stack = {0};
    int64_t total = 0;
    uint32_t random = 1;
    for (int i = 0; i < 5000; i++) {
        random = (random * 1664525) + 1013904223;
        int64_t size = (int64_t)KILO << ((random >> 16) % 21);
        add_layer(&stack, size);
        total += size;
    }
    assert_in_range(stack.deepest, 2, 40);
    assert_in_range(stack.copied, 1, 8 * total);
}

/* Adds an entry every so many seconds, thinning each time. Returns how many are left. */
static size_t live(struct thinned *entries, int count, int every, int rewind_at)
{
    size_t kept = 0;
    for (int i = 0; i < count; i++) {
        int64_t now = NOW + ((int64_t)i * every);
        entries[kept++] = (struct thinned){now, i == rewind_at};
        thin_by_age(entries, kept, now);
        size_t all = kept;
        kept = 0;
        EACH (entry, entries, all)
            if (!entry->goes)
                entries[kept++] = *entry;
    }
    return kept;
}

TEST(a_busy_month_leaves_the_newest_and_one_for_each_hour_and_day)
{
    struct thinned entries[100];
    size_t count = live(entries, 30 * DAY / 60, 60, -1);
    int64_t now = entries[count - 1].seconds;
    assert_int_equal(now - entries[count - 30].seconds, 29 * 60);
    assert_in_range(count, 30 + 23 + 13, 30 + 24 + 14);
    assert_in_range(now - entries[0].seconds, 13 * DAY, 14 * DAY);
    for (size_t i = 1; i < count; i++)
        assert_in_range(entries[i].seconds - entries[i - 1].seconds, 60,
                        now - entries[i - 1].seconds < DAY ? 2 * HOUR : 2 * DAY);
}

TEST(the_newest_stay_however_old)
{
    struct thinned entries[100];
    assert_int_equal(live(entries, 50, 20 * DAY, -1), 30);
}

TEST(rewinds_push_no_turn_out)
{
    struct thinned entries[100] = {{NOW}, {NOW + 1}};
    for (size_t i = 2; i < COUNT(entries); i++)
        entries[i] = (struct thinned){NOW + 2, true};
    thin_by_age(entries, COUNT(entries), NOW + 3);
    EACH (entry, entries, COUNT(entries))
        assert_false(entry->goes);
}

TEST(what_a_rewind_replaced_stays_for_a_week)
{
    struct thinned entries[100];
    live(entries, 7 * DAY / 60, 60, 5);
    assert_true(entries[0].of_rewind);
    live(entries, (7 * DAY / 60) + 10, 60, 5);
    assert_false(entries[0].of_rewind);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_checkpoints_never_copy_a_large_one_and_keep_the_stack_short),
        cmocka_unit_test(
            checkpoints_of_any_sizes_stay_far_from_the_limit_and_are_copied_a_few_times),
        cmocka_unit_test(a_busy_month_leaves_the_newest_and_one_for_each_hour_and_day),
        cmocka_unit_test(the_newest_stay_however_old),
        cmocka_unit_test(rewinds_push_no_turn_out),
        cmocka_unit_test(what_a_rewind_replaced_stays_for_a_week),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
