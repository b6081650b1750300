#include "unit.h"

#include "base/paths.h"
#include "base/text.h"

static void assert_safe(const char *bytes, unsigned keep, const char *expected)
{
    AUTO_FREE char *safe = text_safe(bytes, keep);
    assert_string_equal(safe, expected);
}

TEST(controls_and_bad_bytes_become_visible_text)
{
    assert_safe("a\033]0;x\a\177", TEXT_ONE_LINE, "a^[]0;x^G^?");
    assert_safe("\xc2\x9b"
                "1m \x9b \xed\xa0\x80",
                TEXT_ONE_LINE, "<U+009B>1m \\x9b \\xed\\xa0\\x80");
    assert_safe("ab\xe2\x80\xae"
                "cd",
                TEXT_ONE_LINE, "ab<U+202E>cd");
    assert_safe("né 世界", TEXT_ONE_LINE, "né 世界");
}

TEST(a_carriage_return_is_kept_only_before_a_newline)
{
    assert_safe("a\rb\r\n\t", TEXT_KEEP_NEWLINES | TEXT_KEEP_CRLF, "a^Mb\r\n^I");
    assert_safe("a\n", TEXT_ONE_LINE, "a^J");
}

TEST(sizes_are_read_in_every_usual_spelling)
{
    const struct {
        const char *text;
        uint64_t bytes;
    } good[] = {{"512M", 512 << 20},
                {"1.5GB", 1536 << 20},
                {"2 GiB", 2ULL << 30},
                {"8k", 8192},
                {"100", 100}};
    uint64_t bytes;
    for (size_t i = 0; i < COUNT(good); i++) {
        assert_true(text_parse_size(good[i].text, &bytes));
        assert_int_equal(bytes, good[i].bytes);
    }
    for (const char *const *bad =
             (const char *const[]){"", "G", "-1G", "1,5G", "1.2.3", "4GG", "9999E", NULL};
         *bad; bad++)
        assert_false(text_parse_size(*bad, &bytes));
}

TEST(sizes_are_written_in_at_most_four_characters)
{
    assert_string_equal(text_format_size(999).text, "999B");
    assert_string_equal(text_format_size(1000).text, "1.0K");
    assert_string_equal(text_format_size(10230).text, "10K");
    assert_string_equal(text_format_size(3ULL << 30).text, "3.0G");
}

static void a_clip_never_ends_within_a_character(void **state UNUSED)
{
    assert_int_equal(text_clip("a\u20acb", 3), 1);
    assert_int_equal(text_clip("a\u20acb", 4), 4);
    assert_int_equal(text_clip("ab", 9), 2);
    assert_int_equal(text_clip("\x80\x80", 1), 0);
}

TEST(a_path_is_within_a_folder_only_by_whole_names)
{
    assert_true(paths_within("/shop", "/shop") && paths_within("/shop/src", "/shop"));
    assert_true(paths_within("src/a.c", "src//") && paths_within("/shop", "/"));
    assert_false(paths_within("/shop-2", "/shop") || paths_within("/", "/shop"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(controls_and_bad_bytes_become_visible_text),
        cmocka_unit_test(a_carriage_return_is_kept_only_before_a_newline),
        cmocka_unit_test(a_clip_never_ends_within_a_character),
        cmocka_unit_test(sizes_are_read_in_every_usual_spelling),
        cmocka_unit_test(sizes_are_written_in_at_most_four_characters),
        cmocka_unit_test(a_path_is_within_a_folder_only_by_whole_names),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
