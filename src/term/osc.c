/*
 * Operating system commands: titles, links, notifications, the clipboard and colour queries. Text
 * for people leaves here as one safe, bounded line. A program can set no colour, and can read
 * neither the title nor the clipboard.
 */
#include "base/base64.h"
#include "base/text.h"
#include "term/emulator.h"

enum { MAX_TITLE = 256, MAX_NOTICE = 512, MAX_TITLE_STACK = 10, PALETTE_SIZE = 256 };

static char *safe_line(const char *text, size_t limit)
{
    struct buf line = {0};
    text_add_safe(&line, text, strnlen(text, limit + 4), TEXT_ONE_LINE);
    buf_truncate(&line, text_clip(buf_text(&line), limit));
    return buf_take(&line);
}

/* Reads a field of digits, and steps over it and its semicolon. -1 if it is anything else. */
static int take_number(const char **text)
{
    size_t digits = strspn(*text, "0123456789");
    const char *end = *text + digits;
    if (!digits || digits > 5 || (*end && *end != ';'))
        return -1;
    int number = (int)strtol(*text, NULL, 10);
    *text = end + (*end == ';');
    return number;
}

static bool take_question(const char **text)
{
    size_t length = strcspn(*text, ";");
    bool question = length == 1 && **text == '?';
    *text += length + ((*text)[length] == ';');
    return question;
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

/* xterm's palette. */
static uint32_t palette_colour(int index)
{
    static const uint32_t basic[] = {
        0x000000, 0xcd0000, 0x00cd00, 0xcdcd00, 0x0000ee, 0xcd00cd, 0x00cdcd, 0xe5e5e5,
        0x7f7f7f, 0xff0000, 0x00ff00, 0xffff00, 0x5c5cff, 0xff00ff, 0x00ffff, 0xffffff,
    };
    static const uint32_t level[] = {0, 95, 135, 175, 215, 255};
    if (index < 16)
        return basic[index];
    if (index >= 232)
        return (8 + 10 * (index - 232)) * 0x010101;
    index -= 16;
    return level[index / 36] << 16 | level[index / 6 % 6] << 8 | level[index % 6];
}

static void answer_colour(struct term *term, const char *prefix, int number, uint32_t rgb,
                          const char *terminator)
{
    answer_send(term, "\033]%s%d;rgb:%04x/%04x/%04x%s", prefix, number, (rgb >> 16 & 255) * 0x101,
                (rgb >> 8 & 255) * 0x101, (rgb & 255) * 0x101, terminator);
}

static void answer_palette(struct term *term, const char *text, const char *terminator)
{
    for (int count = 0; count < PALETTE_SIZE; count++) {
        int index = take_number(&text);
        if (index < 0 || index >= PALETTE_SIZE)
            return;
        if (take_question(&text))
            answer_colour(term, "4;", index, palette_colour(index), terminator);
    }
}

/* Each further field is about the next colour: foreground, background, cursor. */
static void answer_defaults(struct term *term, int number, const char *text, const char *terminator)
{
    for (; number <= 12; number++) {
        uint32_t rgb = number == 11 ? term->default_bg : term->default_fg;
        if (take_question(&text))
            answer_colour(term, "", number, rgb, terminator);
    }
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
        answer_palette(term, text, terminator);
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
        answer_defaults(term, command, text, terminator);
        break;
    case 52:
        copy(term, text);
        break;
    case 777:
        if (text_starts(text, "notify;"))
            notify_with_title(term, text + strlen("notify;"));
        break;
    default:
        break;
    }
}
