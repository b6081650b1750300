/* Key names. */
#include "tests/unit/unit.h"

#include "term/key.h"
#include "term/script.h"

TEST(every_spelling_of_a_key_has_one_name)
{
    static const char *const cases[][2] = {
        {"x", "x"},
        {"Shift+x", "X"},
        {"C-b", "Ctrl+b"},
        {"Ctrl+B", "Ctrl+b"},
        {"ctrl-space", "Ctrl+Space"},
        {"M-Left", "Alt+Left"},
        {"S-C-a", "Ctrl+Shift+a"},
        {"Alt+Shift+5", "Alt+%"},
        {"Ctrl++", "Ctrl++"},
        {"C--", "Ctrl+-"},
        {"+", "+"},
        {"S-PPage", "Shift+PgUp"},
        {"BTab", "Shift+Tab"},
        {"f24", "F24"},
        {"F", "F"},
        {"Shift+é", "É"},
        {"Ctrl+ß", "Ctrl+ß"},
        {"Escape", "Esc"},
        {"Cmd+K", "Super+k"},
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct key key, again;
        AUTO_BUF struct buf name = {0};
        assert_true(key_parse(cases[i][0], &key));
        key_format(key, &name);
        assert_string_equal(buf_text(&name), cases[i][1]);
        assert_true(key_parse(buf_text(&name), &again) && key_equal(key, again));
    }
}

TEST(what_is_no_key_is_refused)
{
    struct key key;
    for (const char *const *name = LIST("", "Ctrl+", "ab", "F0", "F25", "Hyper+x", "\t", "\xff");
         *name; name++)
        assert_false(key_parse(*name, &key));
}

TEST(a_letter_of_another_script_stands_for_the_latin_one_on_its_key)
{
    static const char *const pairs[][2] = {{"в", "d"},         {"Т", "N"}, {"х", "["}, {"Ъ", "}"},
                                           {"Alt+р", "Alt+h"}, {"і", "s"}, {"δ", "d"}, {"Σ", "S"},
                                           {"ג", "d"},         {"ي", "d"}, {"ก", "d"}, {"ฏ", "D"},
                                           {"დ", "d"},         {"é", "é"}, {".", "."}};
    for (size_t i = 0; i < COUNT(pairs); i++) {
        struct key typed = {0}, meant = {0};
        assert_true(key_parse(pairs[i][0], &typed) && key_parse(pairs[i][1], &meant));
        assert_true(key_equal(script_latin_key(typed), meant));
    }
    assert_int_equal(script_latin_key((struct key){u'в', .base = 'w'}).code, 'w');
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_key_has_one_name),
        cmocka_unit_test(what_is_no_key_is_refused),
        cmocka_unit_test(a_letter_of_another_script_stands_for_the_latin_one_on_its_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
