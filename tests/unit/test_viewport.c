/* Scrolling, copy mode, the mouse and what updates cost. Brackets show a selection or a match. */
#include "tests/unit/term_rig.h"

#define RUN(command, col, row) viewport_run(rig->viewport, VIEWPORT_##command, col, row, NULL)
#define SEARCH(text, direction) viewport_run(rig->viewport, VIEWPORT_SEARCH, 0, direction, text)
#define assert_selection(text) assert_string_equal(selection(rig), text)

static const char *selection(struct rig *rig)
{
    buf_truncate(&rig->scratch, 0);
    viewport_selection(rig->viewport, &rig->scratch);
    return buf_text(&rig->scratch);
}

TEST(new_output_does_not_move_a_scrolled_window)
{
    RIG(8, 3);
    feed_numbers(rig, 1, 6);
    RUN(SCROLL, 0, -2);
    assert_window("3|4|5|");
    feed_numbers(rig, 7, 12);
    assert_window("3|4|5|");
    assert_int_equal(look(rig)->scrolled, 8);
    assert_false(look(rig)->cursor_visible);
    RUN(SCROLL, 0, 4);
    assert_window("7|8|9|");
    RUN(SCROLL, 0, 99);
    feed_numbers(rig, 13, 13);
    assert_window("12|13||");
}

TEST(copy_mode_keeps_its_text_through_floods_and_clears)
{
    RIG_WITH_HISTORY(8, 2, 3);
    feed(rig, "one\r\ntwo\r\nthree");
    RUN(TOP, 0, 0);
    RUN(SELECT_LINES, 0, 0);
    feed_numbers(rig, 1, 50);
    feed(rig, CSI "2J" CSI "3J" CSI "Hnew");
    RUN(MOVE, 0, 9);
    assert_selection("one\ntwo\nthree");
    RUN(LEAVE, 0, 0);
    assert_window("new||");
}

TEST(a_selection_follows_its_text_through_a_resize)
{
    RIG(12, 3);
    feed(rig, "one two three\r\n");
    SEARCH("two", -1);
    RUN(SELECT, 0, 0);
    RUN(WORD_END, 0, 0);
    RUN(WORD_END, 0, 0);
    term_resize(rig->term, 5, 4);
    assert_window("one [t]|[wo th]|[ree]||");
    assert_selection("two three");
}

TEST(paging_takes_the_cursor_along)
{
    RIG(8, 4);
    feed_numbers(rig, 1, 20);
    RUN(COPY_MODE, 0, 0);
    RUN(SCREEN_LINE, 0, 0);
    RUN(PAGE, 0, -2);
    assert_window("14|15|16|17|");
    assert_cursor(0, 1);
    RUN(BOTTOM, 0, 0);
    assert_window("18|19|20||");
    assert_cursor(0, 2);
}

TEST(the_cursor_moves_by_words_across_wraps)
{
    RIG(10, 3);
    feed(rig, "  foo.bar_baz x\r\n世界 end");
    RUN(TOP, 0, 0);
    RUN(LINE_FIRST_WORD, 0, 0);
    assert_cursor(2, 0);
    RUN(WORD_NEXT, 0, 0);
    assert_cursor(5, 0);
    RUN(WORD_END, 0, 0);
    assert_cursor(2, 1);
    RUN(WORD_PREVIOUS, 0, 0);
    assert_cursor(6, 0);
    RUN(LINE_END, 0, 0);
    assert_cursor(4, 1);
    RUN(WORD_NEXT, 0, 0);
    RUN(MOVE, 1, 0);
    assert_cursor(2, 2);
    RUN(MOVE, 0, -1);
    RUN(LINE_START, 0, 0);
    assert_cursor(0, 0);
}

TEST(the_cursor_moves_by_paragraphs)
{
    RIG(4, 7);
    feed(rig, "a\r\nb\r\n\r\n\r\nc\r\n\r\nd");
    RUN(TOP, 0, 0);
    RUN(PARAGRAPH, 0, 1);
    assert_cursor(0, 2);
    RUN(PARAGRAPH, 0, 1);
    assert_cursor(0, 5);
    RUN(PARAGRAPH, 0, -1);
    assert_cursor(0, 3);
}

TEST(a_block_takes_whole_cells_from_each_row)
{
    RIG(6, 3);
    feed(rig, "abcde\r\n世界x\r\nklmno");
    RUN(TOP, 0, 0);
    RUN(MOVE, 1, 0);
    RUN(SELECT_BLOCK, 0, 0);
    RUN(MOVE, 1, 2);
    assert_window("a[bc]de|"
                  "[世界]x|"
                  "k[lm]no|");
    assert_selection("bc\n世界\nlm");
    RUN(SELECT_OTHER_END, 0, 0);
    assert_cursor(1, 0);
    RUN(SELECT_BLOCK, 0, 0);
    assert_false(look(rig)->selecting);
}

TEST(a_search_crosses_wraps_goes_round_and_minds_case_only_if_asked)
{
    RIG(8, 3);
    feed(rig, "an ÉCHO\r\nsome écho");
    SEARCH("écho", -1);
    assert_window("an [ÉCHO]|"
                  "some [éch]|"
                  "[o]|");
    assert_cursor(5, 1);
    RUN(SEARCH_AGAIN, 0, 1);
    assert_cursor(3, 0);
    RUN(SEARCH_AGAIN, 0, 1);
    assert_cursor(5, 1);
    SEARCH("Écho", 1);
    assert_true(look(rig)->search_failed);
    assert_cursor(5, 1);
}

TEST(a_search_scrolls_to_a_match_in_history)
{
    RIG(8, 3);
    feed_numbers(rig, 1, 5000);
    SEARCH("1234", -1);
    assert_window("1233|[1234]|1235|");
}

TEST(a_double_click_takes_a_wrapped_url_whole)
{
    RIG(12, 3);
    feed(rig, "at https://a.example/b?c=d.");
    RUN(POINT_WORD, 3, 1);
    assert_selection("https://a.example/b?c=d");
    RUN(POINT_LINE, 3, 1);
    assert_selection("at https://a.example/b?c=d.");
}

TEST(a_drag_selects_and_scrolls_at_the_edge)
{
    RIG(8, 2);
    feed(rig, "one  \r\ntwo\r\nthree");
    RUN(POINT, 2, 1);
    assert_false(look(rig)->selecting);
    RUN(DRAG, 1, 0);
    assert_window("t[wo     ]|[thr]ee|");
    RUN(DRAG, 1, -1);
    assert_window("o[ne     ]|[two     ]|");
    assert_selection("ne\ntwo\nthr");
}

TEST(a_mouse_selection_does_not_stop_the_output)
{
    RIG(8, 3);
    feed(rig, "a\r\nword\r\n");
    RUN(POINT_WORD, 0, 1);
    feed(rig, "more\r\n");
    assert_window("[word]|more||");
}

TEST(an_update_holds_only_what_changed)
{
    RIG(200, 50);
    feed_times(rig, "a line of text\r\n", 60);
    look(rig);
    AUTO_BUF struct buf update = {0};
    feed(rig, "\0337" CSI "Ha line of text\0338");
    assert_false(viewport_update(rig->viewport, &update));
    feed(rig, "x");
    assert_true(viewport_update(rig->viewport, &update));
    assert_in_range(update.length, 1, 16);
}

TEST(viewers_are_independent)
{
    RIG(8, 2);
    struct viewport *other = viewport_new(rig->term);
    AUTO_BUF struct buf update = {0};
    look(rig);
    feed_numbers(rig, 1, 3);
    viewport_update(other, &update);
    viewport_run(other, VIEWPORT_TOP, 0, 0, NULL);
    assert_window("3||");
    viewport_free(other);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(new_output_does_not_move_a_scrolled_window),
        cmocka_unit_test(copy_mode_keeps_its_text_through_floods_and_clears),
        cmocka_unit_test(a_selection_follows_its_text_through_a_resize),
        cmocka_unit_test(paging_takes_the_cursor_along),
        cmocka_unit_test(the_cursor_moves_by_words_across_wraps),
        cmocka_unit_test(the_cursor_moves_by_paragraphs),
        cmocka_unit_test(a_block_takes_whole_cells_from_each_row),
        cmocka_unit_test(a_search_crosses_wraps_goes_round_and_minds_case_only_if_asked),
        cmocka_unit_test(a_search_scrolls_to_a_match_in_history),
        cmocka_unit_test(a_double_click_takes_a_wrapped_url_whole),
        cmocka_unit_test(a_drag_selects_and_scrolls_at_the_edge),
        cmocka_unit_test(a_mouse_selection_does_not_stop_the_output),
        cmocka_unit_test(an_update_holds_only_what_changed),
        cmocka_unit_test(viewers_are_independent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
