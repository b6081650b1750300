/*
 * Decodes the user's terminal, one byte at a time, so that no split of the bytes can change the
 * events. Only a paste needs more than a few bytes of memory: longer sequences mean nothing here,
 * and are read to their end and dropped.
 */
#include "term/input.h"

#include "base/text.h"
#include "term/keyseq.h"
#include "term/script.h"

#include <ctype.h>

enum {
    ESC = 0x1b,
    MAX_PASTE = 16 << 20,
    MAX_PARAMS = 4,
    MAX_PARTS = 8,
    MAX_NUMBER = 1 << 24,
    /* In ms. ESC and one more byte may be a whole key, such as Alt+[, so that wait is short too. */
    ESCAPE_WAIT = 10,
    ALT_WAIT = 50,
    SEQUENCE_WAIT = 500,
    PASTE_WAIT = 5000,
};

enum state {
    GROUND,
    UTF8,
    ESCAPE,
    INTRODUCED, /* ESC and `introducer`, which may yet be a key with Alt */
    PARAMS,     /* of CSI or SS3 */
    LINUX_FUNCTION,
    X10_MOUSE,
    STRING,
    STRING_ESCAPE,
    PASTE,
};

struct input {
    input_fn *on_event;
    void *user;
    enum state state;
    bool prefixed; /* an ESC came before what is open: Alt if it suits, or else the Escape key */
    char introducer;
    char bytes[128]; /* of what is open, after the introducer; a NUL follows them */
    size_t length;
    bool overlong;
    struct buf paste;
    size_t matched; /* bytes of paste_end seen and held back */
};

/* Parameters are divided by semicolons, and their parts by colons. Missing ones are 0. */
struct params {
    uint32_t at[MAX_PARAMS][MAX_PARTS];
    size_t count;
};

static const char paste_end[] = "\033[201~";

static void feed_byte(struct input *input, unsigned char byte);

static void enter(struct input *input, enum state state)
{
    input->state = state;
    input->length = 0;
    input->bytes[0] = '\0';
    input->overlong = false;
}

static void collect(struct input *input, unsigned char byte)
{
    if (input->length + 1 == sizeof input->bytes) {
        input->overlong = true;
        return;
    }
    input->bytes[input->length++] = byte;
    input->bytes[input->length] = '\0';
}

static void emit_key(struct input *input, struct key key)
{
    if (input->prefixed)
        key.mods |= KEYMOD_ALT;
    input->prefixed = false;
    input->on_event(input->user, &(struct input_event){.kind = INPUT_KEY, .key = key});
}

/* For what cannot have Alt put before it. */
static void release_prefix(struct input *input)
{
    if (input->prefixed) {
        input->prefixed = false;
        emit_key(input, (struct key){KEYCODE_ESCAPE});
    }
}

static void emit(struct input *input, struct input_event event)
{
    release_prefix(input);
    input->on_event(input->user, &event);
}

static struct key ascii_key(unsigned char byte)
{
    if (byte >= ' ' || byte == KEYCODE_TAB || byte == KEYCODE_ENTER)
        return (struct key){byte};
    return key_make(byte ? byte + '@' : ' ', KEYMOD_CTRL);
}

static void emit_raw_bytes(struct input *input)
{
    input->state = GROUND;
    for (size_t i = 0; i < input->length; i++)
        emit_key(input, (struct key){KEYCODE_BYTE | (unsigned char)input->bytes[i]});
}

static void emit_introducer(struct input *input)
{
    input->state = GROUND;
    release_prefix(input);
    emit_key(input, (struct key){input->introducer, KEYMOD_ALT});
}

static void emit_mouse(struct input *input, uint32_t bits, int col, int row, bool released)
{
    if (bits >= 128)
        return; /* buttons 8 and up */
    struct mouse mouse = {.button = (bits & 3) + (bits & 64 ? MOUSE_WHEEL_UP : 0),
                          .mods = bits >> 2 & 7,
                          .col = MAX(col - 1, 0),
                          .row = MAX(row - 1, 0)};
    if (bits & 32)
        mouse.action = MOUSE_MOVE;
    else if (released || mouse.button == MOUSE_NO_BUTTON)
        mouse.action = MOUSE_RELEASE;
    if (mouse.button < MOUSE_WHEEL_UP || mouse.action == MOUSE_PRESS)
        emit(input, (struct input_event){.kind = INPUT_MOUSE, .mouse = mouse});
}

static bool parse_params(const char *text, struct params *params)
{
    *params = (struct params){.count = *text != '\0'};
    for (size_t part = 0; *text; text++) {
        uint32_t *number = &params->at[params->count - 1][part];
        if (isdigit((unsigned char)*text)) {
            *number = MIN(*number * 10 + (*text - '0'), MAX_NUMBER);
        } else if (*text == ':' && part + 1 < MAX_PARTS) {
            part++;
        } else if (*text == ';' && params->count < MAX_PARAMS) {
            params->count++;
            part = 0;
        } else {
            return false;
        }
    }
    return true;
}

/* Hyper counts as Super and Meta as Alt. Caps Lock and Num Lock do not count. */
static uint32_t modifiers(uint32_t param)
{
    uint32_t bits = param ? param - 1 : 0;
    return (bits & 15) | (bits & 16 ? KEYMOD_SUPER : 0) | (bits & 32 ? KEYMOD_ALT : 0);
}

/* Ctrl+c must interrupt on a Cyrillic layout too, so such a key becomes the Latin one. */
static void emit_modified(struct input *input, struct key key)
{
    emit_key(input, key.mods & KEYMOD_CTRL ? script_latin_key(key) : key);
}

static void decode_kitty(struct input *input, const struct params *params)
{
    enum { NUM_LOCK = 128 };
    uint32_t number = params->at[0][0], shifted = params->at[0][1], base = params->at[0][2];
    uint32_t code = keyseq_from_kitty(number), mods = modifiers(params->at[1][0]);
    const uint32_t *text = params->at[2];
    base = base < 0x7f && key_is_character(base) ? key_from_unshifted(base, mods).code : 0;
    if (!(mods & ~KEYMOD_SHIFT) && key_is_character(text[0])) {
        for (size_t i = 0; i < MAX_PARTS && key_is_character(text[i]); i++)
            emit_key(input, (struct key){text[i], .base = text[1] ? 0 : base});
        return;
    }
    if (!code)
        return;
    struct key key = code == number ? key_from_unshifted(code, mods) : key_make(code, mods);
    if (mods & KEYMOD_SHIFT && key_is_character(shifted))
        key = key_make(shifted, mods);
    key.base = key.code > 0x7f ? base : 0;
    key.keypad = keyseq_is_kitty_keypad(number) && !((MAX(params->at[1][0], 1) - 1) & NUM_LOCK);
    emit_modified(input, key);
}

/* The keys that older terminals put ESC before for Alt. The code is 0 if it is none of them. */
static struct key csi_key(const struct params *params, char final)
{
    uint32_t number = params->at[0][0], mods = modifiers(params->at[1][0]);
    switch (final) {
    case '~':
        return (struct key){keyseq_from_number(number), mods};
    case '$': /* rxvt's three */
        return (struct key){keyseq_from_number(number), KEYMOD_SHIFT};
    case '^':
        return (struct key){keyseq_from_number(number), KEYMOD_CTRL};
    case '@':
        return (struct key){keyseq_from_number(number), KEYMOD_CTRL | KEYMOD_SHIFT};
    default:
        break;
    }
    /* CSI ROW ; COLUMN R reports the cursor, and looks like F3 only at the start of row 1. */
    if (number > 1 || params->count > 2 ||
        (final == 'R' && (params->at[1][0] == 1 || params->at[1][0] > 16)))
        return (struct key){0};
    if (final == 'Z')
        return (struct key){KEYCODE_TAB, mods | KEYMOD_SHIFT};
    if (final >= 'a' && final <= 'd')
        return (struct key){KEYCODE_UP + final - 'a', KEYMOD_SHIFT};
    return (struct key){final == 'G' ? KEYCODE_BEGIN : keyseq_from_letter(final), mods};
}

/* What follows `CSI ?`. */
static void decode_private(struct input *input, const struct params *params, char final)
{
    enum { SCHEME_REPORT = 997 };
    uint32_t scheme = params->at[1][0];
    if (final == 'u' && params->count == 1)
        emit(input, (struct input_event){.kind = INPUT_KITTY});
    if (final == 'n' && params->at[0][0] == SCHEME_REPORT &&
        (scheme == SCHEME_DARK || scheme == SCHEME_LIGHT))
        emit(input, (struct input_event){.kind = INPUT_SCHEME, .scheme = scheme});
}

static void decode_csi(struct input *input, char final)
{
    enum { CELL_SIZE = 6, OTHER_KEY = 27, PASTE_START = 200, KEY_RELEASED = 3 };
    bool mouse = input->bytes[0] == '<', is_private = input->bytes[0] == '?';
    struct params params;
    if (!parse_params(input->bytes + (mouse || is_private), &params) ||
        params.at[1][1] == KEY_RELEASED)
        return;
    uint32_t first = params.at[0][0], second = params.at[1][0], third = params.at[2][0];
    if (mouse) {
        if ((final == 'M' || final == 'm') && params.count == 3)
            emit_mouse(input, first, second, third, final == 'm');
    } else if (is_private) {
        decode_private(input, &params, final);
    } else if (final == 't' && first == CELL_SIZE && second && third) {
        emit(input, (struct input_event){.kind = INPUT_CELL_SIZE, .cell_size = {third, second}});
    } else if ((final == 'I' || final == 'O') && !params.count) {
        emit(input, (struct input_event){.kind = INPUT_FOCUS, .focused = final == 'I'});
    } else if (final == '~' && first == PASTE_START) {
        enter(input, PASTE);
    } else if (final == '~' && first == OTHER_KEY) {
        release_prefix(input);
        if (keyseq_from_kitty(third))
            emit_modified(input, key_make(keyseq_from_kitty(third), modifiers(second)));
    } else if (final == 'u') {
        release_prefix(input);
        decode_kitty(input, &params);
    } else {
        struct key key = csi_key(&params, final);
        if (key.code)
            emit_key(input, key);
    }
}

static struct key ss3_key(char final, uint32_t mods)
{
    if (final >= 'a' && final <= 'd') /* rxvt */
        return (struct key){KEYCODE_UP + final - 'a', KEYMOD_CTRL};
    if (final != 'M' && final != 'X' && (final < 'j' || final > 'y')) /* Enter, =, and * to 9 */
        return key_make(keyseq_from_letter(final), mods);
    struct key key = key_make(final == 'X' ? '=' : final - '@', mods);
    key.keypad = true;
    return key;
}

static void decode_ss3(struct input *input, char final)
{
    struct params params;
    if (!parse_params(input->bytes, &params))
        return;
    struct key key = ss3_key(final, modifiers(params.at[params.count > 1][0]));
    if (key.code)
        emit_key(input, key);
}

/* Takes "4;INDEX;COLOUR", and "10;COLOUR" to "12;COLOUR". */
static void decode_osc(struct input *input)
{
    char *text = input->bytes;
    bool indexed = text_starts(text, "4;");
    text += indexed ? 2 : 0;
    long number = isdigit((unsigned char)*text) ? strtol(text, &text, 10) : -1;
    if (*text++ != ';' ||
        (indexed ? number < 0 || number >= PALETTE_FG : number < 10 || number > 12))
        return;
    int index = indexed ? (int)number : PALETTE_FG + (int)number - 10;
    uint32_t colour = palette_parse(text, strlen(text));
    if (colour)
        emit(input, (struct input_event){
                        .kind = INPUT_COLOUR, .colour = index, .rgb = colour & COLOUR_VALUE});
}

static void feed_utf8(struct input *input, unsigned char byte)
{
    if ((byte & 0xc0) != 0x80) {
        emit_raw_bytes(input);
        feed_byte(input, byte);
        return;
    }
    collect(input, byte);
    unsigned char lead = input->bytes[0];
    if (input->length < 2U + (lead >= 0xe0) + (lead >= 0xf0))
        return;
    int32_t code;
    text_decode(input->bytes, input->length, &code);
    input->state = GROUND;
    if (key_is_character(code))
        emit_key(input, (struct key){code});
    else
        emit_raw_bytes(input);
}

static void feed_ground(struct input *input, unsigned char byte)
{
    if (byte == ESC) {
        enter(input, ESCAPE);
    } else if (byte < 0x80) {
        emit_key(input, ascii_key(byte));
    } else if (byte >= 0xc2 && byte <= 0xf4) {
        enter(input, UTF8);
        collect(input, byte);
    } else {
        emit_key(input, (struct key){KEYCODE_BYTE | byte});
    }
}

static void feed_escape(struct input *input, unsigned char byte)
{
    if (byte && strchr("[O]P_", byte)) {
        input->introducer = byte;
        enter(input, INTRODUCED);
        return;
    }
    release_prefix(input);
    input->prefixed = true;
    input->state = GROUND;
    feed_ground(input, byte);
}

/* Whether terminals send anything that starts so. If not, it was typed. */
static bool continues(char introducer, unsigned char byte)
{
    switch (introducer) {
    case '[':
        return byte >= '0' && byte <= '~';
    case 'O':
        return isdigit(byte) || (byte < 0x80 && ss3_key(byte, 0).code);
    case ']':
        return isdigit(byte) || byte == 'l' || byte == 'L';
    case 'P':
        return isdigit(byte) || byte == '>' || byte == '!';
    default:
        return byte == 'G';
    }
}

static void feed_introduced(struct input *input, unsigned char byte)
{
    if (input->introducer == '[' && (byte == '[' || byte == 'M')) {
        enter(input, byte == 'M' ? X10_MOUSE : LINUX_FUNCTION);
        return;
    }
    if (continues(input->introducer, byte))
        enter(input, input->introducer == '[' || input->introducer == 'O' ? PARAMS : STRING);
    else
        emit_introducer(input);
    feed_byte(input, byte);
}

static void abandon(struct input *input)
{
    input->state = GROUND;
    release_prefix(input);
}

static void feed_params(struct input *input, unsigned char byte)
{
    if (byte < ' ' || byte > '~') {
        abandon(input);
        feed_byte(input, byte);
        return;
    }
    /* rxvt ends a shifted key with $, which elsewhere comes before the final byte. */
    bool rxvt = byte == '$' && strspn(input->bytes, "0123456789") == input->length;
    if (byte < '@' && !rxvt) {
        collect(input, byte);
        return;
    }
    input->state = GROUND;
    if (!input->overlong)
        (input->introducer == '[' ? decode_csi : decode_ss3)(input, byte);
    release_prefix(input);
}

static void feed_linux_function(struct input *input, unsigned char byte)
{
    if (byte >= 'A' && byte <= 'E') {
        input->state = GROUND;
        emit_key(input, (struct key){KEYCODE_F1 + byte - 'A'});
        return;
    }
    emit_introducer(input);
    feed_byte(input, '[');
    feed_byte(input, byte);
}

static void feed_x10_mouse(struct input *input, unsigned char byte)
{
    collect(input, byte - ' ');
    if (input->length == 3) {
        const unsigned char *bytes = (const unsigned char *)input->bytes;
        abandon(input);
        emit_mouse(input, bytes[0], bytes[1], bytes[2], false);
    }
}

static void end_string(struct input *input)
{
    abandon(input);
    if (input->introducer == ']' && !input->overlong)
        decode_osc(input);
}

static void feed_string(struct input *input, unsigned char byte)
{
    if (input->state == STRING_ESCAPE ? byte == '\\' : byte == '\a') {
        end_string(input);
    } else if (input->state == STRING_ESCAPE) {
        abandon(input);
        feed_byte(input, ESC);
        feed_byte(input, byte);
    } else if (byte == ESC) {
        input->state = STRING_ESCAPE;
    } else if (byte < ' ') {
        abandon(input);
        feed_byte(input, byte);
    } else {
        collect(input, byte);
    }
}

static void add_to_paste(struct input *input, const char *bytes, size_t length)
{
    buf_add(&input->paste, bytes, MIN(length, MAX_PASTE - input->paste.length));
}

static void end_paste(struct input *input)
{
    AUTO_BUF struct buf paste = input->paste;
    input->paste = (struct buf){0};
    input->matched = 0;
    input->state = GROUND;
    emit(input, (struct input_event){
                    .kind = INPUT_PASTE, .paste = buf_text(&paste), .paste_length = paste.length});
}

static void feed_paste(struct input *input, unsigned char byte)
{
    if (byte != (unsigned char)paste_end[input->matched]) {
        add_to_paste(input, paste_end, input->matched);
        input->matched = byte == ESC;
        if (byte != ESC)
            add_to_paste(input, (const char *)&byte, 1);
    } else if (!paste_end[++input->matched]) {
        end_paste(input);
    }
}

static const struct {
    void (*feed)(struct input *input, unsigned char byte);
    int wait_ms;
} states[] = {
    [GROUND] = {feed_ground, -1},
    [UTF8] = {feed_utf8, SEQUENCE_WAIT},
    [ESCAPE] = {feed_escape, ESCAPE_WAIT},
    [INTRODUCED] = {feed_introduced, ALT_WAIT},
    [PARAMS] = {feed_params, SEQUENCE_WAIT},
    [LINUX_FUNCTION] = {feed_linux_function, SEQUENCE_WAIT},
    [X10_MOUSE] = {feed_x10_mouse, SEQUENCE_WAIT},
    [STRING] = {feed_string, SEQUENCE_WAIT},
    [STRING_ESCAPE] = {feed_string, SEQUENCE_WAIT},
    [PASTE] = {feed_paste, PASTE_WAIT},
};

static void feed_byte(struct input *input, unsigned char byte)
{
    states[input->state].feed(input, byte);
}

struct input *input_new(input_fn *on_event, void *user)
{
    struct input *input = mem_alloc(sizeof *input);
    input->on_event = on_event;
    input->user = user;
    return input;
}

void input_free(struct input *input)
{
    if (input)
        buf_free(&input->paste);
    free(input);
}

void input_feed(struct input *input, const char *bytes, size_t length)
{
    for (size_t at = 0; at < length;) {
        if (input->state == PASTE && !input->matched && bytes[at] != ESC) {
            const char *escape = memchr(bytes + at, ESC, length - at);
            size_t run = escape ? (size_t)(escape - bytes) - at : length - at;
            add_to_paste(input, bytes + at, run);
            at += run;
        } else {
            feed_byte(input, bytes[at++]);
        }
    }
}

int input_patience(const struct input *input)
{
    return states[input->state].wait_ms;
}

void input_flush(struct input *input)
{
    switch (input->state) {
    case UTF8:
        emit_raw_bytes(input);
        break;
    case ESCAPE:
        input->state = GROUND;
        release_prefix(input);
        emit_key(input, (struct key){KEYCODE_ESCAPE});
        break;
    case INTRODUCED:
        emit_introducer(input);
        break;
    case LINUX_FUNCTION:
        emit_introducer(input);
        feed_byte(input, '[');
        break;
    case PASTE:
        add_to_paste(input, paste_end, input->matched);
        end_paste(input);
        break;
    default: /* half of a report must not be taken for keys */
        abandon(input);
    }
}
