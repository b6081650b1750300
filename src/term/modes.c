/*
 * Modes, the saved cursor, the change of screens, and resets. Each screen has its own saved cursor
 * and keyboard flags, and the alternate screen holds memory only while it is in use.
 */
#include "term/emulator.h"

enum { KEYBOARD_FLAGS = 1 | 4 | 8 | 16 };
enum { PRIVATE = 1 << 16 }; /* marks DEC's modes */

/* The modes that are one flag. */
static const struct flag_mode {
    int number;
    bool inverted;
    size_t offset;
} flag_modes[] = {
    {4, false, offsetof(struct modes, insert)},
    {20, false, offsetof(struct modes, input.newline)},
    {PRIVATE | 1, false, offsetof(struct modes, input.application_cursor)},
    {PRIVATE | 5, false, offsetof(struct modes, reverse_video)},
    {PRIVATE | 7, true, offsetof(struct modes, no_autowrap)},
    {PRIVATE | 12, false, offsetof(struct modes, cursor_blink)},
    {PRIVATE | 25, true, offsetof(struct modes, cursor_hidden)},
    {PRIVATE | 45, false, offsetof(struct modes, reverse_wrap)},
    {PRIVATE | 66, false, offsetof(struct modes, input.application_keypad)},
    {PRIVATE | 69, false, offsetof(struct modes, side_margins)},
    {PRIVATE | 1004, false, offsetof(struct modes, input.focus_events)},
    {PRIVATE | 1045, false, offsetof(struct modes, reverse_wrap_anywhere)},
    {PRIVATE | 2004, false, offsetof(struct modes, input.bracketed_paste)},
    {PRIVATE | 2026, false, offsetof(struct modes, holding)},
    {PRIVATE | 2031, false, offsetof(struct modes, scheme_reports)},
};

static const struct flag_mode *find_flag(int mode)
{
    EACH (flag, flag_modes, COUNT(flag_modes)) {
        if (flag->number == mode)
            return flag;
    }
    return NULL;
}

static bool *flag_in(struct term *term, const struct flag_mode *flag)
{
    return (bool *)((char *)&term->modes + flag->offset);
}

/* These two return 0, the default, for any other mode. */
static enum mouse_tracking tracking_of(int mode)
{
    return mode == (PRIVATE | 9)      ? TRACK_PRESS
           : mode == (PRIVATE | 1000) ? TRACK_CLICK
           : mode == (PRIVATE | 1002) ? TRACK_DRAG
           : mode == (PRIVATE | 1003) ? TRACK_MOTION
                                      : TRACK_NONE;
}

static enum mouse_format format_of(int mode)
{
    return mode == (PRIVATE | 1005)   ? MOUSE_FORMAT_UTF8
           : mode == (PRIVATE | 1006) ? MOUSE_FORMAT_SGR
           : mode == (PRIVATE | 1015) ? MOUSE_FORMAT_URXVT
                                      : MOUSE_FORMAT_X10;
}

void modes_save_cursor(struct term *term)
{
    term->screen->saved = term->cursor;
}

void modes_restore_cursor(struct term *term)
{
    struct term_cursor saved = term->screen->saved;
    saved.pen.link = term->cursor.pen.link;
    term->cursor = saved;
    vt_set_origin(term, saved.origin);
    vt_move(term, saved.col, saved.row);
    term->cursor.wrap_pending = saved.wrap_pending && !term->modes.no_autowrap;
}

static void use_screen(struct term *term, struct term_screen *screen)
{
    if (term->screen == screen)
        return;
    if (screen == &term->alternate) {
        screen->grid = grid_make(term->cols, term->rows);
        term->primary_col = term->cursor.col;
        term->primary_row = term->cursor.row;
    } else {
        grid_free(&term->alternate.grid);
    }
    term->screen = screen;
    term->modes.input.kitty_flags = screen->keyboard[0];
    term->layout++;
}

static void set_screen_mode(struct term *term, int number, bool on)
{
    bool with_cursor = number == 1048 || number == 1049;
    if (on && with_cursor)
        modes_save_cursor(term);
    if (number != 1048)
        use_screen(term, on ? &term->alternate : &term->primary);
    if (on && number == 1049)
        grid_erase(&term->screen->grid, term_area(term), 0);
    if (!on && with_cursor)
        modes_restore_cursor(term);
}

static void drop_side_margins(struct term *term)
{
    struct term_cursor cursor = term->cursor;
    vt_set_margins(term, (struct area){term->margins.top, term->margins.bottom, 0, term->cols});
    vt_move(term, cursor.col, cursor.row);
}

void modes_set(struct term *term, bool private, int number, bool on)
{
    int mode = private ? PRIVATE | number : number;
    struct input_modes *input = &term->modes.input;
    switch (mode) {
    case PRIVATE | 3: /* DECCOLM: the width stays, but the screen is cleared all the same */
        vt_set_margins(term, term_area(term));
        vt_csi(term, 0, 'J', 2, 0);
        break;
    case PRIVATE | 6:
        vt_set_origin(term, on);
        break;
    case PRIVATE | 7:
        term->cursor.wrap_pending &= on;
        break;
    case PRIVATE | 47:
    case PRIVATE | 1047:
    case PRIVATE | 1048:
    case PRIVATE | 1049:
        set_screen_mode(term, number, on);
        break;
    case PRIVATE | 69:
        if (!on && term->modes.side_margins)
            drop_side_margins(term);
        break;
    case PRIVATE | 2026:
        if (on && !term->modes.holding && term->events.before_hold)
            term->events.before_hold(term->user);
        break;
    default:
        break;
    }
    const struct flag_mode *flag = find_flag(mode);
    if (flag)
        *flag_in(term, flag) = on != flag->inverted;
    else if (tracking_of(mode))
        input->mouse_tracking = on ? tracking_of(mode) : TRACK_NONE;
    else if (format_of(mode) && (on || input->mouse_format == format_of(mode)))
        input->mouse_format = on ? format_of(mode) : MOUSE_FORMAT_X10;
}

enum mode_status modes_status(struct term *term, bool private, int number)
{
    int mode = private ? PRIVATE | number : number;
    const struct flag_mode *flag = find_flag(mode);
    bool on;
    if (flag)
        on = *flag_in(term, flag) != flag->inverted;
    else if (tracking_of(mode))
        on = term->modes.input.mouse_tracking == tracking_of(mode);
    else if (format_of(mode))
        on = term->modes.input.mouse_format == format_of(mode);
    else if (mode == (PRIVATE | 6))
        on = term->cursor.origin;
    else if (private && (number == 47 || number == 1047 || number == 1049))
        on = term->screen == &term->alternate;
    else /* 2027 asks whether grapheme clusters take one cell */
        return mode == (PRIVATE | 2027) ? MODE_ALWAYS_SET : MODE_UNKNOWN;
    return on ? MODE_SET : MODE_RESET;
}

void modes_keyboard(struct term *term, const struct csi *csi)
{
    uint8_t *stack = term->screen->keyboard;
    int flags = csi_param(csi, 0, 0) & KEYBOARD_FLAGS, how = csi_param(csi, 1, 1);
    if (csi->leader == '>') {
        memmove(stack + 1, stack, KEYBOARD_STACK_DEPTH - 1);
        stack[0] = flags;
    } else if (csi->leader == '<') {
        int count = MIN(csi_param(csi, 0, 1), KEYBOARD_STACK_DEPTH);
        memmove(stack, stack + count, KEYBOARD_STACK_DEPTH - count);
        memset(stack + KEYBOARD_STACK_DEPTH - count, 0, count);
    } else if (how <= 3) {
        stack[0] = how == 1 ? flags : how == 2 ? stack[0] | flags : stack[0] & ~flags;
    }
    term->modes.input.kitty_flags = stack[0];
}

void modes_soft_reset(struct term *term)
{
    struct modes *modes = &term->modes;
    modes->insert = modes->no_autowrap = modes->side_margins = modes->cursor_hidden = false;
    modes->reverse_wrap = modes->reverse_wrap_anywhere = false;
    modes->input.application_cursor = modes->input.application_keypad = false;
    modes->protection = PROTECTION_NONE;
    struct term_cursor plain = {.col = term->cursor.col, .row = term->cursor.row};
    vt_set_origin(term, false);
    term->cursor = plain;
    vt_clear_margins(term);
    term->screen->saved = (struct term_cursor){0};
    term->single_shift = 0;
}

void modes_reset(struct term *term)
{
    use_screen(term, &term->primary);
    modes_soft_reset(term);
    term->primary = (struct term_screen){.grid = term->primary.grid};
    term->alternate = (struct term_screen){0};
    term->modes = (struct modes){0};
    term->last = (struct cluster){0};
    term->last_open = false;
}
