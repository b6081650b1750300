/*
 * Operating system commands: titles, links, notifications, the clipboard and colours. Text for
 * people leaves here as one safe, bounded line. A program can read neither the title nor the
 * clipboard.
 */
#include "base/base64.h"
#include "base/text.h"
#include "term/emulator.h"

enum { MAX_TITLE = 256, MAX_NOTICE = 512, MAX_TITLE_STACK = 10 };

static char *safe_line(const char *text, size_t limit)
{
    struct buf line = {0};
    text_add_safe(&line, text, strnlen(text, limit + 4), TEXT_ONE_LINE);
    buf_truncate(&line, text_clip(buf_text(&line), limit));
    return buf_take(&line);
}

/* Reads a field of digits, or an empty one as 0, and steps over its semicolon. Otherwise -1. */
static int take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    const char *end = *text + digits;
    if (!**text || digits > 5 || (*end && *end != ';'))
        return -1;
    int number = (int)strtol(*text, NULL, 10);
    *text = end + (*end == ';');
    return number;
}

void osc_push_title(struct term *term)
{
    if (term->titles.count < MAX_TITLE_STACK)
        strv_add(&term->titles, term_title(term));
}

void osc_pop_title(struct term *term)
{
    if (term->titles.count) {
        free(term->title);
        term->title = term->titles.items[--term->titles.count];
        term->titles.items[term->titles.count] = NULL;
    }
}

static uint32_t colour_in_use(const struct term *term, int index)
{
    if (term->modes.palette.colours[index])
        return term->modes.palette.colours[index];
    if (term->outer.palette.colours[index])
        return term->outer.palette.colours[index];
    return 0;
}

static void answer_colour(struct term *term, int index, const char *terminator)
{
    uint32_t rgb = colour_in_use(term, index);
    if (!rgb && index == PALETTE_CURSOR)
        rgb = colour_in_use(term, PALETTE_FG);
    if (!rgb)
        rgb = palette_default(index);
    bool indexed = index < PALETTE_FG;
    answer_send(term, "\033]%s%d;rgb:%04x/%04x/%04x%s", indexed ? "4;" : "",
                indexed ? index : index - PALETTE_FG + 10, (rgb >> 16 & 255) * 0x101,
                (rgb >> 8 & 255) * 0x101, (rgb & 255) * 0x101, terminator);
}

/* Reads a field that sets that colour, or asks for it. */
static void take_colour(struct term *term, int index, const char **text, const char *terminator)
{
    size_t length = strcspn(*text, ";");
    uint32_t colour = palette_parse(*text, length);
    if (colour)
        term->modes.palette.colours[index] = colour;
    else if (length == 1 && **text == '?')
        answer_colour(term, index, terminator);
    *text += length + ((*text)[length] == ';');
}

static void indexed_colours(struct term *term, const char *text, const char *terminator)
{
    for (int count = 0; count < PALETTE_FG; count++) {
        int index = take_number(&text);
        if (index < 0 || index >= PALETTE_FG)
            return;
        take_colour(term, index, &text, terminator);
    }
}

static void reset_indexed_colours(struct term *term, const char *text)
{
    uint32_t *colours = term->modes.palette.colours;
    if (!*text)
        memset(colours, 0, PALETTE_FG * sizeof *colours);
    for (int index; (index = take_number(&text)) >= 0;)
        if (index < PALETTE_FG)
            colours[index] = 0;
}

static void notify(struct term *term, const char *text)
{
    AUTO_FREE char *line = safe_line(text, MAX_NOTICE);
    if (*line && term->events.notify)
        term->events.notify(term->user, line);
}

static void notify_with_title(struct term *term, const char *text)
{
    int length = (int)strcspn(text, ";");
    const char *body = text + length + (text[length] == ';');
    AUTO_FREE char *joined =
        mem_printf("%.*s%s%s", length, text, length && *body ? ": " : "", body);
    notify(term, joined);
}

static void copy(struct term *term, const char *text)
{
    const char *data = strchr(text, ';');
    AUTO_BUF struct buf bytes = {0};
    /* A request to read is "?", which is not base64. */
    if (data && base64_decode(data + 1, strlen(data + 1), &bytes) && bytes.length &&
        term->events.clipboard)
        term->events.clipboard(term->user, bytes.data, bytes.length);
}

void osc_run(struct term *term, const char *text, const char *terminator)
{
    int command = take_number(&text);
    switch (command) {
    case 0:
    case 2:
        free(term->title);
        term->title = safe_line(text, MAX_TITLE);
        break;
    case 4:
        indexed_colours(term, text, terminator);
        break;
    case 8:
        text = strchr(text, ';');
        term->cursor.pen.link = text ? hyperlink_add(&term->links, text + 1) : 0;
        break;
    case 9: {
        /* ConEmu's commands, such as 4 for progress, share this number. */
        const char *rest = text;
        int subcommand = take_number(&rest);
        if (subcommand < 1 || subcommand > 12)
            notify(term, text);
        break;
    }
    case 10:
    case 11:
    case 12:
        /* Each further field is about the next colour. */
        for (int index = PALETTE_FG + command - 10; index < PALETTE_SIZE; index++)
            take_colour(term, index, &text, terminator);
        break;
    case 52:
        copy(term, text);
        break;
    case 104:
        reset_indexed_colours(term, text);
        break;
    case 110:
    case 111:
    case 112:
        term->modes.palette.colours[PALETTE_FG + command - 110] = 0;
        break;
    case 777:
        if (text_starts(text, "notify;"))
            notify_with_title(term, text + strlen("notify;"));
        break;
    default:
        break;
    }
}
