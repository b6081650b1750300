/* Walks a sheet a character at a time. A motion with nowhere to go stops at the sheet's end. */
#include "term/motion.h"

#include "base/text.h"

#include <utf8proc.h>

enum kind { KIND_SPACE, KIND_WORD, KIND_MARK };

static enum kind kind_at(struct sheet *sheet, struct position pos)
{
    uint32_t code = sheet_code(sheet, pos);
    utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_ZS)
        return KIND_SPACE;
    bool word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_PC;
    return word ? KIND_WORD : KIND_MARK;
}

typedef bool step_fn(struct sheet *sheet, struct position *pos);

/* The last character, in the step's direction, of the run that `pos` is in. */
static struct position run_end(struct sheet *sheet, struct position pos, step_fn *step)
{
    enum kind kind = kind_at(sheet, pos);
    for (struct position next = pos; step(sheet, &next) && kind_at(sheet, next) == kind;)
        pos = next;
    return pos;
}

/* The next character that is no space, or `pos` if there is none. */
static struct position next_text(struct sheet *sheet, struct position pos, step_fn *step)
{
    for (struct position next = pos; step(sheet, &next);) {
        if (kind_at(sheet, next) != KIND_SPACE)
            return next;
    }
    return pos;
}

static struct position next_run_end(struct sheet *sheet, struct position pos, step_fn *step)
{
    pos = next_text(sheet, pos, step);
    return kind_at(sheet, pos) == KIND_SPACE ? pos : run_end(sheet, pos, step);
}

struct position motion_word_next(struct sheet *sheet, struct position pos)
{
    if (kind_at(sheet, pos) != KIND_SPACE)
        pos = run_end(sheet, pos, sheet_next);
    return next_text(sheet, pos, sheet_next);
}

struct position motion_word_end(struct sheet *sheet, struct position pos)
{
    return next_run_end(sheet, pos, sheet_next);
}

struct position motion_word_previous(struct sheet *sheet, struct position pos)
{
    return next_run_end(sheet, pos, sheet_previous);
}

struct position motion_first_word(struct sheet *sheet, struct position pos)
{
    struct position start = {sheet_line_start(sheet, pos.line), 0};
    if (kind_at(sheet, start) != KIND_SPACE)
        return start;
    struct position word = next_text(sheet, start, sheet_next);
    return word.line <= sheet_line_end(sheet, pos.line) ? word : start;
}

struct position motion_line_end(struct sheet *sheet, struct position pos)
{
    int64_t line = sheet_line_end(sheet, pos.line);
    return sheet_clamp(sheet, (struct position){line, row_text_end(sheet_row(sheet, line)) - 1});
}

struct position motion_paragraph(struct sheet *sheet, struct position pos, bool backward)
{
    int64_t line = pos.line, end = backward ? sheet->first : sheet->last;
    for (bool seen_text = false; line != end; line += backward ? -1 : 1) {
        bool has_text = row_text_end(sheet_row(sheet, line)) > 0;
        if (seen_text && !has_text)
            break;
        seen_text |= has_text;
    }
    return (struct position){line, 0};
}

static bool in_token(struct sheet *sheet, struct position pos)
{
    uint32_t code = sheet_code(sheet, pos);
    return kind_at(sheet, pos) == KIND_WORD || (code < 0x80 && strchr("/.-~:?&=%+#@", (int)code));
}

void motion_token(struct sheet *sheet, struct position pos, struct position *from,
                  struct position *to)
{
    *from = *to = pos;
    if (!in_token(sheet, pos))
        return;
    for (struct position at = pos; sheet_previous(sheet, &at) && in_token(sheet, at);)
        *from = at;
    /* Punctuation at the end belongs to the sentence. */
    for (struct position at = pos; sheet_next(sheet, &at) && in_token(sheet, at);) {
        uint32_t code = sheet_code(sheet, at);
        if (code != '.' && code != ':' && code != '?')
            *to = at;
    }
}

void motion_set_needle(struct needle *needle, const char *text)
{
    free(needle->codes);
    *needle = (struct needle){.any_case = true};
    for (size_t at = 0, length = strlen(text); at < length;) {
        int32_t code;
        at += text_decode(text + at, length - at, &code);
        code = code < 0 ? CLUSTER_REPLACEMENT : code;
        ARRAY_PUSH(needle->codes, needle->count) = code;
        needle->any_case &= utf8proc_tolower(code) == code;
    }
}

bool motion_match(struct sheet *sheet, const struct needle *needle, struct position pos,
                  struct position *last)
{
    for (size_t matched = 0; matched < needle->count;) {
        const struct row *row = sheet_row(sheet, pos.line);
        char text[CLUSTER_SIZE];
        size_t length = pos.col < row->length ? row_text(row, pos.col, text) : 0;
        for (size_t at = 0; at < length && matched < needle->count; matched++) {
            int32_t code;
            at += text_decode(text + at, length - at, &code);
            if ((needle->any_case ? utf8proc_tolower(code) : code) != needle->codes[matched])
                return false;
        }
        *last = pos;
        if (length && matched == needle->count)
            return true;
        if (!length || !sheet_next(sheet, &pos))
            break;
    }
    return false;
}

bool motion_search(struct sheet *sheet, const struct needle *needle, bool backward,
                   struct position *pos)
{
    struct position at = *pos, last;
    for (bool went_round = false;;) {
        if (!(backward ? sheet_previous(sheet, &at) : sheet_next(sheet, &at))) {
            if (went_round)
                return false;
            went_round = true;
            at = backward ? (struct position){sheet->last, sheet->cols}
                          : (struct position){sheet->first, 0};
        }
        if (motion_match(sheet, needle, at, &last)) {
            *pos = at;
            return true;
        }
        if (went_round && (backward ? position_before(at, *pos) : position_before(*pos, at)))
            return false;
    }
}
