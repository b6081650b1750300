#include "ui/review/line.h"

#include "base/text.h"
#include "review/risk.h"

enum { TAB_STOP = 4 };

int line_add_character(struct buf *shown, const struct patch_line *line, int at, int col, bool *odd)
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

static bool is_printable_ascii(const struct patch_line *line, int at)
{
    return at >= line->length || (line->text[at] >= ' ' && line->text[at] <= '~');
}

int line_wrap(const struct patch_line *line, int start, int cols)
{
    AUTO_BUF struct buf shown = {0};
    int at = start, after_word = 0;
    for (int col = 0, step; at < line->length; at += step) {
        step = 1;
        if (is_printable_ascii(line, at) && is_printable_ascii(line, at + 1)) {
            col++;
        } else {
            buf_truncate(&shown, 0);
            step = line_add_character(&shown, line, at, col, &(bool){0});
            col += text_width(buf_text(&shown));
        }
        if (col > cols && at > start)
            return after_word ? after_word : at;
        if (col > cols * 2 / 3 && line->text[at] && strchr(" ,;(/", line->text[at]))
            after_word = at + step;
    }
    return at;
}
