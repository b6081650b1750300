#include "ui/core/painter.h"

#include "ui/core/screen.h"

enum { UNKNOWN = -1, SHORT_GAP = 4, WORTH_ERASING = 8, SMALL_FRAME = 256 };

struct painter {
    struct abilities abilities;
    int cols, rows;
    struct cell *shown;
    struct buf frame;
    int col, row; /* of the terminal's cursor */
    struct style pen;
    bool pen_known;
    struct screen_cursor cursor;
    bool cursor_known;
};

struct rgb {
    int r, g, b;
};

static const int cube_levels[] = {0, 95, 135, 175, 215, 255};

static struct rgb to_rgb(uint32_t colour)
{
    int value = colour & COLOUR_VALUE;
    if (colour & COLOUR_RGB)
        return (struct rgb){value >> 16, value >> 8 & 255, value & 255};
    if (value >= 232)
        return (struct rgb){value * 10 - 2312, value * 10 - 2312, value * 10 - 2312};
    value -= 16;
    return (struct rgb){cube_levels[value / 36], cube_levels[value / 6 % 6],
                        cube_levels[value % 6]};
}

static int distance(struct rgb a, struct rgb b)
{
    return (a.r - b.r) * (a.r - b.r) + (a.g - b.g) * (a.g - b.g) + (a.b - b.b) * (a.b - b.b);
}

static int cube_index(int value)
{
    return value < 48 ? 0 : value < 115 ? 1 : (value - 35) / 40;
}

static uint32_t nearest_of_256(struct rgb rgb)
{
    uint32_t cube =
        COLOUR_INDEXED | (16 + 36 * cube_index(rgb.r) + 6 * cube_index(rgb.g) + cube_index(rgb.b));
    uint32_t grey = COLOUR_INDEXED | (232 + CLAMP(((rgb.r + rgb.g + rgb.b) / 3 - 3) / 10, 0, 23));
    return distance(rgb, to_rgb(grey)) < distance(rgb, to_rgb(cube)) ? grey : cube;
}

/* By hue, not by distance, which would turn every soft colour grey. */
static int nearest_of_16(struct rgb rgb)
{
    int high = MAX(rgb.r, MAX(rgb.g, rgb.b)), low = MIN(rgb.r, MIN(rgb.g, rgb.b));
    if (high - low < 40)
        return high < 64 ? 0 : high < 160 ? 8 : high < 225 ? 7 : 15;
    int middle = (high + low) / 2;
    return (rgb.r > middle) | (rgb.g > middle) << 1 | (rgb.b > middle) << 2 | (high > 215) << 3;
}

uint32_t painter_reduce(uint32_t colour, enum colour_depth depth)
{
    if (colour == COLOUR_DEFAULT || depth == DEPTH_NONE)
        return COLOUR_DEFAULT;
    if (depth == DEPTH_RGB || (depth == DEPTH_256 && colour & COLOUR_INDEXED))
        return colour;
    if (depth == DEPTH_256)
        return nearest_of_256(to_rgb(colour));
    bool basic = colour & COLOUR_INDEXED && (colour & COLOUR_VALUE) < 16;
    int index = basic ? (int)(colour & COLOUR_VALUE) : nearest_of_16(to_rgb(colour));
    return COLOUR_INDEXED | (depth == DEPTH_16 ? index : index == 8 ? 7 : index & 7);
}

/* `base` is 30 for text, 40 for the background and 50 for underlines. */
static void add_colour(struct painter *painter, uint32_t colour, int base)
{
    colour = painter_reduce(colour, painter->abilities.depth);
    int value = colour & COLOUR_VALUE;
    if (colour & COLOUR_RGB)
        buf_printf(&painter->frame, ";%d;2;%d;%d;%d", base + 8, value >> 16, value >> 8 & 255,
                   value & 255);
    else if (colour && (value >= 16 || base == 50))
        buf_printf(&painter->frame, ";%d;5;%d", base + 8, value);
    else if (colour)
        buf_printf(&painter->frame, ";%d", value < 8 ? base + value : base + 52 + value);
}

static void set_pen(struct painter *painter, const struct style *style)
{
    static const struct {
        unsigned flag;
        const char *code;
    } attributes[] = {{STYLE_BOLD, ";1"},  {STYLE_FAINT, ";2"},   {STYLE_ITALIC, ";3"},
                      {STYLE_BLINK, ";5"}, {STYLE_REVERSE, ";7"}, {STYLE_HIDDEN, ";8"},
                      {STYLE_STRIKE, ";9"}};
    if (painter->pen_known && memcmp(style, &painter->pen, sizeof *style) == 0)
        return;
    const struct abilities *can = &painter->abilities;
    unsigned flags = style->flags & ~(can->italic ? 0 : STYLE_ITALIC);
    buf_add_text(&painter->frame, "\033[0");
    for (size_t i = 0; i < COUNT(attributes); i++)
        if (flags & attributes[i].flag)
            buf_add_text(&painter->frame, attributes[i].code);
    if (style->underline > UNDERLINE_SINGLE && can->styled_underline)
        buf_printf(&painter->frame, ";4:%d", style->underline);
    else if (style->underline)
        buf_add_text(&painter->frame, ";4");
    add_colour(painter, style->fg, 30);
    add_colour(painter, style->bg, 40);
    if (style->underline && can->styled_underline)
        add_colour(painter, style->underline_colour, 50);
    buf_add_char(&painter->frame, 'm');
    painter->pen = *style;
    painter->pen_known = true;
}

static void move_to(struct painter *painter, int col, int row)
{
    if (painter->col != col || painter->row != row)
        buf_printf(&painter->frame, "\033[%d;%dH", row + 1, col + 1);
    painter->col = col;
    painter->row = row;
}

static bool is_ascii(const struct cell *cell)
{
    return cell->width == 1 && (!cell->text[0] || !cell->text[1]);
}

/* Every terminal gives one cell to Latin letters, box drawing, blocks and braille. */
static bool has_certain_width(const struct cell *cell)
{
    const unsigned char *text = (const unsigned char *)cell->text;
    bool latin = text[0] >= 0xc3 && text[0] <= 0xc9 && !text[2];
    bool drawing = text[0] == 0xe2 && !text[3] &&
                   (text[1] == 0x94 || text[1] == 0x95 || (text[1] == 0x96 && text[2] < 0xa0) ||
                    (text[1] >= 0xa0 && text[1] <= 0xa3));
    return is_ascii(cell) || (cell->width == 1 && (latin || drawing));
}

static char ascii_for(const struct cell *cell)
{
    if (strncmp(cell->text, "\xe2\x94", 2) != 0 && strncmp(cell->text, "\xe2\x95", 2) != 0)
        return '?';
    return strcmp(cell->text, "─") == 0 ? '-' : strcmp(cell->text, "│") == 0 ? '|' : '+';
}

/*
 * Terminals disagree on the width of emoji and of newer characters. So such a cell is cleared
 * first, in case the terminal's glyph is narrower, and the cursor is placed anew after it. Returns
 * how many cells after it must be painted again, in case the glyph was wider.
 */
static int put_cell(struct painter *painter, int col, int row, const struct cell *cell)
{
    move_to(painter, col, row);
    set_pen(painter, &cell->style);
    if (!painter->abilities.utf8 && !is_ascii(cell)) {
        buf_printf(&painter->frame, "%-*c", cell->width, ascii_for(cell));
    } else if (has_certain_width(cell)) {
        buf_add_text(&painter->frame, cell->text[0] ? cell->text : " ");
    } else {
        buf_printf(&painter->frame, "%*s\033[%dG%s", cell->width, "", col + 1, cell->text);
        painter->col = UNKNOWN;
        return (int)strlen(cell->text) / 2;
    }
    painter->col = col + cell->width < painter->cols ? col + cell->width : UNKNOWN;
    return 0;
}

static bool is_plain_blank(const struct cell *cell)
{
    static const struct cell blank = {.width = 1};
    return memcmp(cell, &blank, sizeof blank) == 0;
}

void painter_row(struct painter *painter, int row, const struct cell *cells)
{
    struct cell *shown = painter->shown + (size_t)row * painter->cols;
    int cols = painter->cols, end = cols;
    while (end > 0 && is_plain_blank(&cells[end - 1]))
        end--;
    for (int col = 0, forced_until = 0; col < cols; col += MAX(cells[col].width, 1)) {
        size_t size = MIN(MAX(cells[col].width, 1), cols - col) * sizeof *cells;
        if (!cells[col].width ||
            (col >= forced_until && memcmp(&cells[col], &shown[col], size) == 0))
            continue;
        if (col >= end && cols - col > WORTH_ERASING) {
            move_to(painter, col, row);
            set_pen(painter, &cells[col].style);
            buf_add_text(&painter->frame, "\033[K");
            break;
        }
        /* A few unchanged cells are cheaper than a move. */
        while (painter->row == row && painter->col != UNKNOWN && painter->col < col &&
               col - painter->col <= SHORT_GAP && is_ascii(&cells[painter->col]))
            put_cell(painter, painter->col, row, &cells[painter->col]);
        int spill = put_cell(painter, col, row, &cells[col]);
        forced_until = MAX(forced_until, col + cells[col].width + spill);
    }
    memcpy(shown, cells, cols * sizeof *cells);
}

void painter_finish(struct painter *painter, struct screen_cursor cursor, struct buf *out)
{
    struct screen_cursor *shown = &painter->cursor;
    bool large = painter->frame.length > SMALL_FRAME;
    bool was_visible = !painter->cursor_known || shown->visible;
    if (large && painter->abilities.modern)
        buf_add_text(out, "\033[?2026h");
    if (was_visible && (large || !cursor.visible)) {
        buf_add_text(out, "\033[?25l");
        was_visible = false;
    }
    if (cursor.visible) {
        move_to(painter, cursor.col, cursor.row);
        if (cursor.shape != shown->shape && painter->abilities.modern)
            buf_printf(&painter->frame, "\033[%d q", cursor.shape);
        if (!was_visible || !painter->cursor_known)
            buf_add_text(&painter->frame, "\033[?25h");
        shown->shape = cursor.shape;
    }
    shown->visible = cursor.visible;
    painter->cursor_known = true;
    buf_add(out, painter->frame.data, painter->frame.length);
    buf_truncate(&painter->frame, 0);
    if (large && painter->abilities.modern)
        buf_add_text(out, "\033[?2026l");
}

struct painter *painter_new(struct abilities abilities, int cols, int rows)
{
    struct painter *painter = mem_alloc(sizeof *painter);
    *painter = (struct painter){
        abilities,      cols,          rows, mem_alloc((size_t)cols * rows * sizeof(struct cell)),
        .col = UNKNOWN, .row = UNKNOWN};
    return painter;
}

void painter_free(struct painter *painter)
{
    if (painter) {
        buf_free(&painter->frame);
        free(painter->shown);
        free(painter);
    }
}
