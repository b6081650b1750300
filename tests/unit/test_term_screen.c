/* What programs draw: text, styles, movement, erasing and the two screens. */
#include "tests/unit/term_rig.h"

#define FAMILY "👨\u200d👩\u200d👧\u200d👦"

TEST(text_wraps_only_when_more_follows)
{
    RIG(5, 3);
    feed(rig, "abcde");
    assert_cursor(4, 0);
    feed(rig, "\r\nfghijk");
    assert_window("abcde|"
                  "fghij|"
                  "k|");
}

TEST(without_autowrap_the_last_column_is_overwritten)
{
    RIG(5, 2);
    feed(rig, CSI "?7labcdefg\r\nabcd世");
    assert_window("abcdg|"
                  "abc世|");
}

TEST(erasing_after_a_full_row_keeps_its_last_character)
{
    RIG(5, 2);
    feed(rig, "abcde" CSI "m" CSI "Kf");
    assert_window("abcde|"
                  "f|");
}

static void assert_rich_style(const struct cell *cell)
{
    const struct style expected = {COLOUR_RGB | 0x010203, COLOUR_RGB | 0x040506,
                                   COLOUR_RGB | 0x070809,
                                   STYLE_FAINT | STYLE_ITALIC | STYLE_REVERSE, UNDERLINE_SINGLE};
    assert_memory_equal(&cell->style, &expected, sizeof expected);
}

TEST(styles_survive_history_reflow_and_a_new_viewer)
{
    RIG(10, 2);
    feed(rig, CSI "2;3;4;7;38;2;1;2;3;48;2;4;5;6;58;2;7;8;9mx" CSI "m");
    assert_rich_style(cell_at(rig, 0, 0));
    feed(rig, "0123456789\r\n\n\n");
    term_resize(rig->term, 6, 2);
    viewport_free(rig->viewport);
    rig->viewport = viewport_new(rig->term);
    viewport_run(rig->viewport, VIEWPORT_TOP, 0, 0, NULL);
    assert_rich_style(cell_at(rig, 0, 0));
    assert_int_equal(cell_at(rig, 1, 0)->style.fg, COLOUR_DEFAULT);
}

TEST(colours_and_underlines_come_in_colon_forms)
{
    RIG(10, 1);
    feed(rig, CSI "38:2::1:2:3;4:3ma" CSI "38:2:4:5:6;58:5:9;4:0mb" CSI "0;91;1;2;22;21mc");
    assert_int_equal(cell_at(rig, 0, 0)->style.fg, COLOUR_RGB | 0x010203);
    assert_int_equal(cell_at(rig, 0, 0)->style.underline, UNDERLINE_CURLY);
    assert_int_equal(cell_at(rig, 1, 0)->style.fg, COLOUR_RGB | 0x040506);
    assert_int_equal(cell_at(rig, 1, 0)->style.underline_colour, COLOUR_INDEXED | 9);
    assert_int_equal(cell_at(rig, 1, 0)->style.underline, UNDERLINE_NONE);
    assert_int_equal(cell_at(rig, 2, 0)->style.fg, COLOUR_INDEXED | 9);
    assert_int_equal(cell_at(rig, 2, 0)->style.flags, 0);
    assert_int_equal(cell_at(rig, 2, 0)->style.underline, UNDERLINE_DOUBLE);
}

TEST(erasing_and_scrolling_use_the_background_colour)
{
    RIG(6, 2);
    feed(rig, "\nab" CSI "C" CSI "41;4m" CSI "K" CSI "42m\n");
    assert_int_equal(cell_at(rig, 2, 0)->style.bg, COLOUR_DEFAULT);
    assert_int_equal(cell_at(rig, 3, 0)->style.bg, COLOUR_INDEXED | 1);
    assert_int_equal(cell_at(rig, 5, 0)->style.underline, UNDERLINE_NONE);
    assert_int_equal(cell_at(rig, 0, 1)->style.bg, COLOUR_INDEXED | 2);
}

TEST(each_cluster_takes_one_cell_wherever_the_stream_is_split)
{
    static const struct {
        const char *text;
        int width;
    } clusters[] = {
        {"世", 2},
        {"e\u0301", 1},
        {"❤", 1},
        {"❤\ufe0f", 2},
        {"1\ufe0f\u20e3", 2},
        {FAMILY, 2},
        {"🇯🇵", 2},
        {"👍🏽", 2},
        {"🥲", 2},
        {"a\ufe0f", 1},
        {"\u1112\u1161\u11ab", 2},
    };
    for (size_t i = 0; i < COUNT(clusters); i++) {
        const char *text = clusters[i].text;
        for (size_t split = 0; split < strlen(text); split++) {
            RIG(8, 1);
            term_feed(rig->term, text, split);
            look(rig);
            feed(rig, text + split);
            feed(rig, "x");
            assert_string_equal(cell_at(rig, 0, 0)->text, text);
            assert_int_equal(cell_at(rig, 0, 0)->width, clusters[i].width);
            assert_string_equal(cell_at(rig, clusters[i].width, 0)->text, "x");
        }
    }
}

TEST(flags_pair_up_from_the_left)
{
    RIG(8, 1);
    feed(rig, "🇯🇵🇫🇷🇩🇪");
    assert_string_equal(cell_at(rig, 2, 0)->text, "🇫🇷");
    assert_string_equal(cell_at(rig, 4, 0)->text, "🇩🇪");
}

TEST(a_cluster_that_widens_in_the_last_column_wraps)
{
    RIG(4, 2);
    feed(rig, "abc❤\ufe0fd");
    assert_window("abc|"
                  "❤\ufe0fd|");
}

TEST(overwriting_half_a_wide_character_blanks_the_other_half)
{
    RIG(8, 3);
    feed(rig, "世界世界" CSI "2Gab" CSI "2H世界世" CSI "2G" CSI "P" CSI "3H世界世界\r" CSI "@");
    assert_window(" ab 世界|"
                  " 界世|"
                  " 世界世|");
}

TEST(line_drawing_and_repeat_draw_a_box)
{
    RIG(6, 3);
    feed(rig, "\033(0lq" CSI "3bk\033(B\r\n\033)0\016x\017text\016x\r\nmqqqqj\017");
    assert_window("┌────┐|"
                  "│text│|"
                  "└────┘|");
}

TEST(characters_are_inserted_deleted_and_erased_also_outside_the_margins)
{
    RIG(6, 4);
    feed(rig, "abcdef\r\nabcdef\r\nabcdef\r\nabcdef" CSI "3;4r");
    feed(rig, CSI "1;2H" CSI "2@" CSI "2;2H" CSI "2P" CSI "3;2H" CSI "2X" CSI "4;2H" CSI "4hXY");
    assert_window("a  bcd|"
                  "adef|"
                  "a  def|"
                  "aXYbcd|");
}

TEST(rows_are_inserted_and_deleted_within_the_margins)
{
    RIG(3, 5);
    feed(rig, "1\r\n2\r\n3\r\n4\r\n5" CSI "2;4r" CSI "2;2H" CSI "Lx");
    assert_window("1|x|2|3|5|");
    feed(rig, CSI "2M");
    assert_window("1|3|||5|");
    feed(rig, "\033My");
    assert_window("1|y|3||5|");
}

TEST(the_cursor_stops_at_the_margins)
{
    RIG(5, 6);
    feed(rig, CSI "2;4r" CSI "3;3H" CSI "9A");
    assert_cursor(2, 1);
    feed(rig, CSI "9B");
    assert_cursor(2, 3);
    feed(rig, CSI "5H" CSI "9B");
    assert_cursor(0, 5);
    feed(rig, CSI "?6h" CSI "9;2H");
    assert_cursor(1, 3);
    assert_answer(CSI "6n", CSI "3;2R");
}

TEST(side_margins_scroll_one_half_of_a_split)
{
    RIG(5, 3);
    feed(rig, "aa:11\r\nbb:22\r\ncc:33" CSI "?69h" CSI "4;5s" CSI "1;4H" CSI "M" CSI "?69l");
    assert_history_and_screen("aa:22|"
                              "bb:33|"
                              "cc:|");
}

TEST(tab_stops_are_set_and_cleared)
{
    RIG(12, 2);
    feed(rig, "a\tb\r\n" CSI "3gabc\033H\r\tX\tY");
    assert_window("a       b|"
                  "abcX       Y|");
}

TEST(a_saved_cursor_keeps_its_pen_and_character_set)
{
    RIG(5, 2);
    feed(rig, "a" CSI "1m\033(0\0337" CSI "m\033(B" CSI "2Hq\0338q");
    assert_window("a─|q|");
    assert_int_equal(cell_at(rig, 1, 0)->style.flags, STYLE_BOLD);
}

TEST(the_alternate_screen_leaves_the_primary_and_history_alone)
{
    RIG(5, 2);
    feed(rig, "$ vi" CSI "?1049h" CSI "H1\r\n2\r\n3\0337");
    assert_true(look(rig)->alternate);
    assert_window("2|3|");
    feed(rig, CSI "?1049l!" CSI "?47h\rx" CSI "?47l");
    assert_history_and_screen("$ vi!||");
}

TEST(a_region_that_starts_at_the_top_scrolls_into_history)
{
    RIG(8, 3);
    feed(rig, CSI "3Hprompt" CSI "1;2r1\r\n2\r\n3\r\n4" CSI "S");
    assert_history_and_screen("1|2|3|4||prompt|");
}

TEST(other_regions_and_deleted_rows_do_not_reach_history)
{
    RIG(8, 3);
    feed(rig, "gone\r\ntitle" CSI "H" CSI "M" CSI "2;3r" CSI "2H1\r\n2\r\n3");
    assert_history_and_screen("title|2|3|");
}

TEST(a_clear_keeps_the_text_in_history_until_that_is_cleared)
{
    RIG(8, 3);
    feed(rig, "1\r\n2" CSI "H" CSI "2Jnew");
    assert_history_and_screen("1|2|new|||");
    feed(rig, CSI "3J");
    assert_history_and_screen("new|||");
}

TEST(resets_keep_or_clear_the_text)
{
    RIG(4, 3);
    feed(rig, CSI "2;3r" CSI "?6;1h" CSI "?25l" CSI "1ma" CSI "!pb" CSI "Hc");
    assert_window("c|ab||");
    assert_int_equal(cell_at(rig, 1, 1)->style.flags, 0);
    assert_true(look(rig)->cursor_visible);
    feed(rig, CSI "?1049h\033cd");
    assert_false(look(rig)->alternate);
    assert_window("d|||");
}

TEST(recovery_undoes_what_a_dead_program_left)
{
    RIG(8, 2);
    feed(rig, "$ " CSI "?1049;1003;2004;2026h" CSI ">1u" CSI "2;5H\033(0" OSC "0;cut");
    term_recover(rig->term);
    feed(rig, "next");
    assert_window("$|next|");
    assert_false(term_holding(rig->term));
    assert_memory_equal(term_input_modes(rig->term), &(struct input_modes){0},
                        sizeof(struct input_modes));
}

TEST(the_screen_can_be_reversed_and_filled)
{
    RIG(3, 2);
    feed(rig, "\033#8" CSI "2;2H" CSI "1J" CSI "?5h");
    assert_string_equal(window_text(rig, STYLE_REVERSE), "[   ]|[  E]|");
    feed(rig, CSI "?5l");
    assert_string_equal(window_text(rig, STYLE_REVERSE), "|  E|");
}

TEST(a_backspace_or_tab_in_the_last_column_acts_as_on_a_vt100)
{
    RIG(4, 3);
    feed(rig, "abcd\bX\r\nabcd\te");
    assert_window("abXd|"
                  "abcd|"
                  "e|");
}

TEST(clearing_history_before_the_screen_leaves_no_line_twice)
{
    RIG(8, 3);
    feed(rig, "1\r\n2\r\n3\r\n4" CSI "3J" CSI "H" CSI "2J1\r\n2\r\n3\r\n4");
    assert_history_and_screen("1|2|3|4|");
    feed(rig, CSI "2J");
    assert_history_and_screen("1|2|3|4||||");
}

TEST(surplus_and_empty_parameters_do_not_void_a_sequence)
{
    RIG(6, 3);
    feed(rig, "x\r\nabcdef" CSI "1;9S" CSI "H" CSI "2;X" CSI "38;;1m" OSC ";title\a" CSI ";4");
    feed_times(rig, ";7", 100);
    feed(rig, "H-");
    assert_window("  c-ef|||");
    assert_int_equal(cell_at(rig, 3, 0)->style.flags, STYLE_BOLD);
    assert_string_equal(term_title(rig->term), "title");
}

TEST(reverse_wrap_goes_back_into_a_wrapped_row_or_with_1045_into_any)
{
    RIG(4, 4);
    feed(rig, "a\r\nbcdef\b\b");
    assert_cursor(0, 2);
    feed(rig, CSI "?45h\b");
    assert_cursor(3, 1);
    feed(rig, CSI "99D");
    assert_cursor(0, 1);
    feed(rig, CSI "?1045h" CSI "6D");
    assert_cursor(2, 3);
    feed(rig, "gh\b");
    assert_cursor(3, 3);
    feed(rig, CSI "!p" CSI "9D");
    assert_cursor(0, 3);
}

TEST(protected_cells_outlast_selective_erasing_and_after_spa_any)
{
    RIG(8, 1);
    feed(rig, "a" CSI "1\"q" CSI "m世" CSI "\"qb" CSI "?2K");
    assert_window(" 世|");
    feed(rig, CSI "2K\ra\033Vb\033Wc\r" CSI "3X" CSI "J");
    assert_window(" b|");
    feed(rig, CSI "!p" CSI "?J");
    assert_window("|");
}

TEST(nothing_scrolls_from_beside_the_margins)
{
    RIG(4, 2);
    feed(rig, "abcd\r\nefgh" CSI "?69h" CSI "2;3s" CSI "2;4H\n" CSI "H\033M");
    assert_window("abcd|efgh|");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_wraps_only_when_more_follows),
        cmocka_unit_test(without_autowrap_the_last_column_is_overwritten),
        cmocka_unit_test(erasing_after_a_full_row_keeps_its_last_character),
        cmocka_unit_test(styles_survive_history_reflow_and_a_new_viewer),
        cmocka_unit_test(colours_and_underlines_come_in_colon_forms),
        cmocka_unit_test(erasing_and_scrolling_use_the_background_colour),
        cmocka_unit_test(each_cluster_takes_one_cell_wherever_the_stream_is_split),
        cmocka_unit_test(flags_pair_up_from_the_left),
        cmocka_unit_test(a_cluster_that_widens_in_the_last_column_wraps),
        cmocka_unit_test(overwriting_half_a_wide_character_blanks_the_other_half),
        cmocka_unit_test(line_drawing_and_repeat_draw_a_box),
        cmocka_unit_test(characters_are_inserted_deleted_and_erased_also_outside_the_margins),
        cmocka_unit_test(rows_are_inserted_and_deleted_within_the_margins),
        cmocka_unit_test(the_cursor_stops_at_the_margins),
        cmocka_unit_test(side_margins_scroll_one_half_of_a_split),
        cmocka_unit_test(tab_stops_are_set_and_cleared),
        cmocka_unit_test(a_saved_cursor_keeps_its_pen_and_character_set),
        cmocka_unit_test(the_alternate_screen_leaves_the_primary_and_history_alone),
        cmocka_unit_test(a_region_that_starts_at_the_top_scrolls_into_history),
        cmocka_unit_test(other_regions_and_deleted_rows_do_not_reach_history),
        cmocka_unit_test(a_clear_keeps_the_text_in_history_until_that_is_cleared),
        cmocka_unit_test(resets_keep_or_clear_the_text),
        cmocka_unit_test(recovery_undoes_what_a_dead_program_left),
        cmocka_unit_test(the_screen_can_be_reversed_and_filled),
        cmocka_unit_test(a_backspace_or_tab_in_the_last_column_acts_as_on_a_vt100),
        cmocka_unit_test(clearing_history_before_the_screen_leaves_no_line_twice),
        cmocka_unit_test(surplus_and_empty_parameters_do_not_void_a_sequence),
        cmocka_unit_test(reverse_wrap_goes_back_into_a_wrapped_row_or_with_1045_into_any),
        cmocka_unit_test(protected_cells_outlast_selective_erasing_and_after_spa_any),
        cmocka_unit_test(nothing_scrolls_from_beside_the_margins),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
