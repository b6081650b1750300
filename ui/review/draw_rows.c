/* The diff itself. Only the rows in sight are looked at, so its length costs nothing. */
#include "ui/review/review.h"

#include "base/text.h"
#include "ui/review/words.h"

enum { TAB_STOP = 4, MARGIN = 3, BYTES_PER_COLUMN = 16 };

/* Appends how the character at `at` is shown, and returns its length. Marks stay with it. */
static int add_character(struct buf *shown, const struct patch_line *line, int at, int col,
                         bool *odd)
{
    int32_t code;
    int length = (int)text_decode(line->text + at, line->length - at, &code);
    *odd = risk_is_invisible(code);
    if (code == '\t')
        buf_printf(shown, "%*s", TAB_STOP - col % TAB_STOP, "");
    else if (*odd)
        buf_printf(shown, "<U+%04X>", code);
    else
        text_add_safe(shown, line->text + at, length, TEXT_ONE_LINE);
    *odd |= code != '\t' && (int)shown->length != length;
    for (int step; !*odd && code != '\t' && at + length < line->length; length += step) {
        step = (int)text_decode(line->text + at + length, line->length - at - length, &code);
        if (code < 0x300 || text_code_width(code) || risk_is_invisible(code))
            break;
        buf_add(shown, line->text + at + length, step);
    }
    return length;
}

static enum role role_of(const struct patch_line *line, bool changed)
{
    switch (line->sign) {
    case '+':
        return changed ? ROLE_DIFF_ADDED_WORD : ROLE_DIFF_ADDED;
    case '-':
        return changed ? ROLE_DIFF_REMOVED_WORD : ROLE_DIFF_REMOVED;
    default:
        return line->sign == ' ' ? ROLE_TEXT : ROLE_MUTED;
    }
}

static void draw_code(const struct review *review, const struct diff_row *row,
                      struct patch_line line, const struct patch_line *other, struct canvas canvas)
{
    int limit = BYTES_PER_COLUMN * (review->shift + canvas.cols);
    bool cut = line.length > limit;
    line.length = MIN(line.length, limit);
    AUTO_FREE bool *changed = mem_alloc(line.length + 1);
    if (other && !cut && other->sign != line.sign)
        words_compare(&line, other, changed);
    if (review->document.sections[row->section].crlf && line.length &&
        line.text[line.length - 1] == '\r')
        line.length--;
    draw_printf(canvas, 0, 0, role_of(&line, false), "%c", line.sign);
    struct canvas code = draw_part(canvas, 1, 0, canvas.cols, 1);
    int size = review->sought ? (int)strlen(review->sought) : 0;
    int match = size ? words_find(line.text, line.length, 0, review->sought) : -1;
    AUTO_BUF struct buf shown = {0};
    int col = 0;
    for (int at = 0, step; at < line.length && col - review->shift <= code.cols; at += step) {
        bool odd;
        buf_truncate(&shown, 0);
        step = add_character(&shown, &line, at, col, &odd);
        if (match >= 0 && at >= match + size)
            match = words_find(line.text, line.length, at, review->sought);
        enum role role = match >= 0 && at >= match ? ROLE_MATCH
                         : odd && !changed[at]     ? ROLE_WARNING
                                                   : role_of(&line, changed[at]);
        int width = text_width(buf_text(&shown));
        if (col + width > review->shift)
            draw_text(code, col - review->shift, 0, role, buf_text(&shown));
        col += width;
    }
    if (cut || col - review->shift > code.cols)
        draw_text(code, code.cols - 1, 0, ROLE_WARNING, "›");
}

static int draw_number(struct canvas canvas, int col, int digits, int number)
{
    if (number)
        draw_printf(canvas, col, 0, ROLE_MUTED, "%*d", digits, number);
    return col + digits + 1;
}

static void draw_lines(const struct review *review, const struct diff_row *row,
                       struct canvas canvas)
{
    int digits = review->document.digits, half = canvas.cols / 2;
    if (!review->side_by_side) {
        int col = draw_number(canvas, draw_number(canvas, 0, digits, row->line->old_number), digits,
                              row->line->new_number);
        draw_code(review, row, *row->line, row->other, draw_part(canvas, col, 0, canvas.cols, 1));
        return;
    }
    draw_text(canvas, half, 0, ROLE_BORDER, "│");
    for (int is_new = 0; is_new <= 1; is_new++) {
        const struct patch_line *line = is_new ? row->other : row->line;
        struct canvas side = draw_part(canvas, is_new ? half + 1 : 0, 0, half, 1);
        if (!line)
            continue;
        int col = draw_number(side, 0, digits, is_new ? line->new_number : line->old_number);
        draw_code(review, row, *line, is_new ? row->line : row->other,
                  draw_part(side, col, 0, half, 1));
    }
}

static void draw_heading(const struct section *section, enum taken taken, struct canvas line)
{
    struct canvas room = draw_part(
        line, 0, 0, review_draw_counts(line, section->file->added, section->file->removed), 1);
    int col = section->read ? draw_text(room, 0, 0, ROLE_GOOD, "✓ ") : 0;
    col = draw_text(room, col, 0, section->read ? ROLE_MUTED : ROLE_DIFF_FILE, section->path);
    if (taken)
        col = draw_text(room, col + 2, 0, ROLE_GOOD, taken_names[taken]);
    draw_printf(room, col + 2, 0, ROLE_MUTED, "%s%s%s", section->detail,
                *section->detail && section->crlf ? ", " : "", section->crlf ? "CRLF" : "");
}

static void draw_row(const struct review *review, const struct diff_row *row, struct canvas line)
{
    const struct document *document = &review->document;
    const struct section *section = &document->sections[MAX(row->section, 0)];
    struct canvas text = draw_part(line, 1, 0, line.cols, 1);
    if (row->kind != ROW_BLANK && row->section >= 0 &&
        (section->picked || (row->hunk >= 0 && document->picked[row->hunk])))
        draw_text(line, 0, 0, ROLE_ACCENT, "┃");
    if (row->kind == ROW_LINE) {
        draw_lines(review, row, text);
    } else if (row->kind == ROW_FILE) {
        draw_heading(section, review_taken(review, section, NULL), text);
    } else if (row->kind == ROW_HUNK) {
        const struct patch_hunk *hunk = &document->patch.hunks[row->hunk];
        int col = draw_printf(text, 0, 0, ROLE_DIFF_HUNK, "@@ %zu of %zu ",
                              row->hunk - section->file->first_hunk + 1, section->file->hunk_count);
        if (review_taken(review, section, hunk))
            col = draw_text(text, col, 0, ROLE_GOOD, "accepted ");
        draw_printf(text, col, 0, ROLE_MUTED, "%.*s", hunk->heading_length, hunk->heading);
    } else if (row->kind == ROW_FLAG) {
        draw_printf(text, -review->shift, 0, ROLE_WARNING, "! %s", row->text);
    } else if (row->kind == ROW_COMMENT) {
        draw_printf(text, 2 * document->digits + 1, 0, ROLE_ACCENT, "└ %s", row->text);
    } else if (row->kind == ROW_MESSAGE) {
        draw_text(text, -review->shift, 0, row == document->rows ? ROLE_MUTED : ROLE_TEXT,
                  row->text);
    }
}

void review_draw_rows(struct review *review, struct canvas canvas)
{
    struct place *place = &review->places[PANEL_DIFF];
    const struct diff_row *rows = review->document.rows;
    int count = (int)review->document.row_count;
    place->area = canvas;
    /* Some lines below the cursor stay in sight. */
    int below = MIN(place->current + MIN(MARGIN, canvas.rows / 3), count - 1);
    place->top = draw_scroll_to(MAX(place->top, below - canvas.rows + 1), place->current, count,
                                canvas.rows);
    for (int i = place->top; i < MIN(count, place->top + canvas.rows); i++) {
        struct canvas line = draw_line(canvas, i - place->top);
        if (i == place->current && review->focus == PANEL_DIFF)
            line = draw_backdrop(line, ROLE_CURRENT);
        else if (rows[i].kind == ROW_FILE)
            line = draw_backdrop(line, ROLE_BAR);
        draw_row(review, &rows[i], line);
    }
}
