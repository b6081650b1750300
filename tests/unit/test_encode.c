/* What a program in a pane receives. */
#include "tests/unit/unit.h"

#include "term/encode.h"

#define MODES(...) ((struct input_modes){__VA_ARGS__})

static void expect(struct input_modes modes, struct input_event event, const char *bytes)
{
    AUTO_BUF struct buf out = {0};
    encode_event(&modes, &event, &out);
    assert_string_equal(buf_text(&out), bytes);
}

static void expect_key(struct input_modes modes, const char *name, const char *bytes)
{
    struct input_event event = {.kind = INPUT_KEY};
    assert_true(key_parse(name, &event.key));
    expect(modes, event, bytes);
}

static void forward(void *user, const struct input_event *event)
{
    encode_event(&MODES(0), event, user);
}

static void expect_unchanged(const char *bytes, size_t length)
{
    AUTO_BUF struct buf out = {0};
    struct input *input = input_new(forward, &out);
    input_feed(input, bytes, length);
    input_flush(input);
    input_free(input);
    assert_int_equal(out.length, length);
    assert_memory_equal(out.data, bytes, length);
}

TEST(legacy_bytes_reach_a_legacy_program_unchanged)
{
    for (int pair = 0; pair <= 0xffff; pair++)
        expect_unchanged((const char[]){(char)(pair >> 8), (char)pair}, 2);
    const char *keys = "\033[A\033[1;5D\033[H\033[1;2F\033[E\033[2~\033[3;3~\033[6~\033OP\033[1;2R"
                       "\033[15~\033[24;8~\033[34~\033[Z\033\033[Z\033É😀\xed\xa0\x80";
    expect_unchanged(keys, strlen(keys));
}

TEST(a_program_that_asked_for_nothing_gets_plain_keys)
{
    expect_key(MODES(0), "Shift+Enter", "\r");
    expect_key(MODES(0), "Ctrl+Shift+a", "\x01");
    expect_key(MODES(0), "Ctrl+/", "\x1f");
    expect_key(MODES(0), "Ctrl+1", "1");
    expect_key(MODES(0), "Ctrl+Backspace", "\b");
    expect_key(MODES(0), "Super+c", "");
    expect_key(MODES(.newline = true), "Enter", "\r\n");
    expect_key(MODES(.application_cursor = true), "Up", "\033OA");
    expect_key(MODES(.application_cursor = true), "Ctrl+Up", "\033[1;5A");
}

TEST(each_protocol_gets_its_own_encoding)
{
    /* The key; modifyOtherKeys 1 and 2; kitty's flags 1, 1+4, and 1+4+8+16. */
    static const char *const cases[][6] = {
        {"a", "a", "a", "a", "a", "\033[97;;97u"},
        {"A", "A", "A", "A", "A", "\033[97:65;2;65u"},
        {"Enter", "\r", "\r", "\r", "\r", "\033[13u"},
        {"Esc", "\033", "\033", "\033[27u", "\033[27u", "\033[27u"},
        {"S-Enter", "\033[27;2;13~", "\033[27;2;13~", "\033[13;2u", "\033[13;2u", "\033[13;2u"},
        {"S-Tab", "\033[Z", "\033[Z", "\033[9;2u", "\033[9;2u", "\033[9;2u"},
        {"C-c", "\x03", "\033[27;5;99~", "\033[99;5u", "\033[99;5u", "\033[99;5u"},
        {"C-,", "\033[27;5;44~", "\033[27;5;44~", "\033[44;5u", "\033[44;5u", "\033[44;5u"},
        {"C-S-a", "\x01", "\033[27;6;65~", "\033[97;6u", "\033[97:65;6u", "\033[97:65;6u"},
        {"M-%", "\033%", "\033[27;4;37~", "\033[53;4u", "\033[53:37;4u", "\033[53:37;4u"},
        {"F1", "\033OP", "\033OP", "\033[P", "\033[P", "\033[P"},
        {"F3", "\033OR", "\033OR", "\033[13~", "\033[13~", "\033[13~"},
        {"F13", "\033[25~", "\033[25~", "\033[57376u", "\033[57376u", "\033[57376u"},
    };
    const struct input_modes modes[] = {{.modify_other_keys = 1},
                                        {.modify_other_keys = 2},
                                        {.kitty_flags = 1},
                                        {.kitty_flags = 5},
                                        {.kitty_flags = 29}};
    for (size_t i = 0; i < COUNT(cases); i++)
        for (size_t mode = 0; mode < COUNT(modes); mode++)
            expect_key(modes[mode], cases[i][0], cases[i][mode + 1]);
    expect_key(MODES(.kitty_flags = 8), "A", "\033[97;2u");
}

static struct input_event paste(const char *text)
{
    return (struct input_event){.kind = INPUT_PASTE, .paste = text, .paste_length = strlen(text)};
}

TEST(a_paste_is_bracketed_only_if_asked)
{
    expect(MODES(0), paste("a\nb"), "a\nb");
    expect(MODES(.bracketed_paste = true), paste("a\n\tÛ"), "\033[200~a\n\tÛ\033[201~");
}

TEST(a_paste_cannot_close_its_own_bracket)
{
    expect(MODES(.bracketed_paste = true), paste("\033[20\033[201~1~\x03\302\233201~\302\033\233"),
           "\033[200~[20[201~1~201~\302\033[201~");
}

static void expect_mouse(enum mouse_tracking tracking, enum mouse_format format, int action,
                         int button, int col, const char *bytes)
{
    expect(MODES(.mouse_tracking = tracking, .mouse_format = format),
           (struct input_event){.kind = INPUT_MOUSE, .mouse = {action, button, 0, col, 0}}, bytes);
}

TEST(mouse_and_focus_go_only_to_programs_that_asked)
{
    expect_mouse(TRACK_NONE, MOUSE_FORMAT_SGR, MOUSE_PRESS, MOUSE_LEFT, 0, "");
    expect_mouse(TRACK_PRESS, MOUSE_FORMAT_SGR, MOUSE_RELEASE, MOUSE_LEFT, 0, "");
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_SGR, MOUSE_MOVE, MOUSE_LEFT, 0, "");
    expect_mouse(TRACK_DRAG, MOUSE_FORMAT_SGR, MOUSE_MOVE, MOUSE_NO_BUTTON, 0, "");
    expect_mouse(TRACK_DRAG, MOUSE_FORMAT_SGR, MOUSE_MOVE, MOUSE_LEFT, -5, "\033[<32;1;1M");
    expect(MODES(0), (struct input_event){.kind = INPUT_FOCUS}, "");
    expect(MODES(.focus_events = true), (struct input_event){.kind = INPUT_FOCUS}, "\033[O");
}

TEST(the_mouse_is_encoded_in_each_format)
{
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_SGR, MOUSE_RELEASE, MOUSE_RIGHT, 299, "\033[<2;300;1m");
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_URXVT, MOUSE_PRESS, MOUSE_WHEEL_UP, 0, "\033[96;1;1M");
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_UTF8, MOUSE_PRESS, MOUSE_LEFT, 200, "\033[M é!");
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_X10, MOUSE_PRESS, MOUSE_LEFT, 299, "");
    expect_mouse(TRACK_CLICK, MOUSE_FORMAT_X10, MOUSE_RELEASE, MOUSE_LEFT, 299, "\033[M#\xff!");
}

struct relay {
    struct input_modes modes;
    struct buf out;
};

static void relay_event(void *user, const struct input_event *event)
{
    struct relay *relay = user;
    encode_event(&relay->modes, event, &relay->out);
}

static void expect_relayed(struct input_modes modes, const char *typed, const char *received)
{
    struct relay relay = {modes};
    struct input *input = input_new(relay_event, &relay);
    input_feed(input, typed, strlen(typed));
    input_free(input);
    assert_string_equal(buf_text(&relay.out), received);
    buf_free(&relay.out);
}

TEST(the_keypad_differs_only_for_a_program_that_asked_and_without_num_lock)
{
    const char *typed = "\033Ok\033O5M\033[57414u\033[57414;129u\033[57419u+";
    expect_relayed(MODES(0), typed, "+\r\r\r\033[A+");
    expect_relayed(MODES(.application_keypad = true), typed, "\033Ok\033O5M\033OM\r\033[A+");
    expect_relayed(MODES(.kitty_flags = 1), typed, "+\033[57414;5u\033[57414u\r\033[57419u+");
}

TEST(a_keys_place_on_the_keyboard_is_passed_on)
{
    const char *typed = "\033[1074::100;3u\033[1074:1042:100;4u";
    expect_relayed(MODES(.kitty_flags = 5), typed, typed);
    expect_relayed(MODES(0), typed, "\033в\033В");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(legacy_bytes_reach_a_legacy_program_unchanged),
        cmocka_unit_test(a_program_that_asked_for_nothing_gets_plain_keys),
        cmocka_unit_test(each_protocol_gets_its_own_encoding),
        cmocka_unit_test(a_paste_is_bracketed_only_if_asked),
        cmocka_unit_test(a_paste_cannot_close_its_own_bracket),
        cmocka_unit_test(mouse_and_focus_go_only_to_programs_that_asked),
        cmocka_unit_test(the_mouse_is_encoded_in_each_format),
        cmocka_unit_test(the_keypad_differs_only_for_a_program_that_asked_and_without_num_lock),
        cmocka_unit_test(a_keys_place_on_the_keyboard_is_passed_on),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
