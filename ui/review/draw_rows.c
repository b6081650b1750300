/* The diff itself. Only the rows in sight are looked at, so its length costs nothing. */
#include "ui/review/review.h"

#include "base/text.h"
#include "highlight/bat.h"
#include "ui/review/line.h"
#include "ui/review/words.h"

enum { MARGIN = 3, BYTES_PER_COLUMN = 16, LONGEST_COMPARED = 8192 };

/* How a line is painted. Where the theme gives it no background, its text must tell its sign. */
struct look {
    enum role sign, ground, plain, word;
    bool has_syntax;
    bool word_is_ground; /* so that the syntax colours show on it */
};

static struct look look_of(const struct theme *theme, char sign)
{
    if (sign != '+' && sign != '-') {
        enum role role = sign == ' ' ? ROLE_TEXT : ROLE_MUTED;
        return (struct look){role, ROLE_TEXT, role, role, sign == ' '};
    }
    struct look look = sign == '+' ? (struct look){ROLE_DIFF_ADDED, ROLE_DIFF_ADDED_LINE,
                                                   .word = ROLE_DIFF_ADDED_WORD}
                                   : (struct look){ROLE_DIFF_REMOVED, ROLE_DIFF_REMOVED_LINE,
                                                   .word = ROLE_DIFF_REMOVED_WORD};
    const struct style *text = &theme->styles[ROLE_TEXT], *word = &theme->styles[look.word];
    bool tinted = !theme_is_plain(theme, look.ground);
    look.plain = tinted ? ROLE_TEXT : look.sign;
    look.has_syntax = tinted || (sign == '+' && theme->styles[look.sign].bg == text->bg);
    look.word_is_ground = word->fg == text->fg && word->bg != text->bg;
    return look;
}

static enum role token_role(const struct theme *theme, enum token token, enum role plain)
{
    static const enum role roles[] = {[TOKEN_PLAIN] = ROLE_TEXT,
                                      [TOKEN_COMMENT] = ROLE_SYNTAX_COMMENT,
                                      [TOKEN_KEYWORD] = ROLE_SYNTAX_KEYWORD,
                                      [TOKEN_STRING] = ROLE_SYNTAX_STRING,
                                      [TOKEN_CONSTANT] = ROLE_SYNTAX_CONSTANT,
                                      [TOKEN_FUNCTION] = ROLE_SYNTAX_FUNCTION,
                                      [TOKEN_TYPE] = ROLE_SYNTAX_TYPE,
                                      [TOKEN_NAME] = ROLE_SYNTAX_NAME};
    return theme_is_plain(theme, roles[token]) ? plain : roles[token];
}

static void draw_code(const struct review *review, const struct diff_row *row, int side,
                      struct look look, struct canvas code)
{
    const struct document *document = &review->document;
    const struct patch_line *whole = side ? row->other : row->line,
                            *other = side ? row->line : row->other;
    struct patch_line line = document_text(document, row, side);
    int start = row->starts[side], end = document_part_end(document, row, side);
    int size = review->sought ? (int)strlen(review->sought) : 0;
    bool cut = !document->wrap_cols && end > BYTES_PER_COLUMN * (review->shift + code.cols);
    end = cut ? BYTES_PER_COLUMN * (review->shift + code.cols) : end;
    int sought_end = MIN(end + size, line.length);
    line.length = end;

    bool compared = other && other->sign != line.sign && whole->length <= LONGEST_COMPARED;
    AUTO_FREE bool *changed = compared ? mem_alloc(whole->length + 1) : NULL;
    if (compared)
        words_compare(whole, other, changed);
    int token_count;
    bool old = line.sign == '-';
    const uint8_t *tokens = syntax_tokens(&document->sections[row->section].syntax[old],
                                          old ? line.old_number : line.new_number, &token_count);
    struct canvas marked = code;
    marked.backdrop = 1 + look.word;

    int match =
        size ? words_find(line.text, sought_end, MAX(start - size + 1, 0), review->sought) : -1;
    AUTO_BUF struct buf shown = {0};
    int col = 0;
    for (int at = start, step; at < end && col - review->shift <= code.cols; at += step) {
        bool odd, is_changed = compared && changed[at];
        buf_truncate(&shown, 0);
        step = line_add_character(&shown, &line, at, col, &odd);
        if (match >= 0 && at >= match + size)
            match = words_find(line.text, sought_end, at, review->sought);
        enum token token = look.has_syntax && at < token_count ? tokens[at] : TOKEN_PLAIN;
        /* Comments are faint, and would be lost on the stronger background. */
        bool by_word = is_changed && (!look.word_is_ground || token <= TOKEN_COMMENT);
        enum role role = match >= 0 && at >= match ? ROLE_MATCH
                         : by_word                 ? look.word
                         : odd                     ? ROLE_WARNING
                               : token_role(&review->view.app->theme, token, look.plain);
        int width = text_width(buf_text(&shown));
        if (col + width > review->shift)
            draw_text(is_changed && !by_word ? marked : code, col - review->shift, 0, role,
                      buf_text(&shown));
        col += width;
    }
    if (cut || col - review->shift > code.cols)
        draw_text(code, code.cols - 1, 0, ROLE_WARNING, "›");
}

static void draw_side(const struct review *review, const struct diff_row *row, int side,
                      struct canvas canvas)
{
    const struct document *document = &review->document;
    const struct theme *theme = &review->view.app->theme;
    struct patch_line line = document_text(document, row, side);
    if (!line.sign)
        return;
    struct look look = look_of(theme, line.sign);
    if (!canvas.backdrop && !theme_is_plain(theme, look.ground))
        canvas = draw_backdrop(canvas, look.ground);
    int indent = document_indent(document, ROW_LINE, review->side_by_side),
        digits = document->digits;
    const int numbers[] = {side ? line.new_number : line.old_number,
                           review->side_by_side ? 0 : line.new_number};
    for (int i = 0; i < 2 && !row->part; i++)
        if (numbers[i])
            draw_printf(canvas, i * (digits + 1), 0, line.sign == ' ' ? ROLE_MUTED : look.sign,
                        "%*d", digits, numbers[i]);
    if (row->part && row->starts[side] == line.length)
        return;
    if (row->part)
        draw_text(canvas, indent - 1, 0, line.sign == ' ' ? ROLE_MUTED : look.sign,
                  screen_has_utf8(canvas.screen) ? "↪" : ">");
    else
        draw_printf(canvas, indent - 1, 0, look.sign, "%c", line.sign);
    draw_code(review, row, side, look, draw_part(canvas, indent, 0, canvas.cols, 1));
}

static void draw_lines(const struct review *review, const struct diff_row *row,
                       struct canvas canvas)
{
    int half = canvas.cols / 2;
    if (!review->side_by_side) {
        draw_side(review, row, 0, canvas);
        return;
    }
    draw_text(canvas, half, 0, ROLE_BORDER, "│");
    draw_side(review, row, 0, draw_part(canvas, 0, 0, half, 1));
    draw_side(review, row, 1, draw_part(canvas, half + 1, 0, half, 1));
}

/* A row of words, after a mark of two columns or none. Returns the column after them. */
static int draw_words(const struct review *review, const struct diff_row *row, struct canvas canvas,
                      enum role role, const char *mark)
{
    const struct document *document = &review->document;
    int col = document_indent(document, row->kind, false) -
              (row->kind == ROW_COMMENT ? 0 : review->shift);
    if (!row->part)
        draw_text(canvas, col - 2, 0, role, mark);
    return draw_printf(canvas, col, 0, role, "%.*s",
                       document_part_end(document, row, 0) - row->starts[0],
                       row->text + row->starts[0]);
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
        draw_words(review, row, text, ROLE_WARNING, "!");
    } else if (row->kind == ROW_FOLD) {
        AUTO_FREE char *key = context_key_name(review->view.app, "review", "fold");
        int col = draw_words(review, row, text, ROLE_ACCENT, "▸");
        if (*key && !row->text[document_part_end(document, row, 0)])
            draw_printf(text, col, 0, ROLE_MUTED, " · %s opens it", key);
    } else if (row->kind == ROW_COMMENT) {
        draw_words(review, row, text, ROLE_ACCENT, "└");
    } else if (row->kind == ROW_MESSAGE) {
        draw_words(review, row, text, row == document->rows ? ROLE_MUTED : ROLE_TEXT, "");
    }
}

void review_draw_rows(struct review *review, struct canvas canvas)
{
    struct place *place = &review->places[PANEL_DIFF];
    int wrap_cols = review->wraps ? MAX(canvas.cols - 1, 1) : 0;
    if (review->document.wrap_cols != wrap_cols) {
        review->document.wrap_cols = wrap_cols;
        review_lay_out(review);
    }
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
