#include "ui/review/document.h"

#include "base/record.h"
#include "base/text.h"

#include <stdio.h>

static int by_urgency(const void *a, const void *b)
{
    const struct chapter *left = a, *right = b;
    if (!left->flag != !right->flag)
        return left->flag ? -1 : 1;
    int order = strcmp(left->path, right->path);
    return order ? order : (left->file > right->file) - (left->file < right->file);
}

static bool is_all_crlf(const struct patch *patch, const struct patch_file *file)
{
    for (size_t i = 0; i < file->hunk_count; i++) {
        const struct patch_hunk *hunk = &patch->hunks[file->first_hunk + i];
        for (const struct patch_line *line = &patch->lines[hunk->first];
             line < patch->lines + hunk->first + hunk->count; line++)
            if (line->sign != '\\' && (!line->length || line->text[line->length - 1] != '\r'))
                return false;
    }
    return file->hunk_count;
}

static void add_twig(struct document *document, const char *label, size_t length, int depth,
                     int chapter, bool is_file)
{
    ARRAY_PUSH(document->twigs, document->twig_count) =
        (struct twig){mem_strndup(label, length), depth, chapter, 1, is_file};
}

/* Chapters `first` to `end` share their first `known` bytes. Folders of one folder are joined. */
static void grow_tree(struct document *document, int first, int end, size_t known, int depth)
{
    enum { DEEPEST = 32 };
    for (int next; first < end; first = next) {
        const char *path = document->chapters[first].path, *slash = strchr(path + known, '/');
        next = first + 1;
        if (!slash || depth == DEEPEST) {
            add_twig(document, path + known, strlen(path + known), depth, first, true);
            continue;
        }
        while (next < end && !strncmp(document->chapters[next].path, path, slash + 1 - path))
            next++;
        const char *last = document->chapters[next - 1].path;
        for (const char *more;
             (more = strchr(slash + 1, '/')) && !strncmp(last, path, more + 1 - path);)
            slash = more;
        add_twig(document, path + known, slash + 1 - path - known, depth, first, false);
        document->twigs[document->twig_count - 1].count = next - first;
        grow_tree(document, first, next, slash + 1 - path, depth + 1);
    }
}

void document_open(struct document *document, struct buf *text, const struct risk_rules *rules,
                   const char *message)
{
    *document = (struct document){0};
    struct patch *patch = &document->patch;
    patch_parse(patch, text);
    document->context = mem_alloc((patch->hunk_count + 1) * sizeof *document->context);
    document->picked = mem_alloc(patch->hunk_count + 1);
    document->chapters = mem_alloc((patch->file_count + 1) * sizeof *document->chapters);
    for (const struct patch_file *file = patch->files; file < patch->files + patch->file_count;
         file++) {
        struct chapter *chapter = &document->chapters[document->chapter_count++];
        AUTO_BUF struct buf header = {0};
        text_add_safe(&header, file->start, file->body - file->start, TEXT_KEEP_NEWLINES);
        *chapter = (struct chapter){file,
                                    text_safe(file->path, TEXT_ONE_LINE),
                                    patch_describe(file),
                                    risk_judge(rules, patch, file),
                                    .signature = buf_take(&header),
                                    .crlf = is_all_crlf(patch, file)};
        strv_split(&chapter->reasons, chapter->flag ? chapter->flag : "", ";");
        document->flagged_count += chapter->flag != NULL;
        document->added += file->added;
        document->removed += file->removed;
    }
    qsort(document->chapters, document->chapter_count, sizeof *document->chapters, by_urgency);
    for (int i = 0; i < document->flagged_count; i++)
        add_twig(document, document->chapters[i].path, strlen(document->chapters[i].path), 0, i,
                 true);
    grow_tree(document, document->flagged_count, document->chapter_count, 0, 0);
    AUTO_FREE char *lines = mem_strdup(message);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        strv_add(&document->message, line);
}

void document_free(struct document *document)
{
    for (int i = 0; i < document->chapter_count; i++) {
        struct chapter *chapter = &document->chapters[i];
        void *owned[] = {chapter->path, chapter->detail, chapter->flag, chapter->signature,
                         chapter->lines};
        for (size_t k = 0; k < COUNT(owned); k++)
            free(owned[k]);
        buf_free(&chapter->content);
        strv_free(&chapter->reasons);
    }
    for (size_t i = 0; i < document->twig_count; i++)
        free(document->twigs[i].label);
    void *owned[] = {document->chapters, document->context, document->picked, document->rows,
                     document->twigs};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
    strv_free(&document->message);
    patch_free(&document->patch);
    *document = (struct document){0};
}

void document_set_content(struct chapter *chapter, struct buf *content)
{
    if (chapter->lines)
        return;
    buf_free(&chapter->content);
    chapter->content = *content;
    *content = (struct buf){0};
    const char *limit = buf_text(&chapter->content) + chapter->content.length;
    size_t count = 0;
    for (const char *line = buf_text(&chapter->content), *end; line < limit; line = end + 1) {
        end = memchr(line, '\n', limit - line);
        end = end ? end : limit;
        struct patch_line context = {line, (int)(end - line), 0, (int)count + 1, ' '};
        ARRAY_PUSH(chapter->lines, count) = context;
    }
    chapter->line_count = (int)count;
}

bool document_comment_is_on(const json_t *comment, const struct chapter *chapter,
                            const struct patch_line *line)
{
    bool removed = line && line->sign == '-';
    return line && line->sign != '\\' && record_bool(comment, "removed") == removed &&
           record_int(comment, "line") == (removed ? line->old_number : line->new_number) &&
           text_equal(record_text(comment, "path"), chapter->path);
}

struct layout {
    struct document *document;
    bool side_by_side;
    json_t *comments; /* on this chapter */
    int chapter, hunk;
    int highest; /* line number */
};

static struct row *add_row(struct layout *layout, enum row_kind kind, const char *text)
{
    struct document *document = layout->document;
    struct row *row = &ARRAY_PUSH(document->rows, document->row_count);
    *row = (struct row){kind, layout->chapter, layout->hunk, .text = text};
    return row;
}

static void add_line(struct layout *layout, const struct patch_line *line,
                     const struct patch_line *other)
{
    struct row *row = add_row(layout, ROW_LINE, NULL);
    row->line = line;
    row->other = other;
    const struct patch_line *shown[] = {line, layout->side_by_side && other != line ? other : NULL};
    for (size_t side = 0; side < COUNT(shown); side++) {
        if (!shown[side])
            continue;
        layout->highest =
            MAX(layout->highest, MAX(shown[side]->old_number, shown[side]->new_number));
        for (size_t i = 0; i < json_array_size(layout->comments); i++) {
            const json_t *comment = json_array_get(layout->comments, i);
            if (document_comment_is_on(comment, &layout->document->chapters[layout->chapter],
                                       shown[side]))
                add_row(layout, ROW_COMMENT, record_text_or(comment, "text", ""))->line =
                    shown[side];
        }
    }
}

/* Removed lines and the added ones after them are taken to replace each other in order. */
static const struct patch_line *add_change(struct layout *layout, const struct patch_line *old,
                                           const struct patch_line *limit)
{
    const struct patch_line *fresh = old;
    while (fresh < limit && fresh->sign == '-')
        fresh++;
    int removed = (int)(fresh - old), added = 0;
    const struct patch_line *remark =
        removed && fresh < limit && fresh->sign == '\\' ? fresh++ : NULL;
    while (fresh + added < limit && fresh[added].sign == '+')
        added++;
    for (int i = 0; i < (layout->side_by_side ? MAX(removed, added) : removed); i++)
        add_line(layout, i < removed ? old + i : NULL, i < added ? fresh + i : NULL);
    if (remark)
        add_line(layout, remark, NULL);
    for (int i = 0; !layout->side_by_side && i < added; i++)
        add_line(layout, fresh + i, i < removed ? old + i : NULL);
    return fresh + added;
}

/* Lines `first` up to `end` of the new version; `shift` leads to their old numbers. */
static void add_context(struct layout *layout, int first, int end, int shift)
{
    struct chapter *chapter = &layout->document->chapters[layout->chapter];
    for (int number = MAX(first, 1); number < MIN(end, chapter->line_count + 1); number++) {
        struct patch_line *line = &chapter->lines[number - 1];
        line->old_number = number + shift;
        add_line(layout, line, layout->side_by_side ? line : NULL);
    }
}

static void add_hunks(struct layout *layout, const struct patch_file *file)
{
    const struct document *document = layout->document;
    int unshown = 1; /* the first line that no hunk has shown yet */
    for (size_t i = 0; i < file->hunk_count; i++) {
        layout->hunk = (int)(file->first_hunk + i);
        const struct patch_hunk *hunk = &document->patch.hunks[layout->hunk];
        int more = document->context[layout->hunk], end = hunk->new_start + hunk->new_count;
        add_row(layout, ROW_HUNK, NULL);
        add_context(layout, MAX(unshown, hunk->new_start - more), hunk->new_start,
                    hunk->old_start - hunk->new_start);
        const struct patch_line *line = document->patch.lines + hunk->first,
                                *limit = line + hunk->count;
        while (line < limit) {
            if (line->sign == '-' || line->sign == '+') {
                line = add_change(layout, line, limit);
                continue;
            }
            bool new_side_only = layout->side_by_side && line->sign == '\\' && line[-1].sign == '+';
            add_line(layout, new_side_only ? NULL : line, layout->side_by_side ? line : NULL);
            line++;
        }
        unshown = i + 1 < file->hunk_count ? MIN(end + more, hunk[1].new_start) : end + more;
        add_context(layout, end, unshown, hunk->old_start + hunk->old_count - end);
    }
}

void document_lay_out(struct document *document, bool side_by_side, const json_t *comments)
{
    json_auto_t *own = json_array();
    struct layout layout = {document, side_by_side, own, -1, -1};
    free(document->rows);
    document->rows = NULL;
    document->row_count = 0;
    for (size_t i = 0; i < document->message.count; i++)
        add_row(&layout, ROW_MESSAGE, document->message.items[i]);
    for (int i = 0; i < document->chapter_count; i++) {
        struct chapter *chapter = &document->chapters[i];
        if (document->row_count && !(i && chapter[-1].read && chapter->read))
            add_row(&layout, ROW_BLANK, NULL);
        layout.chapter = i;
        layout.hunk = -1;
        chapter->row = (int)document->row_count;
        add_row(&layout, ROW_FILE, chapter->path);
        for (size_t k = 0; k < chapter->reasons.count; k++)
            add_row(&layout, ROW_FLAG, chapter->reasons.items[k] + (k > 0));
        json_array_clear(own);
        for (size_t k = 0; k < json_array_size(comments); k++)
            if (text_equal(record_text(json_array_get(comments, k), "path"), chapter->path))
                json_array_append(own, json_array_get(comments, k));
        if (!chapter->read)
            add_hunks(&layout, chapter->file);
    }
    document->digits = MAX(snprintf(NULL, 0, "%d", layout.highest), 3);
}

int document_find_row(const struct document *document, const struct row *row)
{
    if (row->chapter < 0 || row->chapter >= document->chapter_count)
        return 0;
    const struct patch_line *line = row->line ? row->line : row->other;
    int nearest = document->chapters[row->chapter].row, partner = -1;
    for (int i = nearest; i < (int)document->row_count && document->rows[i].chapter == row->chapter;
         i++) {
        const struct row *here = &document->rows[i];
        if (line && here->line == line)
            return i;
        if (line && here->other == line)
            partner = i;
        if (here->kind == ROW_HUNK && here->hunk == row->hunk)
            nearest = i;
    }
    return partner >= 0 ? partner : nearest;
}
