#include "ui/review/document.h"

#include "base/text.h"
#include "ui/review/line.h"

#include <stdio.h>

static int by_urgency(const void *a, const void *b)
{
    const struct section *left = a, *right = b;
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

static void add_tree_row(struct document *document, const char *label, size_t length, int depth,
                         int section, bool is_file)
{
    ARRAY_PUSH(document->tree_rows, document->tree_row_count) =
        (struct tree_row){mem_strndup(label, length), depth, section, 1, is_file};
}

/* Chapters `first` to `end` share their first `known` bytes. Folders of one folder are joined. */
static void grow_tree(struct document *document, int first, int end, size_t known, int depth)
{
    enum { DEEPEST = 32 };
    for (int next; first < end; first = next) {
        const char *path = document->sections[first].path, *slash = strchr(path + known, '/');
        next = first + 1;
        if (!slash || depth == DEEPEST) {
            add_tree_row(document, path + known, strlen(path + known), depth, first, true);
            continue;
        }
        while (next < end && !strncmp(document->sections[next].path, path, slash + 1 - path))
            next++;
        const char *last = document->sections[next - 1].path;
        for (const char *more;
             (more = strchr(slash + 1, '/')) && !strncmp(last, path, more + 1 - path);)
            slash = more;
        add_tree_row(document, path + known, slash + 1 - path - known, depth, first, false);
        document->tree_rows[document->tree_row_count - 1].count = next - first;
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
    document->sections = mem_alloc((patch->file_count + 1) * sizeof *document->sections);
    EACH (file, patch->files, patch->file_count) {
        struct section *section = &document->sections[document->section_count++];
        AUTO_BUF struct buf header = {0};
        text_add_safe(&header, file->start, file->body - file->start, TEXT_KEEP_NEWLINES);
        *section = (struct section){file,
                                    text_safe(file->path, TEXT_ONE_LINE),
                                    patch_describe(file),
                                    risk_judge(rules, patch, file),
                                    .signature = buf_take(&header),
                                    .crlf = is_all_crlf(patch, file)};
        strv_split(&section->reasons, text_or(section->flag, ""), ";");
        document->flagged_count += section->flag != NULL;
        document->added += file->added;
        document->removed += file->removed;
    }
    qsort(document->sections, document->section_count, sizeof *document->sections, by_urgency);
    for (int i = 0; i < document->flagged_count; i++)
        add_tree_row(document, document->sections[i].path, strlen(document->sections[i].path), 0, i,
                     true);
    grow_tree(document, document->flagged_count, document->section_count, 0, 0);
    AUTO_FREE char *lines = mem_strdup(message);
    for (char *rest = lines, *line; (line = strsep(&rest, "\n"));)
        strv_add(&document->message, line);
}

void document_free(struct document *document)
{
    for (int i = 0; i < document->section_count; i++) {
        struct section *section = &document->sections[i];
        void *owned[] = {section->path,      section->detail, section->flag,
                         section->signature, section->lines,  section->fold};
        for (size_t k = 0; k < COUNT(owned); k++)
            free(owned[k]);
        buf_free(&section->content);
        strv_free(&section->reasons);
        syntax_free(&section->syntax[0]);
        syntax_free(&section->syntax[1]);
    }
    for (size_t i = 0; i < document->tree_row_count; i++)
        free(document->tree_rows[i].label);
    void *owned[] = {document->sections, document->context, document->picked, document->rows,
                     document->tree_rows};
    for (size_t i = 0; i < COUNT(owned); i++)
        free(owned[i]);
    strv_free(&document->message);
    patch_free(&document->patch);
    *document = (struct document){0};
}

void document_set_content(struct section *section, struct buf *content)
{
    if (section->lines)
        return;
    buf_free(&section->content);
    section->content = *content;
    *content = (struct buf){0};
    const char *limit = buf_text(&section->content) + section->content.length;
    size_t count = 0;
    for (const char *line = buf_text(&section->content), *end; line < limit; line = end + 1) {
        end = memchr(line, '\n', limit - line);
        end = end ? end : limit;
        struct patch_line context = {line, (int)(end - line), 0, (int)count + 1, ' '};
        ARRAY_PUSH(section->lines, count) = context;
    }
    section->line_count = (int)count;
}

bool document_comment_is_on(const struct comment *comment, const struct section *section,
                            const struct patch_line *line)
{
    bool removed = line && line->sign == '-';
    return line && line->sign != '\\' && comment->removed == removed &&
           comment->line == (removed ? line->old_number : line->new_number) &&
           text_equal(comment->path, section->path);
}

struct row_builder {
    struct document *document;
    bool side_by_side;
    const struct comment **comments; /* on this section */
    size_t comment_count;
    int section, hunk;
    int highest; /* line number */
};

static struct diff_row *add_row(struct row_builder *builder, enum row_kind kind, const char *text)
{
    struct document *document = builder->document;
    struct diff_row *row = &ARRAY_PUSH(document->rows, document->row_count);
    *row = (struct diff_row){kind, builder->section, builder->hunk, .text = text};
    return row;
}

static void add_line(struct row_builder *builder, const struct patch_line *line,
                     const struct patch_line *other)
{
    struct diff_row *row = add_row(builder, ROW_LINE, NULL);
    row->line = line;
    row->other = other;
    const struct patch_line *shown[] = {line,
                                        builder->side_by_side && other != line ? other : NULL};
    for (size_t side = 0; side < COUNT(shown); side++) {
        if (!shown[side])
            continue;
        builder->highest =
            MAX(builder->highest, MAX(shown[side]->old_number, shown[side]->new_number));
        for (size_t i = 0; i < builder->comment_count; i++) {
            const struct comment *comment = builder->comments[i];
            if (document_comment_is_on(comment, &builder->document->sections[builder->section],
                                       shown[side]))
                add_row(builder, ROW_COMMENT, text_or(comment->text, ""))->line = shown[side];
        }
    }
}

/* Removed lines and the added ones after them are taken to replace each other in order. */
static const struct patch_line *add_change(struct row_builder *builder,
                                           const struct patch_line *old,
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
    for (int i = 0; i < (builder->side_by_side ? MAX(removed, added) : removed); i++)
        add_line(builder, i < removed ? old + i : NULL, i < added ? fresh + i : NULL);
    if (remark)
        add_line(builder, remark, NULL);
    for (int i = 0; !builder->side_by_side && i < added; i++)
        add_line(builder, fresh + i, i < removed ? old + i : NULL);
    return fresh + added;
}

/* Lines `first` up to `end` of the new version; `shift` leads to their old numbers. */
static void add_context(struct row_builder *builder, int first, int end, int shift)
{
    struct section *section = &builder->document->sections[builder->section];
    for (int number = MAX(first, 1); number < MIN(end, section->line_count + 1); number++) {
        struct patch_line *line = &section->lines[number - 1];
        line->old_number = number + shift;
        add_line(builder, line, builder->side_by_side ? line : NULL);
    }
}

static void add_hunks(struct row_builder *builder, const struct patch_file *file)
{
    const struct document *document = builder->document;
    int unshown = 1; /* the first line that no hunk has shown yet */
    for (size_t i = 0; i < file->hunk_count; i++) {
        builder->hunk = (int)(file->first_hunk + i);
        const struct patch_hunk *hunk = &document->patch.hunks[builder->hunk];
        int more = document->context[builder->hunk], end = hunk->new_start + hunk->new_count;
        add_row(builder, ROW_HUNK, NULL);
        add_context(builder, MAX(unshown, hunk->new_start - more), hunk->new_start,
                    hunk->old_start - hunk->new_start);
        const struct patch_line *line = document->patch.lines + hunk->first,
                                *limit = line + hunk->count;
        while (line < limit) {
            if (line->sign == '-' || line->sign == '+') {
                line = add_change(builder, line, limit);
                continue;
            }
            bool new_side_only =
                builder->side_by_side && line->sign == '\\' && line[-1].sign == '+';
            add_line(builder, new_side_only ? NULL : line, builder->side_by_side ? line : NULL);
            line++;
        }
        unshown = i + 1 < file->hunk_count ? MIN(end + more, hunk[1].new_start) : end + more;
        add_context(builder, end, unshown, hunk->old_start + hunk->old_count - end);
    }
}

int document_indent(const struct document *document, enum row_kind kind, bool side_by_side)
{
    if (kind == ROW_LINE)
        return (side_by_side ? 1 : 2) * (document->digits + 1) + 1;
    return kind == ROW_COMMENT ? 2 * document->digits + 3 : kind == ROW_MESSAGE ? 0 : 2;
}

struct patch_line document_text(const struct document *document, const struct diff_row *row,
                                int side)
{
    const struct patch_line *line = side ? row->other : row->line;
    if (row->kind != ROW_LINE && row->text && !side)
        return (struct patch_line){row->text, (int)strlen(row->text)};
    if (row->kind != ROW_LINE || !line)
        return (struct patch_line){""};
    struct patch_line shown = *line;
    shown.length -= document->sections[row->section].crlf && shown.length &&
                    shown.text[shown.length - 1] == '\r';
    return shown;
}

int document_part_end(const struct document *document, const struct diff_row *row, int side)
{
    bool goes_on = row + 1 < document->rows + document->row_count && row[1].part;
    return goes_on ? row[1].starts[side] : document_text(document, row, side).length;
}

static void wrap_rows(struct document *document, bool side_by_side)
{
    enum { FEWEST_COLS = 8 };
    AUTO_FREE struct diff_row *rows = document->rows;
    size_t count = document->row_count;
    document->rows = NULL;
    document->row_count = 0;
    EACH (row, rows, count) {
        int sides = side_by_side && row->kind == ROW_LINE ? 2 : 1;
        int cols = (document->wrap_cols - (sides - 1)) / sides -
                   document_indent(document, row->kind, side_by_side);
        const struct patch_line lines[] = {document_text(document, row, 0),
                                           document_text(document, row, 1)};
        if (row->kind == ROW_FILE)
            document->sections[row->section].row = (int)document->row_count;
        for (bool more = true; more; row->part++) {
            ARRAY_PUSH(document->rows, document->row_count) = *row;
            more = false;
            for (int side = 0; side < sides && row->kind != ROW_FILE; side++) {
                row->starts[side] =
                    line_wrap(&lines[side], row->starts[side], MAX(cols, FEWEST_COLS));
                more |= row->starts[side] < lines[side].length;
            }
        }
    }
}

void document_lay_out(struct document *document, bool side_by_side,
                      const struct comment_list *comments, const char *repo)
{
    struct row_builder builder = {document, side_by_side, .section = -1, .hunk = -1};
    free(document->rows);
    document->rows = NULL;
    document->row_count = 0;
    for (size_t i = 0; i < document->message.count; i++)
        add_row(&builder, ROW_MESSAGE, document->message.items[i]);
    for (int i = 0; i < document->section_count; i++) {
        struct section *section = &document->sections[i];
        if (document->row_count && !(i && section[-1].read && section->read))
            add_row(&builder, ROW_BLANK, NULL);
        builder.section = i;
        builder.hunk = -1;
        section->row = (int)document->row_count;
        add_row(&builder, ROW_FILE, section->path);
        for (size_t k = 0; k < section->reasons.count; k++)
            add_row(&builder, ROW_FLAG, section->reasons.items[k] + (k > 0));
        builder.comment_count = 0;
        EACH (comment, comments->items, comments->count)
            if (text_equal(comment->repo, repo) && text_equal(comment->path, section->path))
                ARRAY_PUSH(builder.comments, builder.comment_count) = comment;
        if (!section->read && section->folded)
            add_row(&builder, ROW_FOLD, section->fold);
        else if (!section->read)
            add_hunks(&builder, section->file);
    }
    free(builder.comments);
    document->digits = MAX(snprintf(NULL, 0, "%d", builder.highest), 3);
    if (document->wrap_cols)
        wrap_rows(document, side_by_side);
}

int document_find_row(const struct document *document, const struct diff_row *row)
{
    if (row->section < 0 || row->section >= document->section_count)
        return 0;
    int side = !row->line || row->starts[1] > row->starts[0];
    const struct patch_line *line = side ? row->other : row->line;
    int start = row->kind == ROW_LINE ? row->starts[side] : 0;
    int nearest = document->sections[row->section].row, same = -1, partner = -1;
    for (int i = nearest; i < (int)document->row_count && document->rows[i].section == row->section;
         i++) {
        const struct diff_row *here = &document->rows[i];
        if (line && here->line == line && here->kind == ROW_LINE && here->starts[0] <= start)
            same = i;
        if (line && here->other == line && here->starts[1] <= start)
            partner = i;
        if (here->kind == ROW_HUNK && here->hunk == row->hunk)
            nearest = i;
    }
    return same >= 0 ? same : partner >= 0 ? partner : nearest;
}
