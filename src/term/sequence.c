/*
 * Decides what each control, escape sequence and control sequence does. What is not listed here
 * or in answer.c is dropped: it never reaches libvterm.
 */
#include "term/emulator.h"

static void carriage_return(struct term *term)
{
    term->cursor.col = glyph_left_edge(term);
    term->cursor.wrap_pending = false;
}

static void move_along(struct term *term, int by)
{
    int left = glyph_left_edge(term), right = glyph_right_edge(term);
    term->cursor.col = CLAMP(term->cursor.col + by, left, right - 1);
    term->cursor.wrap_pending = false;
}

/*
 * With reverse wrap, the cursor goes on at the end of the row above: by mode 45 only into a row
 * that wrapped, and by mode 1045 into any, and from the top margin to the bottom one.
 */
static void move_back(struct term *term, int count)
{
    const struct modes *modes = &term->modes;
    if (modes->no_autowrap || !(modes->reverse_wrap || modes->reverse_wrap_anywhere)) {
        move_along(term, -count);
        return;
    }
    const struct area *margins = &term->margins;
    int left = glyph_left_edge(term), row = term->cursor.row;
    int col = term->cursor.col - count + term->cursor.wrap_pending;
    int width = margins->right - left, height = margins->bottom - margins->top;
    int rows = col < left ? (left - col + width - 1) / width : 0, moved = 0;
    if (modes->reverse_wrap_anywhere && row >= margins->top) {
        moved = rows;
        row -= rows;
        if (row < margins->top)
            row = margins->bottom - 1 - (margins->top - 1 - row) % height;
    }
    for (; moved < rows && row > 0; moved++, row--)
        if (!modes->reverse_wrap_anywhere && !grid_row(&term->screen->grid, row - 1)->wrapped)
            break;
    vt_move(term, MAX(col + moved * width, left), row);
}

/* libvterm would cross the margins. */
static void move_down(struct term *term, int by)
{
    int row = term->cursor.row;
    int top = row >= term->margins.top ? term->margins.top : 0;
    int bottom = row < term->margins.bottom ? term->margins.bottom : term->rows;
    vt_move(term, term->cursor.col, CLAMP(row + by, top, bottom - 1));
}

void sequence_control(struct term *term, uint8_t byte)
{
    term->last_open = false;
    switch (byte) {
    case '\a':
        if (term->events.bell)
            term->events.bell(term->user);
        break;
    case '\b':
        move_back(term, 1);
        break;
    case '\t':
        if (!term->cursor.wrap_pending)
            vt_csi(term, 0, 'I', 1, 0);
        break;
    case '\n':
    case '\v':
    case '\f':
        vt_index(term);
        if (term->modes.input.newline)
            carriage_return(term);
        break;
    case '\r':
        carriage_return(term);
        break;
    case 0x0e: /* SO */
    case 0x0f: /* SI */
        term->cursor.shift = byte == 0x0e;
        break;
    default:
        break;
    }
}

static void fill_with_e(struct term *term)
{
    vt_set_margins(term, term_area(term));
    for (int at = 0; at < term->rows; at++) {
        struct row *row = grid_row(&term->screen->grid, at);
        row_clear(row, COLOUR_DEFAULT);
        struct slot *slots = row_open(row, 0, term->cols);
        for (int col = 0; col < term->cols; col++)
            slots[col] = (struct slot){'E'};
    }
}

void sequence_escape(struct term *term, const struct csi *escape)
{
    char final = escape->final;
    term->last_open = false;
    if (escape->intermediate >= '(' && escape->intermediate <= '+') {
        term->cursor.charsets[escape->intermediate - '('] = final == 'B' ? 0 : final;
        return;
    }
    switch (CSI_KEY(0, escape->intermediate, final)) {
    case '7': /* DECSC */
        modes_save_cursor(term);
        break;
    case '8': /* DECRC */
        modes_restore_cursor(term);
        break;
    case 'D': /* IND */
        vt_index(term);
        break;
    case 'E': /* NEL */
        vt_index(term);
        carriage_return(term);
        break;
    case 'H': /* HTS */
        vt_escape(term, final);
        break;
    case 'M': /* RI */
        vt_reverse_index(term);
        break;
    case 'N': /* SS2 */
    case 'O': /* SS3 */
        term->single_shift = 2 + final - 'N';
        break;
    case 'n': /* LS2 */
    case 'o': /* LS3 */
        term->cursor.shift = 2 + final - 'n';
        break;
    case 'V': /* SPA */
        term->modes.protection = PROTECTION_ALWAYS;
        term->cursor.pen.is_protected = true;
        break;
    case 'W': /* EPA */
        term->cursor.pen.is_protected = false;
        break;
    case '=': /* DECKPAM */
    case '>': /* DECKPNM */
        term->modes.input.application_keypad = final == '=';
        break;
    case 'Z': /* DECID */
        answer_csi(term, &(struct csi){.final = 'c', .count = 1});
        break;
    case 'c': /* RIS */
        modes_reset(term);
        vt_reset(term);
        break;
    case CSI_KEY(0, '#', '8'): /* DECALN */
        fill_with_e(term);
        break;
    default:
        break;
    }
}

static void erase_cells(struct term *term, const struct csi *csi, int parameter)
{
    term->sparing =
        term->modes.protection >= (csi->leader ? PROTECTION_SELECTIVE : PROTECTION_ALWAYS);
    vt_csi(term, 0, csi->final, parameter, 0);
    term->sparing = false;
}

static void erase(struct term *term, const struct csi *csi)
{
    int part = csi_param(csi, 0, 0);
    if (csi->final == 'J' && part == 3) {
        scrollback_clear(&term->history);
        term->history_just_cleared = true;
        term->history_clears++;
    }
    if (part > 2)
        return;
    /*
     * As in tmux, what a clear wipes can still be scrolled back to. But a program that has just
     * cleared history wants none, and may be about to print it all again.
     */
    if (csi->final == 'J' && part == 2 && !term->history_just_cleared)
        term_add_to_history(term, grid_used_rows(&term->screen->grid));
    term->cursor.wrap_pending &= part == 0;
    erase_cells(term, csi, part);
}

/* libvterm would ignore this above and below the margins. */
static void delete_characters(struct term *term, int count)
{
    struct term_cursor *cursor = &term->cursor;
    cursor->wrap_pending = false;
    if (cursor->col >= term->margins.left && cursor->col < term->margins.right)
        row_shift(term_cursor_row(term), cursor->col, term->margins.right, count, cursor->pen.bg);
}

static void edit_rows(struct term *term, char final, int count)
{
    if (term->cursor.row < term->margins.top || term->cursor.row >= term->margins.bottom)
        return;
    term->deleting_rows = true;
    vt_csi(term, 0, final, count, 0);
    term->deleting_rows = false;
    carriage_return(term);
}

static void set_margins(struct term *term, const struct csi *csi)
{
    struct area margins = term->margins;
    int size = csi->final == 'r' ? term->rows : term->cols;
    int from = csi_param(csi, 0, 1) - 1, to = MIN(csi_param(csi, 1, size), size);
    if (to - from < MIN(size, 2))
        return;
    if (csi->final == 'r')
        vt_set_margins(term, (struct area){from, to, margins.left, margins.right});
    else
        vt_set_margins(term, (struct area){margins.top, margins.bottom, from, to});
}

static bool move_cursor(struct term *term, const struct csi *csi)
{
    int count = csi_param(csi, 0, 1);
    switch (csi->final) {
    case 'A': /* CUU */
    case 'k': /* VPB */
        move_down(term, -count);
        return true;
    case 'B': /* CUD */
    case 'e': /* VPR */
        move_down(term, count);
        return true;
    case 'C': /* CUF */
    case 'a': /* HPR */
        move_along(term, count);
        return true;
    case 'D': /* CUB */
    case 'j': /* HPB */
        move_back(term, count);
        return true;
    case 'E': /* CNL */
    case 'F': /* CPL */
        move_down(term, csi->final == 'E' ? count : -count);
        carriage_return(term);
        return true;
    case 'G': /* CHA */
    case '`': /* HPA */
        vt_move(term, count - 1 + (term->cursor.origin ? term->margins.left : 0), term->cursor.row);
        return true;
    case 'H': /* CUP */
    case 'f': /* HVP */
        term->cursor.wrap_pending = false;
        vt_csi(term, 0, 'H', count, csi_param(csi, 1, 1));
        return true;
    case 'I': /* CHT */
    case 'Z': /* CBT */
    case 'd': /* VPA */
        term->cursor.wrap_pending = false;
        vt_csi(term, 0, csi->final, count, 0);
        return true;
    default:
        return false;
    }
}

static bool edit_screen(struct term *term, const struct csi *csi, int key)
{
    int count = csi_param(csi, 0, 1);
    switch (key) {
    case 'J': /* ED */
    case 'K': /* EL */
    case CSI_KEY('?', 0, 'J'):
    case CSI_KEY('?', 0, 'K'):
        erase(term, csi);
        return true;
    case 'X': /* ECH */
        erase_cells(term, csi, count);
        return true;
    case '@': /* ICH */
        delete_characters(term, -count);
        return true;
    case 'P': /* DCH */
        delete_characters(term, count);
        return true;
    case 'L': /* IL */
    case 'M': /* DL */
        edit_rows(term, csi->final, count);
        return true;
    case 'S':                   /* SU */
    case CSI_KEY(0, '\'', '}'): /* DECIC */
    case CSI_KEY(0, '\'', '~'): /* DECDC */
        vt_csi(term, csi->intermediate, csi->final, count, 0);
        return true;
    case 'T': /* SD. With 0 or more parameters than one, xterm takes it for mouse tracking. */
        if (csi->count == 1 && csi->params[0])
            vt_csi(term, 0, 'T', count, 0);
        return true;
    case 'b': /* REP */
        glyph_repeat(term, count);
        return true;
    default:
        return false;
    }
}

static bool change_setting(struct term *term, const struct csi *csi, int key)
{
    int first = csi_param(csi, 0, 0);
    switch (key) {
    case 'h': /* SM */
    case 'l': /* RM */
    case CSI_KEY('?', 0, 'h'):
    case CSI_KEY('?', 0, 'l'):
        for (int i = 0; i < csi->count; i++)
            modes_set(term, csi->leader, csi->params[i], csi->final == 'h');
        return true;
    case 'g': /* TBC */
        if (first == 0 || first == 3)
            vt_csi(term, 0, 'g', first, 0);
        return true;
    case 'r': /* DECSTBM */
    case 's': /* DECSLRM, or SCOSC */
        if (key == 'r' || term->modes.side_margins)
            set_margins(term, csi);
        else
            modes_save_cursor(term);
        return true;
    case 'u': /* SCORC */
        modes_restore_cursor(term);
        return true;
    case CSI_KEY('>', 0, 'u'):
    case CSI_KEY('<', 0, 'u'):
    case CSI_KEY('=', 0, 'u'):
        modes_keyboard(term, csi);
        return true;
    case CSI_KEY('>', 0, 'm'): /* XTMODKEYS */
    case CSI_KEY('>', 0, 'n'):
        if (first == 4 || csi->params[0] == CSI_OMITTED)
            term->modes.input.modify_other_keys = MIN(csi_param(csi, 1, 0), 2);
        return true;
    case CSI_KEY(0, ' ', 'q'): /* DECSCUSR */
        if (first <= 6)
            term->modes.cursor_shape = first;
        return true;
    case CSI_KEY(0, '"', 'q'): /* DECSCA */
        term->modes.protection = PROTECTION_SELECTIVE;
        if (first <= 2)
            term->cursor.pen.is_protected = first == 1;
        return true;
    case CSI_KEY(0, '!', 'p'): /* DECSTR */
        modes_soft_reset(term);
        return true;
    case 't': /* XTWINOPS */
        if (first == 22 && csi_param(csi, 1, 0) != 1)
            osc_push_title(term);
        if (first == 23 && csi_param(csi, 1, 0) != 1)
            osc_pop_title(term);
        return first >= 22;
    default:
        return false;
    }
}

void sequence_csi(struct term *term, const struct csi *csi)
{
    int key = CSI_KEY(csi->leader, csi->intermediate, csi->final);
    if (key == 'm') {
        sgr_apply(&term->cursor.pen, csi);
        return;
    }
    term->last_open = false;
    if (csi->colons || (key == csi->final && move_cursor(term, csi)))
        return;
    if (!edit_screen(term, csi, key) && !change_setting(term, csi, key))
        answer_csi(term, csi);
}
