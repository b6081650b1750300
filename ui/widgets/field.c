#include "ui/widgets/field.h"

#include "base/text.h"
#include "ui/core/app.h"

enum { LENGTH_LIMIT = 1 << 20, ERASES = 8 };
enum target { TO_PREVIOUS, TO_NEXT, TO_START, TO_END, TO_WORD };

const struct context edit_context = {
    "edit", "Typing",
    (const struct action[]){{"left", "one character left", NULL, TO_PREVIOUS},
                            {"right", "one character right", NULL, TO_NEXT},
                            {"start", "to the start", NULL, TO_START},
                            {"end", "to the end", NULL, TO_END},
                            {"erase", "erase a character", NULL, ERASES | TO_PREVIOUS},
                            {"erase-next", "erase the next character", NULL, ERASES | TO_NEXT},
                            {"erase-word", "erase a word", NULL, ERASES | TO_WORD},
                            {"erase-start", "erase to the start", NULL, ERASES | TO_START},
                            {"erase-end", "erase to the end", NULL, ERASES | TO_END},
                            {0}}};

void field_set(struct field *field, const char *text, bool suggested)
{
    buf_truncate(&field->text, 0);
    buf_add_text(&field->text, text_or(text, ""));
    field->cursor = field->text.length;
    field->suggested = suggested && field->text.length;
}

static size_t find(const struct field *field, enum target target)
{
    const char *text = buf_text(&field->text);
    size_t at = field->cursor;
    if (target == TO_START || target == TO_END)
        return target == TO_START ? 0 : field->text.length;
    if (target == TO_NEXT)
        return text[at] ? at + text_decode(text + at, field->text.length - at, &(int32_t){0}) : at;
    while (at && (target == TO_WORD ? text[at - 1] == ' ' : (text[at - 1] & 0xc0) == 0x80))
        at--;
    while (at && target == TO_WORD && text[at - 1] != ' ')
        at--;
    return at - (at && target == TO_PREVIOUS);
}

static void replace(struct field *field, size_t from, size_t to, const char *text)
{
    AUTO_FREE char *whole = mem_printf("%.*s%s%s", (int)from, buf_text(&field->text), text,
                                       buf_text(&field->text) + to);
    if (strlen(whole) <= LENGTH_LIMIT) {
        field_set(field, whole, false);
        field->cursor = from + strlen(text);
    }
}

static bool edit(struct field *field, const char *name)
{
    for (const struct action *action = edit_context.actions; name && action->name; action++) {
        if (!text_equal(action->name, name))
            continue;
        size_t target = find(field, action->argument & ~ERASES);
        if (action->argument & ERASES)
            replace(field, MIN(target, field->cursor), MAX(target, field->cursor), "");
        else
            field->cursor = target;
        field->suggested = false;
        return true;
    }
    return false;
}

void field_insert(struct field *field, const char *text)
{
    replace(field, field->suggested ? 0 : field->cursor, field->cursor, text);
}

/* Terminals send the ends of pasted lines as returns. */
static void add_pasted_lines(struct buf *out, const char *bytes, size_t length)
{
    for (size_t i = 0; i < length; i++)
        if (bytes[i] && !(bytes[i] == '\n' && i && bytes[i - 1] == '\r'))
            buf_add_char(out, bytes[i] == '\r' ? '\n' : bytes[i]);
}

/* The end of the last line was only copied along. */
static void add_pasted_as_one_line(struct buf *out, const char *bytes, size_t length)
{
    AUTO_BUF struct buf lines = {0};
    add_pasted_lines(&lines, bytes, length);
    while (text_ends(buf_text(&lines), "\n"))
        buf_truncate(&lines, lines.length - 1);
    text_add_safe(out, buf_text(&lines), lines.length, TEXT_KEEP_NEWLINES | TEXT_KEEP_TABS);
}

bool field_input(struct field *field, const struct app *app, const struct input_event *event)
{
    AUTO_BUF struct buf typed = {0};
    if (event->kind == INPUT_PASTE && field->multiline)
        add_pasted_lines(&typed, event->paste, event->paste_length);
    else if (event->kind == INPUT_PASTE)
        add_pasted_as_one_line(&typed, event->paste, event->paste_length);
    else if (event->kind != INPUT_KEY)
        return false;
    else if (event->key.mods || !key_is_character(event->key.code))
        return edit(field, keymap_action(app->keymap, edit_context.name, event->key));
    else
        text_add_code(&typed, event->key.code);
    for (char *gap = field->multiline ? NULL : typed.data; gap && (gap = strpbrk(gap, "\n\t"));)
        *gap = ' ';
    field_insert(field, buf_text(&typed));
    return true;
}

/* Lays the text out from row `-top`, wrapping words. Returns the cursor's row and column. */
static int draw_rows(const struct field *field, struct canvas canvas, int top, int *cursor_col)
{
    const char *text = buf_text(&field->text);
    int row = 0, col = 0, cursor_row = 0;
    for (size_t at = 0, size; at <= field->text.length; at += size) {
        size = text[at] ? text_decode(text + at, field->text.length - at, &(int32_t){0}) : 1;
        AUTO_BUF struct buf shown = {0};
        bool is_blank = !text[at] || text[at] == '\n' || text[at] == '\t';
        text_add_safe(&shown, is_blank ? " " : text + at, size, TEXT_ONE_LINE);
        bool starts_word = !is_blank && at && text[at - 1] == ' ';
        AUTO_FREE char *word =
            starts_word ? mem_strndup(text + at, strcspn(text + at, " \t\n")) : NULL;
        int width = text_width(word && text_width(word) <= canvas.cols ? word : shown.data);
        if (col + width > canvas.cols) {
            row++;
            col = 0;
        }
        if (at == field->cursor) {
            cursor_row = row;
            *cursor_col = col;
        }
        if (at >= field->cursor && row >= top + canvas.rows)
            break;
        if (row >= top && row < top + canvas.rows)
            draw_text(canvas, col, row - top, ROLE_INPUT, shown.data);
        col = text[at] == '\n' ? canvas.cols : col + text_width(shown.data);
    }
    return cursor_row;
}

static void draw_multiline(const struct field *field, struct canvas canvas, bool focused)
{
    int col = 0, row = draw_rows(field, (struct canvas){.cols = canvas.cols}, 0, &col);
    int top = MAX(0, row - canvas.rows + 1);
    draw_rows(field, draw_backdrop(canvas, ROLE_INPUT), top, &col);
    if (focused)
        screen_cursor(canvas, col, row - top);
}

void field_draw(const struct field *field, struct canvas canvas, bool focused)
{
    if (field->multiline) {
        draw_multiline(field, canvas, focused);
        return;
    }
    canvas = draw_backdrop(draw_line(canvas, 0), ROLE_INPUT);
    AUTO_FREE char *shown = mem_strdup(buf_text(&field->text));
    if (field->secret)
        memset(shown, '*', strlen(shown));
    AUTO_FREE char *before = mem_strndup(shown, field->cursor);
    int shift = MAX(0, text_width(before) - canvas.cols + 1);
    draw_text(canvas, -shift, 0, field->suggested && focused ? ROLE_SELECTION : ROLE_INPUT, shown);
    if (focused)
        screen_cursor(canvas, text_width(before) - shift, 0);
}
