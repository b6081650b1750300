/* A terminal's history in a file: what comes back, what it costs, and what damage does. */
#include "tests/unit/term_rig.h"

#include "base/file.h"
#include "term/history_file.h"

#include <sys/mman.h>
#include <unistd.h>

static void free_file(struct history_file **file)
{
    history_file_free(*file);
}

/* Declares `fd` and `file`, for `rig`. */
#define SAVED_RIG(cols, rows, history)           \
    RIG_WITH_HISTORY(cols, rows, history);       \
    AUTO_FD int fd = memfd_create("history", 0); \
    __attribute__((cleanup(free_file))) struct history_file *file = history_file_open(fd, rig->term)

#define RESTORED(name, fd, cols, rows, history)                                           \
    __attribute__((cleanup(rig_free))) struct rig *(name) = rig_new(cols, rows, history); \
    history_file_free(history_file_open(fd, (name)->term))

static struct buf content(int fd)
{
    struct buf bytes = {0};
    lseek(fd, 0, SEEK_SET);
    assert_true(file_read_fd(fd, HISTORY_FILE_LIMIT, &bytes));
    return bytes;
}

TEST(text_styles_wraps_and_the_cursor_come_back_but_not_the_alternate_screen)
{
    SAVED_RIG(6, 3, 100);
    feed(rig,
         "abcdefgh\r\n" CSI "1;4:3;38;2;1;2;3m世e\u0301" CSI "m\r\n$ " CSI "?1049h" CSI "Hvim");
    assert_true(history_file_save(file));
    RESTORED(same, fd, 6, 3, 100);
    feed(rig, CSI "?1049l");
    assert_memory_equal(look(same)->cells, look(rig)->cells, 18 * sizeof(struct cell));
    feed(same, "x");
    assert_string_equal(all_text(same), "abcdef|gh|世e\u0301|$ x|");
    RESTORED(wider, fd, 9, 3, 100);
    assert_string_equal(all_text(wider), "abcdefgh|世e\u0301|$|");
}

TEST(a_save_writes_only_what_is_new)
{
    SAVED_RIG(20, 4, 10000);
    assert_int_equal(history_file_save(file), 0);
    feed_numbers(rig, 1, 9000);
    assert_true(history_file_save(file) > 9000);
    feed(rig, CSI "?1049hanimation" CSI "6n");
    assert_int_equal(history_file_save(file), 0);
    feed(rig, CSI "?1049lone more\r\n");
    assert_in_range(history_file_save(file), 1, 200);
}

TEST(cleared_history_is_gone_from_the_file)
{
    SAVED_RIG(20, 4, 100);
    feed_times(rig, "secret\r\n", 20);
    history_file_save(file);
    feed(rig, CSI "H" CSI "2J" CSI "3J$");
    history_file_save(file);
    AUTO_BUF struct buf bytes = content(fd);
    assert_null(memmem(bytes.data, bytes.length, "secret", 6));
}

TEST(after_any_run_of_output_the_file_has_what_the_terminal_has)
{
    static const char *const pieces[] = {"word ",
                                         "\r\n",
                                         "a line that is long enough to wrap\r\n",
                                         "世界",
                                         CSI "H",
                                         CSI "2J",
                                         CSI "41m" CSI "K",
                                         CSI "m",
                                         CSI "2A",
                                         CSI "M"};
    SAVED_RIG(20, 5, 100000);
    unsigned seed = 1;
    for (int step = 0, cols = 20, rows = 5; step < 400; step++) {
        int dice = rand_r(&seed) % 40;
        if (dice == 0)
            feed(rig, CSI "3J");
        if (dice == 1)
            term_resize(rig->term, cols = 2 + rand_r(&seed) % 30, rows = 1 + rand_r(&seed) % 9);
        feed_times(rig, pieces[rand_r(&seed) % COUNT(pieces)], 1 + rand_r(&seed) % 20);
        history_file_save(file);
        RESTORED(next, fd, cols, rows, 100000);
        assert_string_equal(all_text(next), all_text(rig));
    }
}

TEST(a_flood_keeps_the_file_bounded_and_its_newest_lines)
{
    SAVED_RIG(1000, 4, 1000000);
    char line[1000] = {0};
    memset(line, 'x', sizeof line - 3);
    memcpy(line + sizeof line - 3, "\r\n", 3);
    for (int round = 0; round < 12; round++) {
        feed_times(rig, line, 1500);
        feed_numbers(rig, round, round);
        assert_true(history_file_save(file));
        assert_true(lseek(fd, 0, SEEK_END) < HISTORY_FILE_LIMIT * 2 / 3);
    }
    RESTORED(next, fd, 1000, 4, 2);
    assert_non_null(strstr(all_text(next), "x|11||"));
}

TEST(damage_loses_only_what_follows_it_and_shows_only_text)
{
    SAVED_RIG(8, 2, 100);
    feed(rig, "first\r\n" CSI "38;5;9m世e\u0301\r\n👍🏽\r\nlast");
    history_file_save(file);
    AUTO_BUF struct buf whole = content(fd);
    size_t safe_from = (char *)memmem(whole.data, whole.length, "first", 5) - whole.data + 5;
    for (size_t at = 0; at < whole.length; at++) {
        for (const char *byte = "\033\001\200\237\377"; *byte; byte++) {
            AUTO_FD int damaged = memfd_create("damaged", 0);
            assert_true(file_write_fd(damaged, whole.data, *byte == 1 ? at : whole.length));
            assert_int_equal(pwrite(damaged, byte, 1, at), 1);
            RESTORED(next, damaged, 8, 2, 100);
            look(next);
            assert_null(strpbrk(all_text(next), "\033\001\377"));
            assert_true(at < safe_from || strstr(all_text(next), "first"));
        }
    }
}

TEST(a_file_of_this_version_is_read_and_a_newer_one_is_recognized)
{
    /* clang-format off */
    static const char stored[] =
        "COPPHIST" "\1\0\0\0" "\24\0\0\0" "\77\0\0\0"
        "\0\0\0\0\10\0\0\1" "\4\0\0\0" "\2\0\0\0"
        "\0\0\0\0\23\0\0\2" "\0\0\0\0" "\0\0\0\0" "a" "\231" "\11\0\0\1" "\1\3\0\0" "b"
        "\0\0\0\0\14\0\0\3" "\1\0\0\0" "\2\0\0\0" "\0\0\0\0";
    /* clang-format on */
    AUTO_FD int fd = memfd_create("history", 0);
    assert_true(file_write_fd(fd, stored, sizeof stored - 1));
    RESTORED(rig, fd, 4, 2, 10);
    assert_window("ab||");
    assert_cursor(2, 0);
    struct style style = {COLOUR_INDEXED | 9, .flags = STYLE_BOLD, .underline = UNDERLINE_CURLY};
    assert_memory_equal(&cell_at(rig, 1, 0)->style, &style, sizeof style);
    assert_false(history_file_is_newer(fd));
    assert_int_equal(pwrite(fd, "\2", 1, 8), 1);
    assert_true(history_file_is_newer(fd));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_styles_wraps_and_the_cursor_come_back_but_not_the_alternate_screen),
        cmocka_unit_test(a_save_writes_only_what_is_new),
        cmocka_unit_test(cleared_history_is_gone_from_the_file),
        cmocka_unit_test(after_any_run_of_output_the_file_has_what_the_terminal_has),
        cmocka_unit_test(a_flood_keeps_the_file_bounded_and_its_newest_lines),
        cmocka_unit_test(damage_loses_only_what_follows_it_and_shows_only_text),
        cmocka_unit_test(a_file_of_this_version_is_read_and_a_newer_one_is_recognized),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
