/* The painter's bytes are played into our own terminal, which must then show the cells. */
#include "unit.h"

#include "term/term.h"
#include "ui/core/painter.h"

enum { COLS = 12 };

static const struct abilities rich = {DEPTH_RGB, true, true, true, true};

/* Cells are separated by commas, and "+" is the right half of a wide one. */
static void paint(struct painter *painter, const char *row, struct buf *out)
{
    struct cell cells[COLS];
    memset(cells, 0, sizeof cells);
    for (int col = 0; col < COLS; col++) {
        size_t length = strcspn(row, ",");
        cells[col].width = *row != '+';
        if (cells[col].width)
            memcpy(cells[col].text, row, length);
        else if (col)
            cells[col - 1].width = 2;
        row += length + (row[length] != '\0');
    }
    buf_truncate(out, 0);
    painter_row(painter, 0, cells);
    painter_finish(painter, (struct screen_cursor){0}, out);
}

TEST(each_change_leaves_the_terminal_showing_the_row)
{
    const char *const rows[][2] = {
        {"a,b,c,d", "abcd\n"},    {"a,世,+,d", "a世d\n"}, {"世,+,世,+,|", "世世|\n"},
        {"x,界,+,,|", "x界 |\n"}, {"x", "x\n"},           {",,,,,,,,,,,z", "           z\n"}};
    struct painter *painter = painter_new(rich, COLS, 1);
    struct term *term = term_new(COLS, 1, 0, &(struct term_events){0}, NULL);
    AUTO_BUF struct buf out = {0};
    for (size_t i = 0; i < COUNT(rows); i++) {
        AUTO_BUF struct buf shown = {0};
        paint(painter, rows[i][0], &out);
        term_feed(term, out.data, out.length);
        term_capture(term, false, &shown);
        assert_string_equal(buf_text(&shown), rows[i][1]);
        paint(painter, rows[i][0], &out);
        assert_int_equal(out.length, 0);
    }
    term_free(term);
    painter_free(painter);
}

TEST(what_follows_an_emoji_is_placed_and_painted_anew)
{
    struct painter *painter = painter_new(rich, COLS, 1);
    AUTO_BUF struct buf out = {0};
    paint(painter, "a,b,|,n", &out);
    paint(painter, "❤️,+,|,n", &out);
    assert_string_equal(buf_text(&out), "\033[1;1H  \033[1G❤️\033[1;3H|n ");
    painter_free(painter);
}

TEST(without_utf8_a_cell_keeps_its_width_in_ascii)
{
    struct painter *painter = painter_new((struct abilities){DEPTH_NONE}, COLS, 1);
    AUTO_BUF struct buf out = {0};
    paint(painter, "世,+,─,│,é,1,2,3,4,5,6,7", &out);
    assert_non_null(strstr(buf_text(&out), "? -|?1234567"));
    painter_free(painter);
}

TEST(colours_keep_their_hue_on_lesser_terminals)
{
    const uint32_t soft_green = COLOUR_RGB | 0x8bcf7a;
    assert_int_equal(painter_reduce(soft_green, DEPTH_RGB), soft_green);
    assert_int_equal(painter_reduce(soft_green, DEPTH_256), COLOUR_INDEXED | 114);
    assert_int_equal(painter_reduce(soft_green, DEPTH_16), COLOUR_INDEXED | 2);
    assert_int_equal(painter_reduce(COLOUR_RGB | 0x1c1c1c, DEPTH_256), COLOUR_INDEXED | 234);
    assert_int_equal(painter_reduce(COLOUR_INDEXED | 196, DEPTH_16), COLOUR_INDEXED | 9);
    assert_int_equal(painter_reduce(COLOUR_INDEXED | 12, DEPTH_8), COLOUR_INDEXED | 4);
    assert_int_equal(painter_reduce(soft_green, DEPTH_NONE), COLOUR_DEFAULT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_change_leaves_the_terminal_showing_the_row),
        cmocka_unit_test(what_follows_an_emoji_is_placed_and_painted_anew),
        cmocka_unit_test(without_utf8_a_cell_keeps_its_width_in_ascii),
        cmocka_unit_test(colours_keep_their_hue_on_lesser_terminals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
