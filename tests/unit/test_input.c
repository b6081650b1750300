/* Decoding the user's terminal. Each case is fed whole, and in pieces of every size. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "term/input.h"

#define EXPECT(bytes, events) expect(bytes, sizeof(bytes) - 1, events)

static void describe(void *user, const struct input_event *event)
{
    static const char *const actions[] = {"press", "release", "move"};
    struct buf *out = user;
    const struct mouse *mouse = &event->mouse;
    if (out->length)
        buf_add_char(out, ' ');
    if (event->kind == INPUT_KEY) {
        key_format(event->key, out);
    } else if (event->kind == INPUT_PASTE) {
        buf_add_text(out, "paste:");
        text_add_safe(out, event->paste, event->paste_length, TEXT_ONE_LINE);
    } else if (event->kind == INPUT_MOUSE) {
        buf_printf(out, "%s:%d+%u@%d,%d", actions[mouse->action], mouse->button, mouse->mods,
                   mouse->col, mouse->row);
    } else if (event->kind == INPUT_FOCUS) {
        buf_add_text(out, event->focused ? "focus" : "blur");
    } else if (event->kind == INPUT_SCHEME) {
        buf_add_text(out, event->scheme == SCHEME_DARK ? "dark" : "light");
    } else if (event->kind == INPUT_CELL_SIZE) {
        buf_printf(out, "%dx%d", event->cell_size.width, event->cell_size.height);
    } else if (event->kind == INPUT_KITTY) {
        buf_add_text(out, "kitty");
    } else if (event->colour != PALETTE_FG && event->colour != PALETTE_BG) {
        buf_printf(out, "%d:%06x", event->colour, event->rgb);
    } else {
        buf_printf(out, "%s:%06x", event->colour == PALETTE_BG ? "bg" : "fg", event->rgb);
    }
}

static void expect(const char *bytes, size_t length, const char *events)
{
    for (size_t piece = 1; piece <= length; piece++) {
        AUTO_BUF struct buf seen = {0};
        struct input *input = input_new(describe, &seen);
        for (size_t at = 0; at < length; at += piece)
            input_feed(input, bytes + at, MIN(piece, length - at));
        input_flush(input);
        assert_int_equal(input_patience(input), -1);
        input_free(input);
        assert_string_equal(buf_text(&seen), events);
    }
}

TEST(text_and_controls_are_keys)
{
    EXPECT("aZ é日😀", "a Z Space é 日 😀");
    EXPECT("\0\x1d\n\b\r\t\x7f\x1f", "Ctrl+Space Ctrl+] Ctrl+j Ctrl+h Enter Tab Backspace Ctrl+_");
    EXPECT("\xe6\x97x\xff\xc3", "\\xe6 \\x97 x \\xff \\xc3");
}

TEST(escape_before_a_key_is_alt)
{
    EXPECT("\033x\033X\033é\033\r\033\x02", "Alt+x Alt+X Alt+é Alt+Enter Ctrl+Alt+b");
    EXPECT("\033\033[A\033\033OP", "Alt+Up Alt+F1");
    EXPECT("\033[", "Alt+[");
    EXPECT("\033Oh\033Pa\033]x\033_\033O", "Alt+O h Alt+P a Alt+] x Alt+_ Alt+O");
}

TEST(escape_before_anything_else_is_the_escape_key)
{
    EXPECT("\033", "Esc");
    EXPECT("\033\033", "Esc Esc");
    EXPECT("\033\033[I\033\033[97;5u\033\033[200~x\033[201~", "Esc focus Esc Ctrl+a Esc paste:x");
}

TEST(each_legacy_terminal_is_understood)
{
    EXPECT("\033[A\033OB\033[1;5C\033[H\033[5;2~\033[Z",
           "Up Down Ctrl+Right Home Shift+PgUp Shift+Tab");
    EXPECT("\033OP\033[1;2R\033O5S\033[24~", "F1 Shift+F3 Ctrl+F4 F12");
    EXPECT("\033[a\033Od\033[7~\033[3$\033[8^\033[2@\033[11~",
           "Shift+Up Ctrl+Left Home Shift+Delete Ctrl+End Ctrl+Shift+Insert F1");
    EXPECT("\033[[A\033[[E\033[1~\033[4~\033[G", "F1 F5 Home End Begin");
    EXPECT("\033OM\033Op\033Oy\033Ok\033OX", "Enter 0 9 + =");
}

TEST(kitty_keys_take_the_same_form)
{
    EXPECT("\033[27u\033[13;2u\033[32;5u\033[97;6u", "Esc Shift+Enter Ctrl+Space Ctrl+Shift+a");
    EXPECT("\033[97;4u\033[53;4u\033[55:47;4u\033[45;6u", "Alt+A Alt+% Alt+/ Ctrl+_");
    EXPECT("\033[99;197u\033[1;129A\033[1089::99;5u", "Ctrl+c Up Ctrl+c");
    EXPECT("\033[57414u\033[57400;129u\033[57419u\033[57376u\033[13~", "Enter 1 Up F13 F3");
    EXPECT("\033[0;;101:769u\033[97;5:2u", "e \xcc\x81 Ctrl+a");
}

TEST(releases_and_lone_modifiers_are_ignored)
{
    EXPECT("\033[97;5:3u\033[1;1:3A\033[57441;2u\033[57358u", "");
}

TEST(modify_other_keys_take_the_same_form)
{
    EXPECT("\033[27;2;13~\033[27;6;65~\033[27;5;65~\033[27;2;49~\033[27;6;95~\033[27;2;32~",
           "Shift+Enter Ctrl+Shift+a Ctrl+a 1 Ctrl+_ Space");
}

TEST(the_mouse_is_decoded_in_both_formats)
{
    EXPECT("\033[<0;1;1M\033[<32;300;2M\033[<18;3;4m\033[<65;1;1M\033[<35;1;1M\033[<128;1;1M",
           "press:0+0@0,0 move:0+0@299,1 release:2+4@2,3 press:5+0@0,0 move:3+0@0,0");
    EXPECT("\033[M !\xff\033[M#!!", "press:0+0@0,222 release:3+0@0,0");
}

TEST(colour_answers_are_events_and_other_answers_are_dropped)
{
    EXPECT("\033]10;rgb:ffff/8080/0000\a\033]11;rgb:1/22/333\033\\", "fg:ff8000 bg:112233");
    EXPECT("\033[?62;4c\033[?2026;2$y\033[4;2$y\033[12;40R\033[1;1R\033P>|xterm\033\\"
           "\033]52;c;eA==\a\033_Gi=1;OK\033\\\033]11;rgb:1/2\a\033[201~x",
           "x");
}

TEST(a_broken_sequence_swallows_no_later_key)
{
    EXPECT("\033[<0;1\x03\033]11;r\033[A\033[99999999999999999999u\033[<0;", "Ctrl+c Up");
}

TEST(a_paste_is_one_event_whatever_it_holds)
{
    EXPECT("\033[200~a\0\033[A\033[200~\033[201\033\033[201~b", "paste:a^@^[[A^[[200~^[[201^[ b");
    EXPECT("\033[200~\033[201~", "paste:");
    EXPECT("\033[200~never closed\033[2", "paste:never closed^[[2");
}

static void measure(void *user, const struct input_event *event)
{
    assert_int_equal(event->kind, INPUT_PASTE);
    *(size_t *)user += event->paste_length;
}

TEST(the_excess_of_a_huge_paste_is_dropped_not_typed)
{
    size_t length = 0;
    AUTO_FREE char *megabyte = mem_alloc(1 << 20);
    struct input *input = input_new(measure, &length);
    input_feed(input, "\033[200~", 6);
    for (int i = 0; i < 17; i++)
        input_feed(input, megabyte, 1 << 20);
    input_feed(input, "\033[201~", 6);
    input_free(input);
    assert_int_equal(length, 16 << 20);
}

TEST(only_a_lone_escape_is_hurried)
{
    struct input *input = input_new(measure, NULL);
    input_feed(input, "\033", 1);
    assert_in_range(input_patience(input), 1, 10);
    input_feed(input, "[20", 3);
    assert_in_range(input_patience(input), 100, 1000);
    input_feed(input, "0~\033", 3);
    assert_in_range(input_patience(input), 1000, 10000);
    input_free(input);
}

TEST(the_terminals_reports_on_itself_are_events)
{
    EXPECT("\033[?997;2n\033[?997;3n\033[6;20;9t\033[?5u", "light 9x20 kitty");
    EXPECT("\033]4;9;rgb:ff/00/11\a\033]12;#010203\a\033]4;256;red\a\033]4;\a",
           "9:ff0011 258:010203");
}

TEST(ctrl_with_a_letter_of_another_script_is_the_latin_key)
{
    EXPECT("\033[27;5;1089~\033[968;5u\033[1089::119;5u\033[27;3;1089~",
           "Ctrl+c Ctrl+c Ctrl+w Alt+с");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_and_controls_are_keys),
        cmocka_unit_test(escape_before_a_key_is_alt),
        cmocka_unit_test(escape_before_anything_else_is_the_escape_key),
        cmocka_unit_test(each_legacy_terminal_is_understood),
        cmocka_unit_test(kitty_keys_take_the_same_form),
        cmocka_unit_test(releases_and_lone_modifiers_are_ignored),
        cmocka_unit_test(modify_other_keys_take_the_same_form),
        cmocka_unit_test(the_mouse_is_decoded_in_both_formats),
        cmocka_unit_test(colour_answers_are_events_and_other_answers_are_dropped),
        cmocka_unit_test(a_broken_sequence_swallows_no_later_key),
        cmocka_unit_test(a_paste_is_one_event_whatever_it_holds),
        cmocka_unit_test(the_excess_of_a_huge_paste_is_dropped_not_typed),
        cmocka_unit_test(only_a_lone_escape_is_hurried),
        cmocka_unit_test(the_terminals_reports_on_itself_are_events),
        cmocka_unit_test(ctrl_with_a_letter_of_another_script_is_the_latin_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
