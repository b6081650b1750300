/* Walks a sheet a character at a time. A motion with nowhere to go stops at the sheet's end. */
#include "term/motion.h"

#include "base/text.h"

#include <utf8proc.h>

enum kind { KIND_SPACE, KIND_WORD, KIND_MARK };

static enum kind kind_at(struct sheet *sheet, struct spot spot)
{
    uint32_t code = sheet_code(sheet, spot);
    utf8proc_category_t category = utf8proc_category(code);
    if (category == UTF8PROC_CATEGORY_ZS)
        return KIND_SPACE;
    bool word = category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_PC;
    return word ? KIND_WORD : KIND_MARK;
}

typedef bool step_fn(struct sheet *sheet, struct spot *spot);

/* The last character, in the step's direction, of the run that `spot` is in. */
static struct spot run_end(struct sheet *sheet, struct spot spot, step_fn *step)
{
    enum kind kind = kind_at(sheet, spot);
    for (struct spot next = spot; step(sheet, &next) && kind_at(sheet, next) == kind;)
        spot = next;
    return spot;
}

/* The next character that is no space, or `spot` if there is none. */
static struct spot next_text(struct sheet *sheet, struct spot spot, step_fn *step)
{
    for (struct spot next = spot; step(sheet, &next);) {
        if (kind_at(sheet, next) != KIND_SPACE)
            return next;
    }
    return spot;
}

static struct spot next_run_end(struct sheet *sheet, struct spot spot, step_fn *step)
{
    spot = next_text(sheet, spot, step);
    return kind_at(sheet, spot) == KIND_SPACE ? spot : run_end(sheet, spot, step);
}

struct spot motion_word_next(struct sheet *sheet, struct spot spot)
{
    if (kind_at(sheet, spot) != KIND_SPACE)
        spot = run_end(sheet, spot, sheet_next);
    return next_text(sheet, spot, sheet_next);
}

struct spot motion_word_end(struct sheet *sheet, struct spot spot)
{
    return next_run_end(sheet, spot, sheet_next);
}

struct spot motion_word_previous(struct sheet *sheet, struct spot spot)
{
    return next_run_end(sheet, spot, sheet_previous);
}

struct spot motion_first_word(struct sheet *sheet, struct spot spot)
{
    struct spot start = {sheet_line_start(sheet, spot.line), 0};
    if (kind_at(sheet, start) != KIND_SPACE)
        return start;
    struct spot word = next_text(sheet, start, sheet_next);
    return word.line <= sheet_line_end(sheet, spot.line) ? word : start;
}

struct spot motion_line_end(struct sheet *sheet, struct spot spot)
{
    int64_t line = sheet_line_end(sheet, spot.line);
    return sheet_clamp(sheet, (struct spot){line, row_text_end(sheet_row(sheet, line)) - 1});
}

struct spot motion_paragraph(struct sheet *sheet, struct spot spot, bool backward)
{
    int64_t line = spot.line, end = backward ? sheet->first : sheet->last;
    for (bool seen_text = false; line != end; line += backward ? -1 : 1) {
        bool has_text = row_text_end(sheet_row(sheet, line)) > 0;
        if (seen_text && !has_text)
            break;
        seen_text |= has_text;
    }
    return (struct spot){line, 0};
}

static bool in_token(struct sheet *sheet, struct spot spot)
{
    uint32_t code = sheet_code(sheet, spot);
    return kind_at(sheet, spot) == KIND_WORD || (code < 0x80 && strchr("/.-~:?&=%+#@", (int)code));
}

void motion_token(struct sheet *sheet, struct spot spot, struct spot *from, struct spot *to)
{
    *from = *to = spot;
    if (!in_token(sheet, spot))
        return;
    for (struct spot at = spot; sheet_previous(sheet, &at) && in_token(sheet, at);)
        *from = at;
    /* Punctuation at the end belongs to the sentence. */
    for (struct spot at = spot; sheet_next(sheet, &at) && in_token(sheet, at);) {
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

bool motion_match(struct sheet *sheet, const struct needle *needle, struct spot spot,
                  struct spot *last)
{
    for (size_t matched = 0; matched < needle->count;) {
        const struct row *row = sheet_row(sheet, spot.line);
        char text[CLUSTER_SIZE];
        size_t length = spot.col < row->length ? row_text(row, spot.col, text) : 0;
        for (size_t at = 0; at < length && matched < needle->count; matched++) {
            int32_t code;
            at += text_decode(text + at, length - at, &code);
            if ((needle->any_case ? utf8proc_tolower(code) : code) != needle->codes[matched])
                return false;
        }
        *last = spot;
        if (length && matched == needle->count)
            return true;
        if (!length || !sheet_next(sheet, &spot))
            break;
    }
    return false;
}

bool motion_search(struct sheet *sheet, const struct needle *needle, bool backward,
                   struct spot *spot)
{
    struct spot at = *spot, last;
    for (bool went_round = false;;) {
        if (!(backward ? sheet_previous(sheet, &at) : sheet_next(sheet, &at))) {
            if (went_round)
                return false;
            went_round = true;
            at =
                backward ? (struct spot){sheet->last, sheet->cols} : (struct spot){sheet->first, 0};
        }
        if (motion_match(sheet, needle, at, &last)) {
            *spot = at;
            return true;
        }
        if (went_round && (backward ? spot_before(at, *spot) : spot_before(*spot, at)))
            return false;
    }
}
