/* The pure parts of colouring, wrapping and folding a review. */
#include "unit.h"

#include "base/text.h"
#include "highlight/bat.h"
#include "review/fold.h"
#include "ui/core/theme.h"
#include "ui/review/document.h"
#include "ui/review/line.h"

#define KEYWORD "\033[38;2;198;120;221m"
#define EDIT(path) "diff --git a/" path " b/" path "\nindex 1..2 100644\n"
#define NEW(path) "diff --git a/" path " b/" path "\nnew file mode 100644\n"

static void open_text(struct document *document, const char *patch)
{
    AUTO_RISK_RULES struct risk_rules *rules = risk_load("/nonexistent", NULL);
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, patch);
    document_open(document, &text, rules, NULL);
}

static void expect_read(const char *output, bool valid, const char *expected)
{
    AUTO_BUF struct buf text = {0};
    buf_add_text(&text, "if x\n");
    uint8_t tokens[5] = {0};
    struct bat_reader reader = {&text, tokens};
    for (const char *byte = output; *byte; byte++)
        bat_read(&reader, byte, 1);
    assert_int_equal(!reader.failed, valid);
    for (size_t i = 0; i < sizeof tokens; i++)
        assert_int_equal(tokens[i], expected[i] == 'k' ? TOKEN_KEYWORD : TOKEN_PLAIN);
}

TEST(the_highlighter_is_believed_only_while_it_repeats_the_text)
{
    expect_read(KEYWORD "if\033[0m x\n", true, "kk...");
    expect_read(KEYWORD "iF x\n", false, "k....");
    expect_read("if x\n" KEYWORD "more", false, ".....");
    expect_read("\033]52;c;aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa\a" KEYWORD "if", false, ".....");
}

TEST(the_highlighter_gets_only_text_with_every_byte_in_its_place)
{
    static const char line[] = "\xef\xbb\xbf"
                               "a\033[m\0\xff\té\r";
    AUTO_BUF struct buf text = {0};
    bat_add_line(&text, line, sizeof line - 1);
    assert_string_equal(text.data, "   a [m  \té\n");
}

TEST(both_versions_are_made_from_the_new_one_and_the_patch)
{
    struct document document;
    open_text(&document, EDIT("a") "@@ -2 +2,2 @@\n-old\n+new\n+more\n@@ -4,2 +5 @@\n-gone\n d\n");
    struct section *section = document.sections;
    AUTO_BUF struct buf content = {0};
    buf_add_text(&content, "a\nnew\nmore\nc\nd\ne\n");
    document_set_content(section, &content);
    struct file_lines lines = {section->lines, section->line_count};
    struct syntax *new = &section->syntax[0], *old = &section->syntax[1];
    syntax_prepare(old, &document.patch, section->file, lines, true, false);
    assert_string_equal(old->text.data, "a\nold\nc\ngone\n");
    int count;
    assert_ptr_equal(syntax_tokens(old, 4, &count), old->tokens.data + strlen("a\nold\nc\n"));
    assert_int_equal(count, 4);
    assert_null(syntax_tokens(old, 5, &count));
    syntax_prepare(new, &document.patch, section->file, (struct file_lines){0}, false, false);
    assert_string_equal(new->text.data, "new\nmore\nd\n");
    syntax_prepare(new, &document.patch, section->file, lines, false, true);
    assert_string_equal(new->text.data, "a\nnew\nmore\nc\nd\ne\n");
    document_free(&document);
}

static void expect_wrapped(const char *text, int cols, const char *expected)
{
    struct patch_line line = {text, (int)strlen(text)};
    AUTO_BUF struct buf rows = {0};
    for (int at = 0, end; at < line.length; at = end) {
        end = line_wrap(&line, at, cols);
        buf_printf(&rows, "%.*s|", end - at, text + at);
    }
    assert_string_equal(rows.data, expected);
}

TEST(lines_wrap_by_the_columns_that_they_take)
{
    expect_wrapped("abcdefgh", 4, "abcd|efgh|");
    expect_wrapped("one two three", 9, "one two |three|");
    expect_wrapped("a日本語", 4, "a日|本語|");
    expect_wrapped("a\tb\tc", 6, "a\tb|\tc|");
    expect_wrapped("abce\u0301f", 4, "abce\u0301|f|");
    expect_wrapped("a\u200bb", 4, "a|\u200b|b|");
}

static void expect_fold(const char *text, enum fold_wish wish, const char *expected)
{
    struct document document;
    open_text(&document, text);
    struct fold_rules *rules = fold_load("/nonexistent", NULL);
    AUTO_FREE char *reason = fold_judge(rules, &document.patch, document.patch.files, wish);
    assert_string_equal(text_or(reason, "open"), expected);
    fold_free(rules);
    document_free(&document);
}

#define HUNK "@@ -1 +1 @@\n-a\n+b\n"

TEST(an_agent_cannot_fold_a_file_by_naming_it)
{
    expect_fold(EDIT("web/app.min.js") HUNK, FOLD_BY_RULES, "minified");
    expect_fold(NEW("web/app.min.js") HUNK, FOLD_BY_RULES, "open");
    expect_fold(NEW("gen/a.go") HUNK, FOLD_WANTED, "open");
    expect_fold(EDIT("yarn.lock/a.js") HUNK, FOLD_BY_RULES, "open");
    expect_fold(EDIT("yarn.lock") "rename from a.js\nrename to yarn.lock\n" HUNK, FOLD_BY_RULES,
                "open");
    expect_fold("diff --git a/go.sum b/go.sum\nnew file mode 120000\n" HUNK, FOLD_BY_RULES, "open");
    expect_fold(EDIT("go.sum") HUNK, FOLD_UNWANTED, "open");
}

TEST(a_lock_file_says_where_it_downloads_from_or_stays_open)
{
    expect_fold(NEW("package-lock.json") HUNK "+ \"resolved\": \"https://a.test@b.test/x.tgz\",\n"
                                              "+ \"url\": \"https://funding.test\"\n",
                FOLD_BY_RULES, "lock file, adds downloads from a.test@b.test");
    expect_fold(EDIT("package-lock.json") HUNK "+ \"hasInstallScript\": true\n", FOLD_WANTED,
                "open");
    expect_fold(EDIT("Cargo.lock") HUNK "+source = x://a/ x://b/ x://c/ x://d/\n", FOLD_BY_RULES,
                "open");
}

TEST(added_and_removed_lines_get_backgrounds_of_their_own)
{
    EACH_OF (name, "dark", "light") {
        for (int coarse = 0; coarse <= 1; coarse++) {
            struct theme theme;
            assert_true(theme_load(&theme, "/nonexistent", *name, NULL));
            theme_tint(&theme, coarse);
            const enum role roles[] = {ROLE_TEXT, ROLE_DIFF_ADDED_LINE, ROLE_DIFF_REMOVED_LINE,
                                       ROLE_DIFF_ADDED_WORD, ROLE_DIFF_REMOVED_WORD};
            for (size_t i = 0; i < COUNT(roles); i++)
                for (size_t k = 0; k < i; k++)
                    assert_int_not_equal(theme.styles[roles[i]].bg, theme.styles[roles[k]].bg);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_highlighter_is_believed_only_while_it_repeats_the_text),
        cmocka_unit_test(the_highlighter_gets_only_text_with_every_byte_in_its_place),
        cmocka_unit_test(both_versions_are_made_from_the_new_one_and_the_patch),
        cmocka_unit_test(lines_wrap_by_the_columns_that_they_take),
        cmocka_unit_test(an_agent_cannot_fold_a_file_by_naming_it),
        cmocka_unit_test(a_lock_file_says_where_it_downloads_from_or_stays_open),
        cmocka_unit_test(added_and_removed_lines_get_backgrounds_of_their_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
