#include "ui/core/draw.h"

#include "base/text.h"

enum { MOST_MARKS = 4 };

static const struct {
    const char *symbols;
    char ascii;
} fallbacks[] = {
    {"─━–—·", '-'}, {"│┃▏", '|'}, {"╭╮╰╯┌┐└┘├┤┬┴┼", '+'},
    {"▸▶›→⏎", '>'}, {"◂‹←", '<'}, {"●•✓◆", '*'},
    {"○◌", 'o'},    {"◐", '|'},   {"◓", '/'},
    {"◑", '-'},     {"◒", '\\'},  {"△▲↑", '^'},
    {"▾▼↓", 'v'},   {"…", '~'},   {"✗×", 'x'},
    {"“”", '"'},    {"▁", '_'},   {"▂▃░", '.'},
    {"▄▅", '='},    {"▆▇█", '#'}, {"‖", '='},
};

static uint32_t to_ascii(const char *bytes, size_t length)
{
    for (size_t i = 0; i < COUNT(fallbacks); i++)
        if (memmem(fallbacks[i].symbols, strlen(fallbacks[i].symbols), bytes, length))
            return fallbacks[i].ascii;
    return '?';
}

struct canvas draw_part(struct canvas canvas, int col, int row, int cols, int rows)
{
    col = CLAMP(col, 0, canvas.cols);
    row = CLAMP(row, 0, canvas.rows);
    return (struct canvas){canvas.screen,
                           canvas.sheet,
                           canvas.col + col,
                           canvas.row + row,
                           CLAMP(cols, 0, canvas.cols - col),
                           CLAMP(rows, 0, canvas.rows - row),
                           canvas.backdrop};
}

struct canvas draw_line(struct canvas canvas, int row)
{
    return draw_part(canvas, 0, row, canvas.cols, row >= 0);
}

struct canvas draw_backdrop(struct canvas canvas, enum role role)
{
    canvas.backdrop = 0;
    for (int row = 0; row < canvas.rows; row++)
        draw_repeat(canvas, 0, row, canvas.cols, role, " ");
    canvas.backdrop = 1 + role;
    return canvas;
}

/* Draws one character with its marks, and returns its length in bytes. */
static size_t put_character(struct canvas canvas, int *col, int row, enum role role,
                            const char *text, size_t length)
{
    uint32_t codes[MOST_MARKS + 2] = {0};
    int32_t code;
    size_t used = text_decode(text, length, &code);
    int width = text_code_width(code);
    bool plain = code < 0x80 || !screen_has_utf8(canvas.screen);
    codes[0] = code >= 0x80 && plain ? to_ascii(text, used) : (uint32_t)code;
    for (size_t marks = 0, step; used < length && (unsigned char)text[used] >= 0x80; used += step) {
        step = text_decode(text + used, length - used, &code);
        if (text_code_width(code))
            break;
        if (marks < MOST_MARKS && screen_has_utf8(canvas.screen))
            codes[++marks] = code;
    }
    for (int i = 0; i < (plain ? width : MIN(width, 1)); i++)
        screen_put(canvas, *col + i, row, role, codes, plain ? 1 : width);
    *col += width;
    return used;
}

void draw_repeat(struct canvas canvas, int col, int row, int count, enum role role,
                 const char *symbol)
{
    for (int i = 0; i < count; i++)
        put_character(canvas, &col, row, role, symbol, strlen(symbol));
}

int draw_text(struct canvas canvas, int col, int row, enum role role, const char *text)
{
    AUTO_BUF struct buf safe = {0};
    text_add_safe(&safe, text, text ? strnlen(text, 16 * (size_t)(canvas.cols + MAX(-col, 1))) : 0,
                  TEXT_ONE_LINE);
    bool cut = col < canvas.cols && col + text_width(buf_text(&safe)) > canvas.cols;
    struct canvas room = draw_part(canvas, 0, 0, canvas.cols - cut, canvas.rows);
    for (size_t at = 0; at < safe.length && col < room.cols;)
        at += put_character(room, &col, row, role, safe.data + at, safe.length - at);
    if (cut)
        draw_repeat(canvas, canvas.cols - 1, row, 1, role, "…");
    return cut ? canvas.cols : col;
}

int draw_printf(struct canvas canvas, int col, int row, enum role role, const char *format, ...)
{
    AUTO_BUF struct buf text = {0};
    BUF_ADD_FORMATTED(&text, format);
    return draw_text(canvas, col, row, role, buf_text(&text));
}

void draw_right(struct canvas canvas, int end_col, int row, enum role role, const char *text)
{
    draw_text(draw_part(canvas, 0, 0, end_col, canvas.rows), MAX(0, end_col - text_width(text)),
              row, role, text);
}

/* How many bytes go on the next row. */
static size_t wrap_point(const char *text, int cols)
{
    size_t length = strcspn(text, "\n"), space = 0, at = 0;
    for (int width = 0; at < length;) {
        int32_t code;
        size_t step = text_decode(text + at, length - at, &code);
        space = code == ' ' && at ? at : space;
        width += text_code_width(code);
        if (width > cols && at)
            return space ? space : at;
        at += step;
    }
    return length;
}

int draw_paragraph(struct canvas canvas, int row, enum role role, const char *text)
{
    AUTO_FREE char *safe = text_safe(text_or(text, ""), TEXT_KEEP_NEWLINES);
    int count = 0;
    for (const char *next = safe; *next; count++) {
        AUTO_FREE char *line = mem_strndup(next, wrap_point(next, canvas.cols));
        if (row + count < canvas.rows)
            draw_text(canvas, 0, row + count, role, line);
        next += strlen(line);
        next += *next == '\n' || *next == ' ';
    }
    return count;
}

struct canvas draw_box(struct canvas canvas, const char *title, bool focused)
{
    enum role role = focused ? ROLE_BORDER_FOCUS : ROLE_BORDER;
    int right = canvas.cols - 1, bottom = canvas.rows - 1;
    for (int row = 0; row <= bottom; row++) {
        draw_repeat(canvas, 0, row, 1, role, row == 0 ? "╭" : row == bottom ? "╰" : "│");
        draw_repeat(canvas, 1, row, row == 0 || row == bottom ? right - 1 : 0, role, "─");
        draw_repeat(canvas, right, row, 1, role, row == 0 ? "╮" : row == bottom ? "╯" : "│");
    }
    if (title)
        draw_printf(draw_part(canvas, 1, 0, right - 1, 1), 0, 0, focused ? ROLE_HEADING : ROLE_TEXT,
                    " %s ", title);
    return draw_part(canvas, 1, 1, right - 1, bottom - 1);
}

void draw_progress(struct canvas canvas, int percent)
{
    int filled = canvas.cols * CLAMP(percent, 0, 100) / 100;
    draw_repeat(canvas, 0, 0, filled, ROLE_ACCENT, "█");
    draw_repeat(canvas, filled, 0, canvas.cols - filled, ROLE_BORDER, "░");
}

const char *draw_spinner(uint64_t now_ms)
{
    static const char *const frames[] = {"◐", "◓", "◑", "◒"};
    return frames[now_ms / 250 % COUNT(frames)];
}

int draw_scroll_to(int top, int current, int count, int rows)
{
    return CLAMP(CLAMP(top, current - rows + 1, current), 0, count - rows);
}

void draw_name(struct canvas cell, int col, enum role role, const char *name)
{
    int room = cell.cols - col;
    const char *end = strrchr(name, '-');
    if (text_width(name) <= room || !end || text_width(end) > room / 2)
        draw_text(cell, col, 0, role, name);
    else
        draw_printf(cell, col, 0, role, "%.*s…%s", room - text_width(end) - 1, name, end);
}
