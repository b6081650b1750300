/* The pure parts of review: reading patches, flagging them, laying them out, and matching URLs. */
#include "unit.h"

#include "base/text.h"
#include "review/adopt.h"
#include "ui/review/document.h"
#include "ui/review/words.h"

static void parse(struct patch *patch, const char *text)
{
    AUTO_BUF struct buf copy = {0};
    buf_add_text(&copy, text);
    patch_parse(patch, &copy);
}

static const char two_hunks[] = "diff --git a/a b/c b/a b/c\n"
                                "index 11..22 100644\n"
                                "--- a/a b/c\t\n"
                                "+++ b/a b/c\t\n"
                                "@@ -1,2 +1,3 @@\n"
                                "--- a/not a header\n"
                                "+diff --git a/x b/x\n"
                                "+@@ -1 +1 @@\n"
                                " kept\n"
                                "@@ -9 +10 @@ int main()\n"
                                "-old\n"
                                "\\ No newline at end of file\n"
                                "+new\n";

TEST(content_that_looks_like_a_header_is_content)
{
    AUTO_PATCH struct patch patch = {0};
    parse(&patch, two_hunks);
    assert_int_equal(patch.file_count, 1);
    assert_string_equal(patch.files[0].path, "a b/c");
    assert_int_equal(patch.files[0].added, 3);
    assert_int_equal(patch.files[0].removed, 2);
    assert_int_equal(patch.lines[3].old_number, 2);
    assert_int_equal(patch.lines[3].new_number, 3);
}

TEST(a_chosen_hunk_is_renumbered_for_those_left_out)
{
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf out = {0};
    parse(&patch, two_hunks);
    patch_add_hunks(&patch, &patch.files[0], (bool[]){false, true}, &out);
    assert_string_equal(strstr(out.data, "@@"),
                        "@@ -9,1 +9,1 @@\n-old\n\\ No newline at end of file\n+new\n");
}

TEST(hunks_that_claim_huge_ranges_are_renumbered_without_overflow)
{
    AUTO_PATCH struct patch patch = {0};
    AUTO_BUF struct buf text = {0};
    AUTO_BUF struct buf out = {0};
    buf_add_text(&text, "diff --git a/f b/f\n");
    for (int i = 0; i < 6; i++)
        buf_add_text(&text, "@@ -1 +1,500000001 @@\n+x\n");
    parse(&patch, text.data);
    patch_add_hunks(&patch, &patch.files[0], (bool[]){true, true, true, true, true, true}, &out);
    assert_non_null(strstr(out.data, "@@ -1,1 +2500000001,500000001 @@"));
}

TEST(a_patch_cut_short_anywhere_can_be_laid_out)
{
    AUTO_RISK_RULES struct risk_rules *rules = risk_load("/nonexistent", NULL);
    for (size_t length = 0; length < sizeof two_hunks; length++) {
        AUTO_BUF struct buf text = {0};
        buf_add(&text, two_hunks, length);
        struct document document;
        document_open(&document, &text, rules, NULL);
        document_lay_out(&document, length % 2, &(struct comment_list){0}, NULL);
        assert_int_equal(document.row_count > 0, length >= strlen("diff --git "));
        document_free(&document);
    }
}

static void expect_flag(const char *text, const char *expected)
{
    AUTO_RISK_RULES struct risk_rules *rules = risk_load("/nonexistent", NULL);
    AUTO_PATCH struct patch patch = {0};
    parse(&patch, text);
    AUTO_FREE char *reason = risk_judge(rules, &patch, &patch.files[0]);
    if (expected ? !reason || !strstr(reason, expected) : reason != NULL)
        fail_msg("%s\nwas judged: %s", text, reason ? reason : "harmless");
}

static void expect_new_file(const char *path, int mode, const char *line, const char *expected)
{
    AUTO_FREE char *text = mem_printf(
        "diff --git a/%s b/%s\nnew file mode %o\n@@ -0,0 +1 @@\n+%s\n", path, path, mode, line);
    expect_flag(text, expected);
}

TEST(what_the_host_would_trust_is_flagged_at_any_depth_and_in_any_case)
{
    static const char *const cases[][2] = {{".github/workflows/x.yml", "CI"},
                                           {"web/.husky/pre-commit", "hooks"},
                                           {".mcp.json", "servers"},
                                           {".claude/settings.json", "agents"},
                                           {"a/.VSCode/tasks.json", "editors"},
                                           {".envrc", "shell"},
                                           {".gitmodules", "clones"},
                                           {"a/.gitattributes", "filters"},
                                           {".coppice/templates/x.yaml", "Coppice"},
                                           {".incus-spawn/images/x.yaml", "Coppice"},
                                           {"src/main.c", NULL},
                                           {"doc/not.envrc", NULL},
                                           {".github/FUNDING.yml", NULL},
                                           {"package.json", NULL}};
    for (size_t i = 0; i < COUNT(cases); i++)
        expect_new_file(cases[i][0], MODE_FILE, "text", cases[i][1]);
    expect_new_file("package.json", MODE_FILE, "\"\\u0070repare\": \"x\"", "installing");
    expect_new_file("tool", MODE_EXECUTABLE, "text", "executable");
    expect_flag("diff --git a/t b/t\nindex 1..2 100755\n@@ -1 +1 @@\n-a\n+b\n", NULL);
}

TEST(invisible_characters_are_flagged_but_not_emoji_or_a_leading_mark)
{
    expect_new_file("a", MODE_FILE, "is\u200badmin", "U+200B on line 1");
    expect_new_file("a", MODE_FILE, "x\U000e0041", "U+E0041");
    expect_new_file("a", MODE_FILE, "a\u200db", "U+200D");
    expect_new_file("a", MODE_FILE, "\u2764\ufe0f\ufe0f", "U+FE0F");
    expect_new_file("a\u3164", MODE_FILE, "x", "U+3164 in its name");
    expect_new_file("a", MODE_FILE, "\ufeff\u2764\ufe0f\u200d\U0001f525 é", NULL);
}

TEST(symlinks_are_flagged_unless_they_surely_stay_inside)
{
    for (const char *const *target = LIST("/etc", "../../x", "b/..", "../.git/hooks"); *target;
         target++)
        expect_new_file("a/link", MODE_SYMLINK, *target, "symlink");
    expect_new_file("a/link", MODE_SYMLINK, "./../b/c", NULL);
    expect_flag(
        ":120000 120000 1111111 1111111 R100\ta/b/link\tlink\n\ndiff --git a/a/b/link b/link\n"
        "similarity index 100%\nrename from a/b/link\nrename to link\n",
        "symlink");
}

static void expect_words(const char *old, const char *new, const char *expected)
{
    struct patch_line removed = {old, (int)strlen(old), .sign = '-'};
    struct patch_line added = {new, (int)strlen(new), .sign = '+'};
    bool changed[64] = {0};
    char marks[64] = "";
    words_compare(&added, &removed, changed);
    for (int i = 0; i < added.length; i++)
        marks[i] = changed[i] ? '^' : ' ';
    assert_string_equal(marks, expected);
}

TEST(changed_words_are_marked_unless_the_whole_line_changed)
{
    expect_words("free(job->line);", "free(job->text, 1);", "          ^^^^^^^  ");
    expect_words("nothing alike", "return 0;", "         ");
    assert_int_equal(words_find("a Needle", 8, 0, "needle"), 2);
    assert_int_equal(words_find("a needle", 8, 0, "Needle"), -1);
}

TEST(urls_match_across_spellings)
{
    const char *https = "https://forge.test/us/api.git";
    for (const char *const *url =
             LIST("git@forge.test:us/api", "ssh://git@Forge.test:2222/us/api.git/",
                  "https://name:pw@forge.test/us/api");
         *url; url++)
        assert_true(adopt_is_same_url(https, *url));
    for (const char *const *url =
             LIST("git@forge.test:them/api", "https://other.test/us/api", "", "/us/api");
         *url; url++)
        assert_false(adopt_is_same_url(https, *url));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(content_that_looks_like_a_header_is_content),
        cmocka_unit_test(a_chosen_hunk_is_renumbered_for_those_left_out),
        cmocka_unit_test(hunks_that_claim_huge_ranges_are_renumbered_without_overflow),
        cmocka_unit_test(a_patch_cut_short_anywhere_can_be_laid_out),
        cmocka_unit_test(what_the_host_would_trust_is_flagged_at_any_depth_and_in_any_case),
        cmocka_unit_test(invisible_characters_are_flagged_but_not_emoji_or_a_leading_mark),
        cmocka_unit_test(symlinks_are_flagged_unless_they_surely_stay_inside),
        cmocka_unit_test(changed_words_are_marked_unless_the_whole_line_changed),
        cmocka_unit_test(urls_match_across_spellings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
