/* The YAML tree, its typed reads, and suggestions for misspelt words. */
#include "unit.h"

#include "base/buf.h"
#include "base/nearest.h"
#include "base/yaml.h"

static void dump(const struct yaml_node *node, struct buf *out)
{
    if (node->text) {
        buf_printf(out, node->kind == YAML_NULL ? "null(%s)" : "'%s'", node->text);
        return;
    }
    buf_add_char(out, node->kind == YAML_MAP ? '{' : '[');
    for (size_t i = 0; i < node->count; i++) {
        buf_add_text(out, i ? " " : "");
        if (node->kind == YAML_MAP)
            buf_printf(out, "%s=", node->keys[i]->text);
        dump(node->items[i], out);
    }
    buf_add_char(out, node->kind == YAML_MAP ? '}' : ']');
}

/* `expected` is the tree as dump() writes it, or a part of the error. */
static void check(const char *bytes, size_t length, const char *expected)
{
    AUTO_ERROR struct error error = {0};
    AUTO_YAML struct yaml_tree *tree = yaml_parse("f", bytes, length, &error);
    AUTO_BUF struct buf found = {0};
    if (tree)
        dump(yaml_root(tree), &found);
    if (tree || !strstr(error.message, expected))
        assert_string_equal(tree ? buf_text(&found) : error.message, expected);
}

#define CHECK(literal, expected) check(literal, sizeof(literal) - 1, expected)

TEST(scalars_stay_text_and_keys_keep_their_order)
{
    CHECK("z: 3.10\na: [no, 010]\n", "{z='3.10' a=['no' '010']}");
    CHECK("a:\nb: ~\nc: ''\nd: 'null'\n", "{a=null() b=null(~) c='' d='null'}");
    CHECK("# nothing\n", "null()");
}

TEST(how_the_file_was_saved_makes_no_difference)
{
    const char *clean = "{a='é\n'}";
    CHECK("a: |\n é\n", clean);
    CHECK("a: |\n é", clean);
    CHECK("\ufeffa: |\r\n é\r\n", clean);
    CHECK("a: | \n é \t\n\t\n", clean);
    CHECK("---\na: |\n é\n---\n", clean);
    CHECK("\377\376a\0:\0 \0|\0\n\0 \0\351\0", clean);
    CHECK("\0a\0:\0 \0|\0\n\0 \0\351", clean);
    CHECK("\376\377\330\075\336\000", "'😀'");
}

TEST(aliases_and_merges_are_resolved)
{
    CHECK("a: &x {p: 1, q: 2}\nb: {<<: [*x, {p: 4, r: 5}], q: 3}\n",
          "{a={p='1' q='2'} b={q='3' p='1' r='5'}}");
    CHECK("a: &x [*x]\n", "f:1:8: no anchor");
    CHECK("<<: text\n", "f:1:5: \"<<\" can only merge maps");
}

TEST(errors_name_the_place_and_the_cause)
{
    CHECK("a: 1\nb: 2\na: 3\n", "f:3:1: duplicate key \"a\", first on line 1");
    CHECK("a:\n\t- b\n", "f:2:1: a tab");
    CHECK("a:\n\u00a0\u00a0b: c\n", "f:2:1: a no-break space");
    CHECK("a:\u00a0b\nc: d\n", "f:1:1: a no-break space");
    CHECK("- a:\u00a0b\n", "f:1:3: a no-break space");
    CHECK("```yaml\na: b\n```\n", "f:1:1: a Markdown code fence");
    CHECK("a: 1\nb: caf\351\n", "f:2:7: this is neither UTF-8");
    CHECK("a: \033[m\n", "f:1:4: control character U+001B");
    CHECK("a: \"\\0\"\n", "f:1:4: text cannot hold a NUL");
    CHECK("a: 1\n---\nb: 2\n", "f:2:1: a second document");
    CHECK("a: !b\n", "f:1:4: unknown tag");
    CHECK("\"\\e\": 1\n\"\\e\": 2\n", "duplicate key \"^[\"");
}

TEST(bombs_and_oversized_files_are_refused)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "k0: &a0 [x, x]\n");
    for (int i = 1; i < 30; i++)
        buf_printf(&text, "k%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    check(text.data, text.length, "counting what aliases stand for");

    char *brackets = memset(buf_reserve(&text, YAML_MAX_BYTES + 1), '[', YAML_MAX_BYTES + 1);
    check(brackets, 10000, "f:1:34: nested more than 32 deep");
    check(brackets, YAML_MAX_BYTES + 1, "larger than 1 MiB");
}

TEST(typed_reads_keep_defaults_and_place_their_errors)
{
    const char text[] = "on: Yes\nsize: 12\nmode: overlya\nnmae: x\n";
    AUTO_YAML struct yaml_tree *tree = yaml_parse("f", text, strlen(text), NULL);
    const struct yaml_node *root = yaml_root(tree);
    AUTO_ERROR struct error error = {0};
    bool on = false;
    long size = 7;
    int mode = 0;
    assert_true(yaml_read_bool(yaml_get(root, "on"), &on, &error) && on);
    assert_true(yaml_read_int(yaml_get(root, "missing"), 0, 9, &size, &error) && size == 7);
    assert_false(yaml_read_int(yaml_get(root, "size"), 0, 9, &size, &error));
    assert_string_equal(error.message, "f:2:7: expected a whole number from 0 to 9");
    assert_false(yaml_read_choice(yaml_get(root, "mode"), LIST("copy", "overlay"), &mode, &error));
    assert_non_null(strstr(error.message, "did you mean \"overlay\"?"));

    AUTO_STRV struct strv warnings = {0};
    yaml_check_keys(root, LIST("on", "size", "mode", "name"), &warnings);
    assert_int_equal(warnings.count, 1);
    assert_string_equal(warnings.items[0], "f:4:1: unknown key \"nmae\"; did you mean \"name\"?");
}

TEST(only_close_words_are_suggested)
{
    const char *const *known = LIST("packages", "host-resources", "description", "env");
    assert_string_equal(nearest_word("pakages", known), "packages");
    assert_string_equal(nearest_word("Host_Resources", known), "host-resources");
    assert_string_equal(nearest_word("desc", known), "description");
    assert_null(nearest_word("volumes", known));
    assert_null(nearest_word("", known));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_stay_text_and_keys_keep_their_order),
        cmocka_unit_test(how_the_file_was_saved_makes_no_difference),
        cmocka_unit_test(aliases_and_merges_are_resolved),
        cmocka_unit_test(errors_name_the_place_and_the_cause),
        cmocka_unit_test(bombs_and_oversized_files_are_refused),
        cmocka_unit_test(typed_reads_keep_defaults_and_place_their_errors),
        cmocka_unit_test(only_close_words_are_suggested),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
