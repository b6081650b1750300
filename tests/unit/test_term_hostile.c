/* Output that is meant to break a terminal. The text after it still shows. */
#include "tests/unit/term_rig.h"

#include "base/text.h"
#include "term/emulator.h"

TEST(a_sequence_with_a_hundred_parameters_uses_the_first)
{
    RIG(8, 2);
    for (const char *final = "mHhr"; *final; final++) {
        feed(rig, CSI);
        feed_times(rig, "2;", 100);
        term_feed(rig->term, final, 1);
    }
    feed(rig, "after");
    assert_window("| after|");
}

TEST(huge_numbers_are_clamped)
{
    for (int final = '@'; final <= '~'; final++) {
        RIG(8, 2);
        AUTO_FREE char *text =
            mem_printf("x" CSI "999999999999999999999999999999%c" CSI "H" CSI "Jafter", final);
        feed(rig, text);
        assert_window("after||");
    }
}

TEST(a_repeat_before_any_character_does_nothing)
{
    RIG(8, 1);
    feed(rig, CSI "5b\u0301" CSI "5bafter");
    assert_window("after|");
}

TEST(an_endless_string_ends_at_the_limit)
{
    for (const char *kind = "]P_^X"; *kind; kind++) {
        RIG_WITH_HISTORY(8, 1, 0);
        term_feed(rig->term, (char[]){'\033', *kind, '5', '2', ';'}, 5);
        feed_times(rig, "QUFBQUFBQUFBQUFBQUFBQUFBQUFBQUFB", GUARD_MAX_STRING / 32);
        feed(rig, "\rafter   ");
        assert_window("after|");
        assert_null(rig->term->guard.string.data);
    }
}

TEST(an_unfinished_string_ends_at_a_line_break_or_a_sequence)
{
    RIG(8, 2);
    feed(rig, OSC "0;lost\r\none " OSC "52;c;QUFB" CSI "1mtwo");
    assert_window("|one two|");
    assert_string_equal(term_title(rig->term), "");
    assert_int_equal(rig->clipboard.length, 0);
}

TEST(strings_for_other_terminals_show_nothing)
{
    RIG(8, 1);
    feed(rig,
         "a\033_Gi=1;AAAA" ST "b\033^pm" ST "\033Xsos" ST DCS "0;1q#0~~\n~~" ST "\033kname" ST "c");
    assert_window("abc|");
}

TEST(invalid_utf8_becomes_replacement_characters)
{
    RIG(20, 1);
    feed(rig, "\xff.\xc0\x80.\xe4\xb8.\xed\xa0\x80.\xf0\x9f" CSI "mafter");
    assert_window("�.��.�.���.�after|");
}

TEST(invisible_controls_take_no_cell)
{
    RIG(8, 1);
    feed(rig, "a\xc2\x9b\u202e\u2066\u200b\u2028\177b");
    assert_window("ab|");
}

TEST(endless_combining_marks_stay_in_one_cell)
{
    RIG(8, 1);
    feed(rig, "e");
    feed_times(rig, "\u0301", 5000);
    feed(rig, "x");
    assert_true(text_starts(cell_at(rig, 0, 0)->text, "e\u0301"));
    assert_string_equal(cell_at(rig, 1, 0)->text, "x");
}

TEST(a_wide_character_in_one_column_is_blank_until_there_is_room)
{
    RIG(1, 3);
    feed(rig, "a世b");
    assert_window("a||b|");
    term_resize(rig->term, 4, 3);
    assert_window("a世b|||");
}

TEST(a_long_line_survives_five_hundred_resizes)
{
    RIG(80, 24);
    feed_times(rig, "0123456789", 10000);
    feed(rig, "\r\n");
    for (int i = 0; i < 500; i++)
        term_resize(rig->term, i == 250 ? 1 : 20 + i * 37 % 180, 1 + i * 7 % 50);
    term_resize(rig->term, 1000, 1);
    feed(rig, "after");
    assert_window("after|");
    assert_int_equal(strlen(all_text(rig)), 100000 + 100 + strlen("after|"));
}

TEST(a_saved_cursor_and_margins_do_not_outlive_a_shrink)
{
    RIG(80, 24);
    feed(rig, CSI "?1049h" CSI "20;24r" CSI "?6h" CSI "4;79H\0337");
    term_resize(rig->term, 5, 2);
    feed(rig, "\0338\r\n\033Mafter");
    assert_window("after||");
}

TEST(history_is_bounded_in_lines_and_in_bytes)
{
    RIG_WITH_HISTORY(400, 1, 1100);
    feed_numbers(rig, 1, 3000);
    assert_int_equal(look(rig)->history, 1100);
    feed(rig, "e");
    feed_times(rig, "\u0301", 22);
    feed_times(rig, CSI "400b", 1200);
    assert_int_equal(look(rig)->history, TERM_MAX_SIZE);
}

TEST(a_line_of_endless_urls_is_listed_promptly)
{
    RIG(200, 2);
    feed_times(rig, "http://=", 200000);
    feed_times(rig, ".", 5000);
    feed(rig, " http://after");
    term_links(rig->term, &rig->scratch);
    assert_string_equal(rig->scratch.data, "http://after\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sequence_with_a_hundred_parameters_uses_the_first),
        cmocka_unit_test(huge_numbers_are_clamped),
        cmocka_unit_test(a_repeat_before_any_character_does_nothing),
        cmocka_unit_test(an_endless_string_ends_at_the_limit),
        cmocka_unit_test(an_unfinished_string_ends_at_a_line_break_or_a_sequence),
        cmocka_unit_test(strings_for_other_terminals_show_nothing),
        cmocka_unit_test(invalid_utf8_becomes_replacement_characters),
        cmocka_unit_test(invisible_controls_take_no_cell),
        cmocka_unit_test(endless_combining_marks_stay_in_one_cell),
        cmocka_unit_test(a_wide_character_in_one_column_is_blank_until_there_is_room),
        cmocka_unit_test(a_long_line_survives_five_hundred_resizes),
        cmocka_unit_test(a_saved_cursor_and_margins_do_not_outlive_a_shrink),
        cmocka_unit_test(history_is_bounded_in_lines_and_in_bytes),
        cmocka_unit_test(a_line_of_endless_urls_is_listed_promptly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
