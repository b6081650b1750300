/* What `shell` undoes when it ends. */
#include "tests/unit/unit.h"

#include "term/leftover.h"

#define CSI "\033["

static void expect(const char *output, const char *undoing)
{
    struct leftover leftover = {0};
    AUTO_BUF struct buf undo = {0};
    for (; *output; output++)
        leftover_feed(&leftover, output, 1);
    leftover_undo(&leftover, &undo);
    assert_string_equal(buf_text(&undo), undoing);
}

TEST(output_that_cleans_up_after_itself_needs_nothing)
{
    expect("text é\r\n" CSI "?1049h" CSI ">1u" CSI "?1;2004h\033=" CSI "1;31m" CSI
           "?25l\033]11;?\a" CSI "?u" CSI "?1003$p" CSI "?25h" CSI "00m\033>" CSI "?2004;1l" CSI
           "<u" CSI "?1049l",
           "");
    expect(CSI "?1003h" CSI "4h\033c", "");
}

TEST(modes_and_settings_are_put_back)
{
    expect(CSI "?1004;1003h" CSI "?7l", CSI "?7h" CSI "?1003l" CSI "?1004l");
    expect(CSI ">4;2m" CSI "4h" CSI "5 q\033(0\016\033=",
           CSI "4l\033>" CSI ">4m" CSI "0 q\033(B\017");
    expect("\033]10;?;red\a\033]8;;http://a\033\\" CSI "2;9r",
           "\033]8;;\033\\\0337" CSI "r\0338\033]111\033\\");
}

TEST(each_screens_keyboard_flags_are_popped_on_that_screen)
{
    expect(CSI "=1u" CSI ">1u" CSI "?1049h" CSI ">1u" CSI ">3u",
           CSI "<u" CSI "<u" CSI "?1049l" CSI "<u" CSI "=0u");
    expect(CSI "<5u" CSI ">1u", CSI "<u");
}

TEST(a_sequence_that_is_cut_off_is_cancelled)
{
    expect(CSI "?10", "\030");
    expect("\033]52;c;AAAA", "\030\033\\");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(output_that_cleans_up_after_itself_needs_nothing),
        cmocka_unit_test(modes_and_settings_are_put_back),
        cmocka_unit_test(each_screens_keyboard_flags_are_popped_on_that_screen),
        cmocka_unit_test(a_sequence_that_is_cut_off_is_cancelled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
