/* Splits, as pictures: a pane's number marks its cells, and | the columns between panes. */
#include "tests/unit/unit.h"

#include "base/buf.h"
#include "ui/mux/layout.h"

static const struct layout_rect area = {3, 1, 11, 4};

static void expect_in(const struct layout *layout, struct layout_rect rect, const char *picture)
{
    AUTO_BUF struct buf seen = {0};
    for (int row = rect.row; row < rect.row + rect.rows; row++) {
        for (int col = rect.col; col < rect.col + rect.cols; col++) {
            int pane = layout_pane_at(layout, rect, col, row);
            buf_add_char(&seen, pane == LAYOUT_NO_PANE ? '|' : '0' + pane);
        }
        buf_add_char(&seen, '\n');
    }
    assert_string_equal(buf_text(&seen), picture);
}

/* For the usual area, whose rows come in two equal pairs. */
static void expect(const struct layout *layout, const char *top, const char *bottom)
{
    AUTO_FREE char *picture = mem_printf("%s\n%s\n%s\n%s\n", top, top, bottom, bottom);
    expect_in(layout, area, picture);
}

static struct layout *three_panes(void)
{
    struct layout *layout = layout_new(1);
    assert_true(layout_split(layout, area, 1, LAYOUT_RIGHT, 2));
    assert_true(layout_split(layout, area, 2, LAYOUT_DOWN, 3));
    expect(layout, "11111|22222", "11111|33333");
    return layout;
}

TEST(a_split_or_move_without_room_changes_nothing)
{
    struct layout *layout = three_panes();
    assert_false(layout_split(layout, area, 3, LAYOUT_DOWN, 4));
    assert_false(layout_split(layout, area, 1, LAYOUT_DOWN, 2));
    assert_false(layout_move(layout, area, 1, 3, LAYOUT_UP));
    assert_false(layout_move(layout, area, 1, 1, LAYOUT_UP));
    expect(layout, "11111|22222", "11111|33333");
    layout_free(layout);
}

TEST(a_removed_pane_leaves_its_room_to_a_neighbour)
{
    struct layout *layout = three_panes();
    layout_split(layout, area, 1, LAYOUT_LEFT, 4);
    expect(layout, "44|11|22222", "44|11|33333");
    layout_remove(layout, 1);
    layout_remove(layout, 2);
    expect(layout, "44444|33333", "44444|33333");
    assert_true(layout_remove(layout, 3) && layout_remove(layout, 4));
    assert_int_equal(layout_count(layout), 0);
    layout_free(layout);
}

TEST(panes_swap_rotate_and_move)
{
    struct layout *layout = three_panes();
    layout_rotate(layout, 1);
    expect(layout, "33333|11111", "33333|22222");
    layout_swap(layout, 3, 2);
    expect(layout, "22222|11111", "22222|33333");
    layout_move(layout, area, 3, 2, LAYOUT_UP);
    expect(layout, "33333|11111", "22222|11111");
    layout_free(layout);
}

TEST(neighbours_are_found_by_side_and_by_order)
{
    struct layout *layout = three_panes();
    assert_int_equal(layout_neighbour(layout, area, 1, LAYOUT_RIGHT, false), 2);
    assert_int_equal(layout_neighbour(layout, area, 3, LAYOUT_LEFT, false), 1);
    assert_int_equal(layout_neighbour(layout, area, 3, LAYOUT_UP, false), 2);
    assert_int_equal(layout_neighbour(layout, area, 3, LAYOUT_DOWN, false), LAYOUT_NO_PANE);
    assert_int_equal(layout_neighbour(layout, area, 3, LAYOUT_DOWN, true), 2);
    assert_int_equal(layout_next(layout, 3, 1), 1);
    assert_int_equal(layout_next(layout, 1, -1), 3);
    layout_free(layout);
}

TEST(resizing_moves_one_border_and_stops_at_the_least_size)
{
    struct layout *layout = three_panes();
    assert_true(layout_resize(layout, area, 3, LAYOUT_LEFT, 2));
    expect(layout, "111|2222222", "111|3333333");
    assert_true(layout_resize(layout, area, 1, LAYOUT_RIGHT, 99));
    expect(layout, "11111111|22", "11111111|33");
    assert_false(layout_resize(layout, area, 1, LAYOUT_RIGHT, 1));
    assert_false(layout_resize(layout, area, 1, LAYOUT_UP, 1));
    layout_free(layout);
}

TEST(columns_and_inner_title_rows_can_be_dragged)
{
    const struct layout_rect tall = {0, 0, 7, 6};
    struct layout *layout = three_panes();
    struct layout_border held;
    assert_false(layout_border_at(layout, tall, 5, 0, &held));
    assert_false(layout_border_at(layout, tall, 5, 4, &held));
    assert_false(layout_border_at(layout, tall, 7, 4, &held));
    assert_true(layout_border_at(layout, tall, 5, 3, &held));
    assert_true(layout_drag(layout, tall, held, 0, 4));
    assert_true(layout_border_at(layout, tall, 3, 1, &held));
    assert_true(layout_drag(layout, tall, held, 2, 0));
    expect_in(layout, tall, "11|2222\n11|2222\n11|2222\n11|2222\n11|3333\n11|3333\n");
    layout_free(layout);
}

TEST(presets_keep_the_order_of_panes)
{
    struct layout *layout = three_panes();
    layout_arrange(layout, LAYOUT_EVEN_HORIZONTAL, 1);
    expect(layout, "111|222|333", "111|222|333");
    layout_arrange(layout, LAYOUT_TILED, 1);
    expect(layout, "11111|22222", "33333333333");
    layout_arrange(layout, LAYOUT_MAIN_HORIZONTAL, 2);
    expect(layout, "22222222222", "11111|33333");
    layout_arrange(layout, LAYOUT_MAIN_VERTICAL, LAYOUT_NO_PANE);
    expect(layout, "222222|1111", "222222|3333");
    layout_arrange(layout, LAYOUT_EVEN_VERTICAL, 1);
    expect_in(layout, (struct layout_rect){0, 0, 2, 6}, "22\n22\n11\n11\n33\n33\n");
    layout_free(layout);
}

TEST(a_small_area_hides_the_last_panes_and_forgets_nothing)
{
    struct layout *layout = three_panes();
    struct layout_rect rect;
    expect_in(layout, (struct layout_rect){0, 0, 5, 3}, "11|22\n11|22\n11|22\n");
    expect_in(layout, (struct layout_rect){0, 0, 1, 1}, "1\n");
    assert_false(layout_place(layout, (struct layout_rect){0, 0, 0, -1}, 1, &rect));
    expect(layout, "11111|22222", "11111|33333");
    layout_free(layout);
}

TEST(damaged_json_is_refused)
{
    static const char *const cases[] = {
        "[]",
        "{\"pane\":-1}",
        "{\"pane\":\"1\"}",
        "{\"pane\":4294967296}",
        "{\"pane\":1,\"share\":0}",
        "{\"split\":\"below\",\"children\":[]}",
        "{\"split\":\"over\",\"children\":[{\"pane\":1},{\"pane\":2}]}",
        "{\"split\":\"below\",\"children\":[{\"pane\":1},{\"pane\":1}]}",
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        AUTO_ERROR struct error error = {0};
        json_t *json = json_loads(cases[i], 0, NULL);
        assert_null(layout_from_json(json, &error));
        assert_non_null(strstr(error.message, "damaged"));
        json_decref(json);
    }
}

/* Each cell, and the column beyond the area, belongs to one pane or to the border on its right. */
static void expect_tiling(const struct layout *layout, struct layout_rect rect)
{
    char covered[32][64] = {0};
    for (size_t i = 0; i < layout_count(layout); i++) {
        struct layout_rect pane;
        layout_place(layout, rect, layout_pane(layout, i), &pane);
        for (int row = pane.row; row < pane.row + pane.rows; row++)
            for (int col = pane.col; col <= pane.col + pane.cols; col++)
                covered[row][col]++;
    }
    for (int row = 0; row < 32; row++)
        for (int col = 0; col < 64; col++)
            if (covered[row][col] != (row < rect.rows && col <= rect.cols))
                fail_msg("%d panes at %d,%d", covered[row][col], col, row);
}

static void change_at_random(struct layout *layout, struct layout_rect rect, unsigned *seed)
{
    int pane = rand_r(seed) % 16, other = rand_r(seed) % 16, choice = rand_r(seed) % 32;
    enum layout_side side = rand_r(seed) % 4;
    if (choice == 0)
        layout_arrange(layout, other % LAYOUT_PRESET_COUNT, pane);
    else if (choice == 1)
        layout_add(layout, pane);
    else if (choice < 6 && layout_count(layout) > 1)
        layout_remove(layout, pane);
    else if (choice < 10)
        layout_move(layout, rect, pane, other, side);
    else if (choice < 14)
        layout_resize(layout, rect, pane, side, other);
    else if (choice < 18)
        layout_drag(layout, rect, (struct layout_border){pane, side}, other * 4, other);
    else
        layout_split(layout, rect, pane, side, other);
}

TEST(any_changes_leave_a_tiling_that_survives_json)
{
    struct layout *layout = layout_new(0);
    unsigned seed = 1;
    for (int round = 0; round < 3000; round++) {
        struct layout_rect rect = {0, 0, 1 + rand_r(&seed) % 60, 1 + rand_r(&seed) % 30}, a, b;
        change_at_random(layout, rect, &seed);
        expect_tiling(layout, rect);
        json_t *json = layout_to_json(layout);
        struct layout *copy = layout_from_json(json, NULL);
        assert_non_null(copy);
        layout_place(layout, rect, round % 16, &a);
        layout_place(copy, rect, round % 16, &b);
        assert_memory_equal(&a, &b, sizeof a);
        layout_free(copy);
        json_decref(json);
    }
    layout_free(layout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_split_or_move_without_room_changes_nothing),
        cmocka_unit_test(a_removed_pane_leaves_its_room_to_a_neighbour),
        cmocka_unit_test(panes_swap_rotate_and_move),
        cmocka_unit_test(neighbours_are_found_by_side_and_by_order),
        cmocka_unit_test(resizing_moves_one_border_and_stops_at_the_least_size),
        cmocka_unit_test(columns_and_inner_title_rows_can_be_dragged),
        cmocka_unit_test(presets_keep_the_order_of_panes),
        cmocka_unit_test(a_small_area_hides_the_last_panes_and_forgets_nothing),
        cmocka_unit_test(damaged_json_is_refused),
        cmocka_unit_test(any_changes_leave_a_tiling_that_survives_json),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
