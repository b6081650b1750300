/* Structs to JSON and back, and what a command's usage line lets it take. */
#include "unit.h"

#include "base/codec.h"
#include "cli/cli.h"

enum shade { SHADE_UNKNOWN, SHADE_DARK };
static const char *const shade_names[] = {"unknown", "dark"};

struct leaf {
    int size;
};
CODEC(leaf, FIELD(size));

struct tree {
    const char *name, *path;
    int age;
    bool alive;
    struct maybe_int height;
    enum shade shade;
    struct strv birds;
    struct leaf first, *leaves;
    size_t count;
};
CODEC(tree, FIELD(name), BYTES(path), OR_NULL(age), FIELD(alive), IF_SET(height),
      ENUM(shade, shade_names), FIELD(birds), FLAT(first, leaf), ARRAY(leaves, count, leaf));

/* Takes `json`. */
static void expect_json(json_t *json, const char *expected)
{
    json_auto_t *owned = json;
    AUTO_FREE char *text = json_dumps(owned, JSON_COMPACT);
    assert_string_equal(text, expected);
}

TEST(a_request_leaves_out_zeros_and_a_listing_keeps_its_fields)
{
    expect_json(PACK(tree, .height = KNOWN(0)), "{\"height\":0,\"shade\":\"unknown\"}");
    expect_json(tree_write_all(&(struct tree){0}),
                "{\"name\":null,\"path\":null,\"age\":null,\"alive\":false,\"shade\":\"unknown\","
                "\"birds\":[],\"size\":0,\"leaves\":[]}");
}

TEST(a_copy_has_every_member_and_any_bytes)
{
    struct leaf leaves[] = {{1}, {2}};
    struct tree tree = {
        "oak", "/\xff", 7, true, KNOWN(-1), SHADE_DARK, strv_borrow(LIST("\xfe", "")),
        {3},   leaves,  2};
    AUTO_STRUCT(tree) copy = tree_copy(&tree);
    assert_string_equal(copy.name, "oak");
    assert_string_equal(copy.path, "/\xff");
    assert_true(copy.age == 7 && copy.alive && copy.height.known && copy.height.value == -1);
    assert_true(copy.shade == SHADE_DARK && copy.first.size == 3);
    assert_true(copy.birds.count == 2 && strcmp(copy.birds.items[0], "\xfe") == 0);
    assert_true(copy.count == 2 && copy.leaves[1].size == 2);
}

TEST(a_value_of_another_type_reads_as_zero_and_a_huge_one_is_clamped)
{
    json_auto_t *json =
        json_loads("{\"name\": 1, \"age\": 1e30, \"alive\": \"yes\", \"height\": null,"
                   " \"shade\": \"later\", \"birds\": {}, \"leaves\": 4, \"size\": 5.0}",
                   0, NULL);
    PARSED(tree, tree, json);
    assert_true(!tree.name && !tree.alive && !tree.height.known && !tree.shade);
    assert_true(!tree.birds.count && !tree.count);
    assert_true(tree.age == INT32_MAX && tree.first.size == 5);
}

TEST(a_name_that_is_not_utf8_is_sent_as_it_would_be_shown)
{
    AUTO_STRUCT(tree) copy = tree_copy(&(struct tree){"a\xff"});
    assert_string_equal(copy.name, "a\\xff");
}

TEST(a_usage_line_says_how_many_words_a_command_takes)
{
    static const struct {
        const char *usage;
        struct arity arity;
    } cases[] = {{"", {0, 0}},
                 {"BRANCH [LABEL] [OPTIONS]", {1, 2}},
                 {"NAME [OPTIONS] PROMPT", {2, 2}},
                 {"BRANCH... [--force]", {1, SIZE_MAX}},
                 {"BRANCH [RULE]... [OPTIONS]", {1, SIZE_MAX}},
                 {"BRANCH [OPTIONS] [-- COMMAND...]", {1, 1, true}}};
    for (size_t i = 0; i < COUNT(cases); i++) {
        struct arity arity = cli_arity(&(struct cli_command){.usage = cases[i].usage});
        assert_int_equal(arity.least, cases[i].arity.least);
        assert_int_equal(arity.most, cases[i].arity.most);
        assert_int_equal(arity.rest, cases[i].arity.rest);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_request_leaves_out_zeros_and_a_listing_keeps_its_fields),
        cmocka_unit_test(a_copy_has_every_member_and_any_bytes),
        cmocka_unit_test(a_value_of_another_type_reads_as_zero_and_a_huge_one_is_clamped),
        cmocka_unit_test(a_name_that_is_not_utf8_is_sent_as_it_would_be_shown),
        cmocka_unit_test(a_usage_line_says_how_many_words_a_command_takes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
