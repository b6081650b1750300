/* Tabs by project, the tiling, and fitting them into the bar. */
#include "tests/unit/unit.h"

#include "base/text.h"
#include "ui/mux/strip.h"
#include "ui/mux/tabs.h"

#include <stdio.h>

TEST(the_tiling_is_stored_apart_and_leaves_the_tabs_as_they_are)
{
    struct tabs tabs = {0}, copy = {0};
    layout_add(tabs_add(&tabs, 1, "/api")->layout, 2);
    tabs_add(&tabs, 3, "/w\xff");
    json_auto_t *before = tabs_pack(&tabs);
    layout_add(tabs_tile(&tabs, 2)->layout, 3);
    json_auto_t *after = tabs_pack(&tabs);
    assert_true(json_equal(json_object_get(before, "tabs"), json_object_get(after, "tabs")));

    tabs_unpack(&copy, after);
    assert_true(tabs_current(&copy)->tiling);
    assert_int_equal(layout_count(tabs_current(&copy)->layout), 2);
    assert_string_equal(tabs_holding(&copy, 3)->project, "/w\xff");
    assert_int_equal(tabs_index(&copy, "/api", tabs_tiling(&copy)), 1);
    tabs_unpack(&copy, before); /* as an older dashboard would store it */
    assert_null(tabs_tiling(&copy));
    assert_int_equal(copy.count, 2);
    tabs_free(&tabs);
    tabs_free(&copy);
}

TEST(tabs_move_and_close_within_their_project)
{
    struct tabs tabs = {0};
    for (int pane = 1; pane <= 4; pane++)
        tabs_add(&tabs, pane, pane % 2 ? "/odd" : "/even");
    tabs_move(&tabs, tabs_holding(&tabs, 3), -1);
    tabs_move(&tabs, tabs_holding(&tabs, 3), -1);
    assert_int_equal(tabs_at(&tabs, "/odd", 0)->focus, 3);
    assert_int_equal(tabs_at(&tabs, "/even", 0)->focus, 2);
    assert_null(tabs_at(&tabs, "/odd", 2));
    tabs_take_out(&tabs, tabs_holding(&tabs, 4), 4);
    assert_int_equal(tabs_current(&tabs)->focus, 2);
    tabs_take_out(&tabs, tabs_holding(&tabs, 2), 2);
    assert_int_equal(tabs_current(&tabs)->focus, 3);
    tabs_free(&tabs);
}

static int below(unsigned *seed, int limit)
{
    return rand_r(seed) % limit;
}

static struct strip any_strip(unsigned *seed)
{
    static const char *const names[] = {"a", "fix-auth-3", "日本語のタブの名前です",
                                        "a-name-that-is-longer-than-any-that-the-bar-shows"};
    struct strip all = {.margin = 10};
    int projects = 1 + below(seed, 9), project = below(seed, projects);
    int tabs = below(seed, 40), tab = below(seed, tabs + 1) - 1;
    ARRAY_PUSH(all.items, all.count) =
        (struct strip_item){STRIP_DASHBOARD, -1, "dashboard", .current = tab < 0, "1"};
    for (int i = 0; i < projects; i++) {
        ARRAY_PUSH(all.items, all.count) = (struct strip_item){
            STRIP_PROJECT, i, names[below(seed, 4)], below(seed, 5), i == project};
        for (int k = 0; i == project && k < tabs; k++) {
            struct strip_item *item = &ARRAY_PUSH(all.items, all.count);
            *item = (struct strip_item){STRIP_TAB, k, names[below(seed, 4)],
                                        below(seed, 9) ? AGENT_IDLE : AGENT_NEEDS_YOU, k == tab};
            snprintf(item->lead, sizeof item->lead, "%d", k + 2);
        }
    }
    return all;
}

struct tally {
    int items, current;
    bool tab_needs_you;
};

static struct tally tally_of(const struct strip *strip)
{
    struct tally tally = {0};
    EACH (item, strip->items, strip->count) {
        tally.items += item->name ? 1 : (int)strtol(strchr(item->lead, '+'), NULL, 10);
        tally.current += item->current;
        tally.tab_needs_you |= item->state == AGENT_NEEDS_YOU && item->kind != STRIP_PROJECT &&
                               item->kind != STRIP_PROJECTS;
    }
    return tally;
}

TEST(any_bar_fits_names_what_it_shows_and_counts_the_rest)
{
    unsigned seed = 1;
    for (int round = 0; round < 2000; round++) {
        struct strip all = any_strip(&seed);
        int cols = below(&seed, 200);
        struct strip fitted = strip_fit(&all, cols);
        assert_int_equal(tally_of(&fitted).items, all.count);
        assert_int_equal(tally_of(&fitted).current, tally_of(&all).current);
        assert_int_equal(tally_of(&fitted).tab_needs_you, tally_of(&all).tab_needs_you);
        EACH (item, fitted.items, cols >= 75 ? fitted.count : 0) { /* what 80 columns leave */
            assert_in_range(item->col + item->cols, 1, cols);
            if (item->kind == STRIP_TAB)
                assert_in_range(item->name_cols, MIN(text_width(item->name), 9), 32);
        }
        free(all.items);
        free(fitted.items);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tiling_is_stored_apart_and_leaves_the_tabs_as_they_are),
        cmocka_unit_test(tabs_move_and_close_within_their_project),
        cmocka_unit_test(any_bar_fits_names_what_it_shows_and_counts_the_rest),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
