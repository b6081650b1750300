#include "ui/review/syntax.h"

#include "highlight/bat.h"

static void add_line(struct syntax *syntax, int number, const struct patch_line *line)
{
    ARRAY_PUSH(syntax->lines, syntax->line_count) =
        (struct syntax_line){number, (int)syntax->text.length};
    bat_add_line(&syntax->text, line->text, line->length);
}

static bool has_room(const struct syntax *syntax)
{
    return syntax->text.length < SYNTAX_MOST_BYTES;
}

/* Lines `first` up to `end` of the new version; `shift` leads to their numbers in this one. */
static void add_between(struct syntax *syntax, struct file_lines content, int first, int end,
                        int shift)
{
    for (int number = MAX(first, 1); number < MIN(end, content.count + 1) && has_room(syntax);
         number++)
        add_line(syntax, number + shift, &content.items[number - 1]);
}

void syntax_prepare(struct syntax *syntax, const struct patch *patch, const struct patch_file *file,
                    struct file_lines content, bool old, bool whole)
{
    free(syntax->lines);
    buf_free(&syntax->text);
    *syntax = (struct syntax){.tokens = syntax->tokens, .whole = whole};
    int next = 1;
    size_t needed = 0; /* the old version is shown only in its removed lines */
    for (size_t i = 0; i < file->hunk_count; i++) {
        const struct patch_hunk *hunk = &patch->hunks[file->first_hunk + i];
        add_between(syntax, content, next, hunk->new_start,
                    old ? hunk->old_start - hunk->new_start : 0);
        for (size_t k = 0; k < hunk->count && has_room(syntax); k++) {
            const struct patch_line *line = &patch->lines[hunk->first + k];
            if (old ? line->old_number : line->new_number)
                add_line(syntax, old ? line->old_number : line->new_number, line);
            needed = line->sign == '-' ? syntax->text.length : needed;
        }
        next = hunk->new_start + hunk->new_count;
    }
    if (old)
        buf_truncate(&syntax->text, needed);
    else if (whole)
        add_between(syntax, content, next, content.count + 1, 0);
    size_t more = syntax->text.length - MIN(syntax->tokens.length, syntax->text.length);
    memset(buf_reserve(&syntax->tokens, more), TOKEN_PLAIN, more);
    buf_commit(&syntax->tokens, more);
}

static int by_number(const void *number, const void *line)
{
    return *(const int *)number - ((const struct syntax_line *)line)->number;
}

const uint8_t *syntax_tokens(const struct syntax *syntax, int number, int *count)
{
    const struct syntax_line *line =
        syntax->lines ? bsearch(&number, syntax->lines, syntax->line_count, sizeof *line, by_number)
                      : NULL;
    int end = (int)syntax->tokens.length;
    if (line && line + 1 < syntax->lines + syntax->line_count)
        end = MIN(end, line[1].start);
    *count = line ? MAX(end - line->start - 1, 0) : 0;
    return *count ? (const uint8_t *)syntax->tokens.data + line->start : NULL;
}

void syntax_free(struct syntax *syntax)
{
    buf_free(&syntax->text);
    buf_free(&syntax->tokens);
    free(syntax->lines);
}
