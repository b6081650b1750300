/* What a resize does to the screen, history and the cursor. */
#include "tests/unit/term_rig.h"

TEST(lines_rewrap_and_the_cursor_stays_with_its_text)
{
    RIG(10, 4);
    feed(rig, "0123456789ab\r\n$ ls");
    term_resize(rig->term, 20, 4);
    assert_window("0123456789ab|"
                  "$ ls|"
                  "|"
                  "|");
    assert_cursor(4, 1);
    term_resize(rig->term, 3, 4);
    assert_history_and_screen("012|345|678|9ab|$ l|s|");
    assert_cursor(1, 3);
}

TEST(a_line_that_just_fits_is_not_joined_to_the_next)
{
    RIG(4, 3);
    feed(rig, "abcd\r\nefgh");
    term_resize(rig->term, 8, 3);
    feed(rig, "i");
    assert_window("abcd|efghi||");
    term_resize(rig->term, 5, 3);
    feed(rig, "j");
    assert_window("abcd|efghi|j|");
}

TEST(wide_characters_wrap_whole_and_leave_no_gap)
{
    RIG(4, 3);
    feed(rig, "a世界e\u0301");
    assert_window("a世|界e\u0301||");
    term_resize(rig->term, 2, 4);
    assert_window("a|世|界|e\u0301|");
    term_resize(rig->term, 8, 2);
    assert_window("a世界e\u0301||");
}

TEST(rows_go_to_history_and_come_back)
{
    RIG(4, 4);
    feed(rig, "1\r\n2\r\n3\r\n$");
    term_resize(rig->term, 4, 2);
    assert_window("3|$|");
    term_resize(rig->term, 4, 5);
    assert_window("1|2|3|$||");
    assert_cursor(1, 3);
}

TEST(a_cleared_screen_stays_clear)
{
    RIG(8, 3);
    feed(rig, "old\r\nolder" CSI "H" CSI "2J$");
    term_resize(rig->term, 4, 4);
    assert_window("$||||");
}

TEST(padding_and_erased_colour_make_no_rows)
{
    RIG(10, 3);
    feed(rig, "ab        \r\ncd" CSI "44m" CSI "K" CSI "m\r\n");
    term_resize(rig->term, 4, 3);
    assert_history_and_screen("ab|cd||");
    assert_int_equal(cell_at(rig, 3, 1)->style.bg, COLOUR_INDEXED | 4);
}

TEST(the_primary_screen_reflows_behind_the_alternate)
{
    RIG(8, 3);
    feed(rig, "abcdefgh\r\n$ " CSI "?1049h" CSI "H12345678");
    term_resize(rig->term, 4, 3);
    assert_window("1234|||");
    feed(rig, CSI "?1049lx");
    assert_window("abcd|efgh|$ x|");
}

TEST(full_history_survives_narrowing_and_widening)
{
    RIG_WITH_HISTORY(8, 1, 2);
    feed(rig, "dropped\r\nabcdefgh\r\nijklmnop\r\n");
    term_resize(rig->term, 2, 1);
    term_resize(rig->term, 8, 1);
    assert_history_and_screen("abcdefgh|ijklmnop||");
}

TEST(a_wide_character_that_fills_one_column_is_not_overwritten)
{
    RIG(1, 2);
    feed(rig, "世");
    term_resize(rig->term, 4, 2);
    feed(rig, "x");
    assert_window("世x||");
}

TEST(a_screen_that_has_grown_scrolls)
{
    RIG(4, 1);
    term_resize(rig->term, 4, 8);
    feed_numbers(rig, 1, 9);
    assert_window("3|4|5|6|7|8|9||");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lines_rewrap_and_the_cursor_stays_with_its_text),
        cmocka_unit_test(a_line_that_just_fits_is_not_joined_to_the_next),
        cmocka_unit_test(wide_characters_wrap_whole_and_leave_no_gap),
        cmocka_unit_test(rows_go_to_history_and_come_back),
        cmocka_unit_test(a_cleared_screen_stays_clear),
        cmocka_unit_test(padding_and_erased_colour_make_no_rows),
        cmocka_unit_test(the_primary_screen_reflows_behind_the_alternate),
        cmocka_unit_test(full_history_survives_narrowing_and_widening),
        cmocka_unit_test(a_wide_character_that_fills_one_column_is_not_overwritten),
        cmocka_unit_test(a_screen_that_has_grown_scrolls),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
