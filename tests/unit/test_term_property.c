/* Seeded random streams against the fuzzers' checks. COPPICE_SEEDS asks for more of them. */
#include "tests/unit/term_rig.h"

#include "tests/fuzz/term_checks.h"

static unsigned below(uint64_t *seed, unsigned limit)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (*seed >> 33) % limit;
}

#define PICK(seed, choices) ((choices)[below(seed, COUNT(choices))])

static long seed_count(void)
{
    long count = 400;
    const char *asked = getenv("COPPICE_SEEDS");
    if (asked)
        text_parse_int(asked, 1, LONG_MAX, &count);
    return count;
}

static void add_piece(uint64_t *seed, struct buf *script)
{
    static const char *const texts[] = {
        "a",      "ab cd",  "0123456789AB", "世",   "世界x", "\u0301",    "❤",
        "\ufe0f", "\u200d", "👩",           "🇯",    "\r\n",  "\n",        "\r",
        "\b",     "\t",     "\016",         "\017", "\xe4",  "http://a/",
    };
    static const char *const escapes[] = {
        "7",      "8",    "D",
        "E",      "M",    "H",
        "(0",     "(B",   "#8",
        "N",      "c",    "[!p",
        "[2'}",   "['~",  "[>1u",
        "[41;1m", "[m",   "[38:2::1:2:3m",
        "]2;t",   "\\",   "]8;;http://b\a",
        "]8;;\a", "P$qm", "[4h",
        "[4l",
    };
    static const int modes[] = {3, 5, 6, 7, 47, 69, 69, 1047, 1048, 1049, 2026};
    static const char finals[] = "@ABCDEFGHIJKLMPSTXZ`abdefgmnrrssu";
    unsigned kind = below(seed, 20);
    if (kind < 9) {
        buf_add_text(script, PICK(seed, texts));
    } else if (kind < 11) {
        buf_printf(script, "\033%s", PICK(seed, escapes));
    } else if (kind < 12) {
        int mode = PICK(seed, modes);
        buf_printf(script, CSI "?%d%c", mode, below(seed, 2) ? 'h' : 'l');
    } else if (kind < 17) {
        buf_printf(script, CSI "%u", below(seed, 5));
        if (below(seed, 2))
            buf_printf(script, ";%u", below(seed, 14));
        buf_add_char(script, finals[below(seed, sizeof finals - 1)]);
    } else {
        if (kind > 17)
            buf_add_char(script, (char)SCRIPT_ESCAPE);
        for (int i = 0; i < 3; i++)
            buf_add_char(script, (char)below(seed, 256));
    }
}

TEST(any_split_gives_the_same_screen_and_the_picture_equals_it)
{
    for (long round = 0; round < seed_count(); round++) {
        uint64_t seed = round;
        AUTO_BUF struct buf script = {0};
        for (int i = 0; i < 300; i++)
            add_piece(&seed, &script);
        check_script((const uint8_t *)script.data, script.length);
    }
}

TEST(reflow_gives_what_printing_at_that_width_gives)
{
    static const char *const texts[] = {"a", "b c", "0123456789", "世界", "e\u0301", "🇯🇵", "\r\n"};
    for (long round = 0; round < seed_count(); round++) {
        uint64_t seed = round;
        RIG(12, 5);
        AUTO_BUF struct buf all = {0};
        int cols = 12;
        for (int i = 0; i < 60; i++) {
            const char *text = PICK(&seed, texts);
            buf_add_text(&all, text);
            feed(rig, text);
            if (i % 10 == 0) {
                cols = 1 + (int)below(&seed, 20);
                term_resize(rig->term, cols, 1 + (int)below(&seed, 8));
            }
        }
        __attribute__((cleanup(rig_free))) struct rig *direct = rig_new(cols, 1, 10000);
        feed(direct, all.data);
        feed(direct, "$");
        feed(rig, "$");
        term_resize(rig->term, cols, 1);
        assert_history_and_screen(all_text(direct));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_split_gives_the_same_screen_and_the_picture_equals_it),
        cmocka_unit_test(reflow_gives_what_printing_at_that_width_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
