/* Matching and ranking for the command palette. */
#include "tests/unit/unit.h"

#include "ui/widgets/fuzzy.h"

static void expect_marks(const char *pattern, const char *text, const char *marks)
{
    bool matched[64];
    char seen[64] = "";
    assert_true(fuzzy_match(pattern, text, NULL, matched));
    for (size_t i = 0; text[i]; i++)
        seen[i] = matched[i] ? '^' : '.';
    assert_string_equal(seen, marks);
}

static void expect_better(const char *pattern, const char *better, const char *worse)
{
    int high, low;
    assert_true(fuzzy_match(pattern, better, &high, NULL));
    assert_true(fuzzy_match(pattern, worse, &low, NULL));
    assert_true(high > low);
}

TEST(characters_must_come_in_order)
{
    assert_false(fuzzy_match("ba", "ab", NULL, NULL));
    assert_false(fuzzy_match("aa", "ab", NULL, NULL));
    assert_false(fuzzy_match("a", "", NULL, NULL));
    expect_marks("", "ab", "..");
}

TEST(the_best_placing_is_marked_not_the_first)
{
    expect_marks("tab", "rotate tab", ".......^^^");
    expect_marks("np", "unzip new pane", "......^...^...");
    expect_marks("Split b", "split-below", "^^^^^.^....");
    expect_marks("É", "\xff café", ".....^^");
}

TEST(prefixes_word_starts_and_short_texts_rank_first)
{
    expect_better("de", "destroy", "copy mode");
    expect_better("nt", "new tab", "print");
    expect_better("diff", "diff", "diff all");
    expect_better("tab", "new tab", "toggle all branches");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(characters_must_come_in_order),
        cmocka_unit_test(the_best_placing_is_marked_not_the_first),
        cmocka_unit_test(prefixes_word_starts_and_short_texts_rank_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
