/* The update format, byte by byte: these bytes must mean the same in every release. */
#include "tests/unit/term_rig.h"

#define APPLY(bytes) picture_apply(&rig->picture, bytes, sizeof(bytes) - 1)
/* A picture of 4 by 2 that the viewport has nothing more to say about. */
#define PICTURE() \
    RIG(4, 2);    \
    look(rig)

TEST(an_update_is_the_documented_bytes)
{
    RIG(4, 1);
    feed(rig, "a" CSI "1m世" OSC "2;t\a");
    AUTO_BUF struct buf update = {0};
    viewport_update(rig->viewport, &update);
    static const char expected[] = "\1\2\4\1"        /* size */
                                   "\2\21\0"         /* row 0: */
                                   "\21\1a"          /* ASCII */
                                   "\20\5\0\0\0\1\0" /* bold */
                                   "\22\4\2世"       /* a wide cell */
                                   "\3\4\3\0\1\0"    /* cursor */
                                   "\4\4\40\0\0\0"   /* status: pastes are plain */
                                   "\5\1t";          /* title */
    assert_int_equal(update.length, sizeof expected - 1);
    assert_memory_equal(update.data, expected, update.length);
}

TEST(unknown_records_and_fields_are_skipped)
{
    PICTURE();
    assert_true(APPLY("\177\3new"
                      "\2\10\1\176\1?\21\2ok"
                      "\3\5\2\1\1\0\77"));
    assert_window("|ok|");
    assert_cursor(2, 1);
}

TEST(what_lies_outside_the_picture_is_refused)
{
    PICTURE();
    assert_false(APPLY("\2\1\2"));                   /* row 2 */
    assert_false(APPLY("\3\4\4\0\1\0"));             /* column 4 */
    assert_false(APPLY("\2\10\0\21\5vwxyz"));        /* five cells */
    assert_false(APPLY("\2\12\1\23\1\3\22\4\2世"));  /* a wide cell in the last column */
    assert_false(APPLY("\1\3\351\7\1"));             /* 1001 columns */
    assert_false(APPLY("\1\2\0\0"));                 /* none */
    assert_false(APPLY("\2\77\0"));                  /* a body that is cut short */
    assert_false(APPLY("\377\377\377\377\377\1\0")); /* a number that does not end */
    assert_window("vwxy||");
}

TEST(only_printable_text_of_the_right_width_gets_in)
{
    PICTURE();
    assert_false(APPLY("\2\5\0\21\2a\033"));
    assert_true(APPLY("\2\26\1"
                      "\22\3\1\302\233" /* a C1 control */
                      "\22\4\1世"       /* too narrow */
                      "\22\3\1ab"       /* two clusters */
                      "\22\3\1\314\201" /* a lone accent */
                      "\5\3\033[H"));
    assert_window("a|����|");
    assert_string_equal(rig->picture.title, "^[[H");
}

TEST(a_few_bytes_cannot_ask_for_endless_work)
{
    PICTURE();
    assert_false(APPLY("\1\3\1\350\7\1\3\1\350\7"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_update_is_the_documented_bytes),
        cmocka_unit_test(unknown_records_and_fields_are_skipped),
        cmocka_unit_test(what_lies_outside_the_picture_is_refused),
        cmocka_unit_test(only_printable_text_of_the_right_width_gets_in),
        cmocka_unit_test(a_few_bytes_cannot_ask_for_endless_work),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
