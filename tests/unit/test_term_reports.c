/* What a terminal tells the program and its owner: answers, modes, notices and links. */
#include "tests/unit/term_rig.h"

static void set_outer(struct rig *rig, uint32_t fg, uint32_t bg, enum scheme scheme)
{
    struct outer_colours outer = {.scheme = scheme};
    outer.palette.colours[PALETTE_FG] = COLOUR_RGB | fg;
    outer.palette.colours[PALETTE_BG] = COLOUR_RGB | bg;
    term_set_outer_colours(rig->term, &outer);
}

TEST(queries_get_one_answer_each_in_order)
{
    RIG(80, 24);
    set_outer(rig, 0xaabbcc, 0x010203, SCHEME_DARK);
    assert_answer("ab" OSC "10;?" ST CSI "6n" OSC "11;?\a" CSI "5n" CSI "c",
                  OSC "10;rgb:aaaa/bbbb/cccc" ST CSI "1;3R" OSC "11;rgb:0101/0202/0303\a" CSI
                      "0n" CSI "?62;22;52c");
    assert_answer(CSI ">c", CSI ">1;10;0c");
    assert_answer(CSI ">q", DCS ">|Coppice " PACKAGE_VERSION ST);
    assert_answer(CSI "18t" CSI "14t", CSI "8;24;80t" CSI "4;384;640t");
    assert_answer(OSC "4;196;?\a", OSC "4;196;rgb:ffff/0000/0000\a");
    assert_answer(OSC "12;?\a", OSC "12;rgb:aaaa/bbbb/cccc\a");
}

TEST(settings_and_capabilities_are_reported)
{
    RIG(80, 24);
    assert_answer(CSI "1;4:3;91;48;2;1;2;3m" DCS "$qm" ST, DCS "1$r0;1;4:3;91;48:2::1:2:3m" ST);
    assert_answer(CSI "2;9r" DCS "$qr" ST, DCS "1$r2;9r" ST);
    assert_answer(CSI "5 q" DCS "$q q" ST, DCS "1$r5 q" ST);
    assert_answer(DCS "+q436f;5463" ST, DCS "1+r436F=323536" ST DCS "1+r5463" ST);
    assert_answer(CSI "?7$p" CSI "4$p" CSI "?999$p", CSI "?7;1$y" CSI "4;2$y" CSI "?999;0$y");
}

TEST(no_answer_holds_text_that_the_program_chose)
{
    RIG(80, 24);
    assert_answer(OSC "2;title\a" CSI "21t" CSI "20t\005", "");
    assert_answer(DCS "$qtext" ST, DCS "0$r" ST);
    assert_answer(DCS "+q74657874" ST, DCS "0+r" ST);
    assert_answer(OSC "52;c;aGk=\a" OSC "52;c;?\a", "");
    assert_string_equal(rig->clipboard.data, "hi");
}

TEST(one_sequence_sets_several_input_modes)
{
    RIG(80, 24);
    const struct input_modes *modes = term_input_modes(rig->term);
    feed(rig, CSI "?1;1002;1004;1006;2004h" CSI "20h" CSI ">4;2m" CSI "?1015l");
    assert_true(modes->application_cursor && modes->focus_events && modes->bracketed_paste);
    assert_true(modes->newline);
    assert_int_equal(modes->modify_other_keys, 2);
    assert_int_equal(modes->mouse_format, MOUSE_FORMAT_SGR);
    assert_int_equal(look(rig)->mouse_tracking, TRACK_DRAG);
    feed(rig, CSI "?1;1000;1004;1006;2004l" CSI "20l" CSI ">4m");
    assert_memory_equal(modes, &(struct input_modes){0}, sizeof *modes);
}

TEST(each_screen_has_its_own_stack_of_keyboard_flags)
{
    RIG(80, 24);
    assert_answer(CSI ">1u" CSI ">31u" CSI "?u", CSI "?29u");
    assert_answer(CSI "?1049h" CSI "?u", CSI "?0u");
    assert_answer(CSI "=9u" CSI "=4;2u" CSI "=1;3u" CSI "?u", CSI "?12u");
    assert_answer(CSI "?1049l" CSI "<u" CSI "?u", CSI "?1u");
    assert_answer(CSI "<99u" CSI "?u", CSI "?0u");
}

TEST(a_synchronized_frame_is_announced_while_the_screen_is_whole)
{
    RIG(8, 1);
    assert_answer("a" CSI "?2026$p" CSI "?2026h\rb" CSI "?2026h" CSI "?2026$p",
                  CSI "?2026;2$y" CSI "?2026;1$y");
    assert_int_equal(rig->holds, 1);
    assert_string_equal(rig->picture.cells[0].text, "a");
    assert_true(term_holding(rig->term));
    feed(rig, CSI "?2026l");
    assert_false(term_holding(rig->term));
    feed(rig, CSI "?2026h");
    term_release(rig->term);
    assert_false(term_holding(rig->term));
}

TEST(a_large_copy_arrives_whole)
{
    RIG(8, 1);
    feed(rig, OSC "52;c;");
    feed_times(rig, "YWJj\n", 34000);
    feed(rig, ST "done");
    assert_int_equal(rig->clipboard.length, 102000);
    assert_string_equal(rig->clipboard.data + 101994, "abcabc");
    assert_window("done|");
}

TEST(bells_and_notices_are_reported_but_progress_is_not)
{
    RIG(8, 1);
    feed(rig, "\a" OSC "9;built\a" OSC "9;4;1;50\a" OSC "777;notify;Agent;needs\u202e you" ST OSC
              "9;3 tests failed\a");
    assert_int_equal(rig->bells, 1);
    assert_string_equal(rig->notices.data, "built\nAgent: needs<U+202E> you\n3 tests failed\n");
}

TEST(a_title_is_safe_bounded_and_can_be_put_back)
{
    RIG(8, 1);
    feed(rig, OSC "0;sh\xff\a" CSI "22;0;0t" OSC "2;");
    feed_times(rig, "世", 1000);
    feed(rig, "\a");
    assert_int_equal(strlen(term_title(rig->term)), 255);
    feed(rig, CSI "23;0;0t");
    assert_string_equal(look(rig)->title, "sh\\xff");
}

TEST(links_are_listed_newest_first_whole_and_once)
{
    RIG(16, 2);
    feed(rig, "see https://old.example/a_(b).\r\n"
              "(http://twice.example)\r\n" OSC "8;id=1;https://doc.example/x;y" ST
              "the long manual, wrapped" OSC "8;;" ST "\r\n" OSC "8;;file:///etc/passwd" ST
              "file" OSC "8;;https://a b" ST "space" OSC "8;;" ST " http://twice.example");
    AUTO_BUF struct buf links = {0};
    term_links(rig->term, &links);
    assert_string_equal(links.data, "http://twice.example\n"
                                    "https://doc.example/x;y\tthe long manual, wrapped\n"
                                    "https://old.example/a_(b)\n");
}

TEST(redrawn_links_do_not_push_out_older_ones)
{
    RIG(8, 2);
    feed(rig, OSC "8;;http://old\aold" OSC "8;;\a\n");
    feed_times(rig, "\r" OSC "8;;http://a\aa" OSC "8;;http://b\ab", 1000);
    term_links(rig->term, &rig->scratch);
    assert_string_equal(rig->scratch.data, "http://b\tb\nhttp://a\ta\nhttp://old\told\n");
}

TEST(a_change_of_scheme_is_told_once_to_a_program_that_asked)
{
    RIG(80, 24);
    set_outer(rig, 0, 0xffffff, SCHEME_LIGHT);
    assert_int_equal(rig->replies.length, 0);
    assert_answer(CSI "?2031h" CSI "?996n", CSI "?997;2n");
    set_outer(rig, 0, 0xffffff, SCHEME_LIGHT);
    set_outer(rig, 0xffffff, 0, SCHEME_DARK);
    set_outer(rig, 0, 0xfafafa, SCHEME_UNKNOWN); /* as from an older dashboard */
    assert_string_equal(buf_text(&rig->replies), CSI "?997;2n" CSI "?997;1n" CSI "?997;2n");
}

TEST(a_programs_colours_are_shown_reported_and_reset)
{
    RIG(8, 2);
    set_outer(rig, 0xaabbcc, 0x010203, SCHEME_DARK);
    feed(rig,
         OSC "10;#102030;rgb:f/8/0;Orange\a" OSC "4;1;#abc;2;nonsense;3;rgb:1111/2222/3333" ST);
    const uint32_t *colours = look(rig)->palette.colours;
    assert_int_equal(colours[PALETTE_FG], COLOUR_RGB | 0x102030);
    assert_int_equal(colours[PALETTE_CURSOR], COLOUR_RGB | 0xffa500);
    assert_int_equal(colours[1], COLOUR_RGB | 0xa0b0c0);
    assert_int_equal(colours[2], 0);
    assert_answer(OSC "11;?\a", OSC "11;rgb:ffff/8888/0000\a");
    assert_answer(OSC "111\a" OSC "11;?\a", OSC "11;rgb:0101/0202/0303\a");
    assert_answer(OSC "104;1\a" OSC "4;1;?;3;?\a",
                  OSC "4;1;rgb:cdcd/0000/0000\a" OSC "4;3;rgb:1111/2222/3333\a");
    term_recover(rig->term);
    assert_memory_equal(&look(rig)->palette, &(struct palette){0}, sizeof(struct palette));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(queries_get_one_answer_each_in_order),
        cmocka_unit_test(settings_and_capabilities_are_reported),
        cmocka_unit_test(no_answer_holds_text_that_the_program_chose),
        cmocka_unit_test(one_sequence_sets_several_input_modes),
        cmocka_unit_test(each_screen_has_its_own_stack_of_keyboard_flags),
        cmocka_unit_test(a_synchronized_frame_is_announced_while_the_screen_is_whole),
        cmocka_unit_test(a_large_copy_arrives_whole),
        cmocka_unit_test(bells_and_notices_are_reported_but_progress_is_not),
        cmocka_unit_test(a_title_is_safe_bounded_and_can_be_put_back),
        cmocka_unit_test(links_are_listed_newest_first_whole_and_once),
        cmocka_unit_test(redrawn_links_do_not_push_out_older_ones),
        cmocka_unit_test(a_change_of_scheme_is_told_once_to_a_program_that_asked),
        cmocka_unit_test(a_programs_colours_are_shown_reported_and_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
