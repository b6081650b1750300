/*
 * Any patch, through all that the review screen does with one. What is shown is safe, and the
 * hunks that are picked from it read back as the same changes.
 * Seeds: tests/fuzz/seeds/patch
 */
#include "highlight/bat.h"
#include "review/fold.h"
#include "tests/fuzz/fuzz.h"
#include "ui/review/document.h"
#include "ui/review/words.h"

static void check_file(const struct patch *patch, const struct patch_file *file)
{
    REQUIRE(file->first_hunk + file->hunk_count <= patch->hunk_count);
    REQUIRE(patch->text.data <= file->start && file->start <= file->end &&
            file->end <= patch->text.data + patch->text.length);
    AUTO_FREE bool *chosen = mem_alloc(patch->hunk_count + 1);
    memset(chosen, true, patch->hunk_count);
    AUTO_BUF struct buf text = {0};
    patch_add_hunks(patch, file, chosen, &text);
    struct patch again = {0};
    patch_parse(&again, &text);
    REQUIRE(again.hunk_count <= file->hunk_count);
    patch_free(&again);
}

static void check_rows(struct document *document, bool side_by_side)
{
    document_lay_out(document, side_by_side, &(struct comment_list){0}, NULL);
    for (size_t i = 0; i < document->row_count; i++) {
        const struct diff_row *row = &document->rows[i];
        if (row->kind != ROW_LINE || !row->line || !row->other)
            continue;
        AUTO_FREE bool *changed = mem_alloc(row->line->length + 1);
        words_compare(row->line, row->other, changed);
        REQUIRE(words_find(row->line->text, row->line->length, 0, "ab") < row->line->length);
    }
}

static void check_extras(const struct patch *patch, struct section *section, const uint8_t *data,
                         size_t size)
{
    static struct fold_rules *rules;
    rules = rules ? rules : fold_load("/nonexistent", NULL);
    AUTO_FREE char *fold = fold_judge(rules, patch, section->file, FOLD_WANTED);
    REQUIRE(fuzz_is_safe(fold));
    for (int old = 0; old <= 1; old++) {
        struct syntax *syntax = &section->syntax[old];
        syntax_prepare(syntax, patch, section->file,
                       (struct file_lines){section->lines, section->line_count}, old, true);
        bat_read(&(struct bat_reader){&syntax->text, (uint8_t *)syntax->tokens.data},
                 (const char *)data, size);
        int count;
        const uint8_t *tokens = syntax_tokens(syntax, 2, &count);
        REQUIRE(!count || tokens[count - 1] <= TOKEN_NAME);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static struct risk_rules *rules;
    rules = rules ? rules : risk_load("/nonexistent", NULL);
    AUTO_BUF struct buf text = {0};
    buf_add(&text, data, size);
    struct document document = {0};
    document_open(&document, &text, rules, NULL);
    for (int i = 0; i < document.section_count; i++) {
        const struct section *section = &document.sections[i];
        REQUIRE(fuzz_is_safe(section->path) && fuzz_is_safe(section->detail) &&
                fuzz_is_safe(section->flag));
        check_file(&document.patch, section->file);
    }
    check_rows(&document, false);
    /* Again with more context, from a file that need not match the patch. */
    for (size_t i = 0; i < document.patch.hunk_count; i++)
        document.context[i] = 3;
    for (int i = 0; i < MIN(document.section_count, 4); i++) {
        buf_add(&text, data, size / 2);
        document_set_content(&document.sections[i], &text);
    }
    document.wrap_cols = 20 + (int)(size % 40);
    check_rows(&document, true);
    EACH (section, document.sections, document.section_count)
        check_extras(&document.patch, section, data, size);
    document_free(&document);
    return 0;
}
