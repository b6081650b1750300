/*
 * Answers queries, each at once and in one piece. An answer is typed into the program's input, so
 * it holds only numbers and text from this file: never a title, the clipboard or the query's text.
 */
#include "base/text.h"
#include "term/emulator.h"

#include <strings.h>

/* Until the user's terminal has told its own. Programs divide by these. */
enum { CELL_WIDTH = 8, CELL_HEIGHT = 16 };
enum { MAX_CAPABILITIES = 32 }; /* in one query */

void answer_send(struct term *term, const char *format, ...)
{
    AUTO_BUF struct buf answer = {0};
    BUF_ADD_FORMATTED(&answer, format);
    if (term->events.reply)
        term->events.reply(term->user, answer.data, answer.length);
}

void answer_scheme(struct term *term)
{
    enum scheme scheme = term->outer.scheme;
    answer_send(term, "\033[?997;%dn",
                (int)(scheme ? scheme : palette_scheme(term->outer.palette.colours[PALETTE_BG])));
}

static void answer_status(struct term *term, bool private, int what)
{
    const struct term_cursor *cursor = &term->cursor;
    int row = cursor->row + 1 - (cursor->origin ? term->margins.top : 0);
    int col = cursor->col + 1 - (cursor->origin ? term->margins.left : 0);
    if (what == 5 && !private)
        answer_send(term, "\033[0n");
    else if (what == 996 && private)
        answer_scheme(term);
    else if (what == 6)
        answer_send(term, private ? "\033[?%d;%d;1R" : "\033[%d;%dR", row, col);
}

static void answer_size(struct term *term, int what)
{
    struct cell_size cell =
        term->cell_size.width ? term->cell_size : (struct cell_size){CELL_WIDTH, CELL_HEIGHT};
    if (what == 14)
        answer_send(term, "\033[4;%d;%dt", term->rows * cell.height, term->cols * cell.width);
    else if (what == 16)
        answer_send(term, "\033[6;%d;%dt", cell.height, cell.width);
    else if (what == 18 || what == 19)
        answer_send(term, "\033[%d;%d;%dt", what - 10, term->rows, term->cols);
}

void answer_csi(struct term *term, const struct csi *csi)
{
    int first = csi_param(csi, 0, 0);
    switch (CSI_KEY(csi->leader, csi->intermediate, csi->final)) {
    case 'c': /* DA1: a VT220 with colour and a clipboard */
        if (!first)
            answer_send(term, "\033[?62;22;52c");
        break;
    case CSI_KEY('>', 0, 'c'): /* DA2 */
        if (!first)
            answer_send(term, "\033[>1;10;0c");
        break;
    case CSI_KEY('>', 0, 'q'): /* XTVERSION */
        if (!first)
            answer_send(term, "\033P>|Coppice %s\033\\", PACKAGE_VERSION);
        break;
    case 'n': /* DSR */
    case CSI_KEY('?', 0, 'n'):
        answer_status(term, csi->leader, first);
        break;
    case CSI_KEY(0, '$', 'p'): /* DECRQM */
    case CSI_KEY('?', '$', 'p'):
        answer_send(term, "\033[%s%d;%d$y", csi->leader ? "?" : "", first,
                    modes_status(term, csi->leader, first));
        break;
    case CSI_KEY('?', 0, 'u'):
        answer_send(term, "\033[?%du", term->modes.input.kitty_flags);
        break;
    case CSI_KEY('?', 0, 'm'): /* XTQMODKEYS */
        if (first == 4)
            answer_send(term, "\033[>4;%dm", term->modes.input.modify_other_keys);
        break;
    case 't': /* XTWINOPS */
        answer_size(term, first);
        break;
    default:
        break;
    }
}

/* DECRQSS */
static void answer_setting(struct term *term, const char *name)
{
    AUTO_BUF struct buf value = {0};
    if (text_equal(name, "m")) {
        sgr_describe(&term->cursor.pen, &value);
        buf_add_char(&value, 'm');
    } else if (text_equal(name, "r")) {
        buf_printf(&value, "%d;%dr", term->margins.top + 1, term->margins.bottom);
    } else if (text_equal(name, "s")) {
        buf_printf(&value, "%d;%ds", term->margins.left + 1, term->margins.right);
    } else if (text_equal(name, "\"q")) {
        buf_printf(&value, "%d\"q",
                   term->modes.protection == PROTECTION_SELECTIVE && term->cursor.pen.is_protected);
    } else if (text_equal(name, " q")) {
        buf_printf(&value, "%d q", term->modes.cursor_shape);
    }
    answer_send(term, "\033P%d$r%s\033\\", value.length > 0, buf_text(&value));
}

static char *hex_of(const char *text)
{
    struct buf hex = {0};
    for (; *text; text++)
        buf_printf(&hex, "%02X", (unsigned char)*text);
    return buf_take(&hex);
}

/* XTGETTCAP, for one name in hexadecimal. */
static bool answer_capability(struct term *term, const char *wanted, size_t length)
{
    static const struct {
        const char *name, *value;
    } capabilities[] = {
        {"TN", "xterm-256color"},
        {"name", "xterm-256color"},
        {"Co", "256"},
        {"colors", "256"},
        {"RGB", "8"},
        {"Tc", ""},
        {"Ms", "\033]52;%p1%s;%p2%s\a"},
        {"Smulx", "\033[4:%p1%dm"},
        {"Setulc", "\033[58:2::%p1%{65536}%/%d:%p1%{256}%/%{255}%&%d:%p1%{255}%&%dm"},
        {"Ss", "\033[%p1%d q"},
        {"Se", "\033[0 q"},
        {"Sync", "\033[?2026%?%p1%{1}%-%tl%eh%;"},
    };
    EACH (capability, capabilities, COUNT(capabilities)) {
        if (strlen(capability->name) * 2 != length)
            continue;
        AUTO_FREE char *name = hex_of(capability->name);
        if (strncasecmp(name, wanted, length) == 0) {
            AUTO_FREE char *value = hex_of(capability->value);
            answer_send(term, "\033P1+r%s%s%s\033\\", name, *value ? "=" : "", value);
            return true;
        }
    }
    return false;
}

void answer_dcs(struct term *term, const char *text)
{
    if (text_starts(text, "$q"))
        answer_setting(term, text + 2);
    if (!text_starts(text, "+q"))
        return;
    text++;
    for (int count = 0; *text && count < MAX_CAPABILITIES; count++) {
        size_t length = strcspn(++text, ";");
        if (!answer_capability(term, text, length))
            answer_send(term, "\033P0+r\033\\");
        text += length;
    }
}
