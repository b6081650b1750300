/*
 * Splits hostile bytes into text, controls, sequences and strings, and passes each on whole and
 * within bounds. All its state is in `struct guard`, so a stream may be split at any byte. Only
 * 7-bit controls exist: the stream is UTF-8, and what is not becomes U+FFFD.
 */
#include "term/guard.h"

#include "base/text.h"
#include "term/emulator.h"

enum { BEL = 0x07, CAN = 0x18, SUB = 0x1a, ESC = 0x1b, DEL = 0x7f };
enum { KEPT_STRING_CAPACITY = 4096 };

void guard_reset(struct guard *guard)
{
    buf_free(&guard->string);
    *guard = (struct guard){0};
}

static void start_escape(struct guard *guard)
{
    guard->state = GUARD_ESCAPE;
    guard->malformed = guard->surplus = false;
    guard->csi.leader = guard->csi.intermediate = 0;
    guard->csi.count = 1;
    guard->csi.colons = 0;
    guard->csi.params[0] = CSI_OMITTED;
}

static void read_control(struct term *term, uint8_t byte)
{
    if (byte == ESC)
        start_escape(&term->guard);
    else if (byte == CAN || byte == SUB)
        term->guard.state = GUARD_GROUND;
    else if (byte && byte != DEL)
        sequence_control(term, byte);
}

/* The narrower ranges exclude overlong forms, surrogates and what lies beyond Unicode. */
static void start_character(struct term *term, uint8_t byte)
{
    struct guard *guard = &term->guard;
    if (byte < 0xc2 || byte > 0xf4) {
        glyph_print(term, CLUSTER_REPLACEMENT);
        return;
    }
    guard->missing = 1 + (byte >= 0xe0) + (byte >= 0xf0);
    guard->code = byte & 0x3f >> guard->missing;
    guard->lowest = byte == 0xe0 ? 0xa0 : byte == 0xf0 ? 0x90 : 0x80;
    guard->highest = byte == 0xed ? 0x9f : byte == 0xf4 ? 0x8f : 0xbf;
}

/* Each read_*() that takes a range returns where it stopped, after progress or a new state. */
static const uint8_t *read_character(struct term *term, const uint8_t *at, const uint8_t *end)
{
    struct guard *guard = &term->guard;
    for (; guard->missing; guard->missing--, at++) {
        if (at == end)
            return at;
        if (*at < guard->lowest || *at > guard->highest) {
            guard->missing = 0;
            guard->code = CLUSTER_REPLACEMENT;
            break;
        }
        guard->code = guard->code << 6 | (*at & 0x3f);
        guard->lowest = 0x80;
        guard->highest = 0xbf;
    }
    glyph_print(term, guard->code);
    return at;
}

static const uint8_t *read_ground(struct term *term, const uint8_t *at, const uint8_t *end)
{
    if (term->guard.missing)
        return read_character(term, at, end);
    const uint8_t *start = at;
    while (at < end && *at >= ' ' && *at < DEL)
        at++;
    if (at > start)
        glyph_print_ascii(term, (const char *)start, at - start);
    if (at == end)
        return at;
    if (*at > DEL)
        start_character(term, *at);
    else
        read_control(term, *at);
    return at + 1;
}

static void add_intermediate(struct guard *guard, uint8_t byte)
{
    guard->malformed |= guard->csi.intermediate != 0;
    guard->csi.intermediate = byte;
}

static const uint8_t *read_escape(struct term *term, const uint8_t *at)
{
    struct guard *guard = &term->guard;
    uint8_t byte = *at;
    if (byte > DEL) {
        guard->state = GUARD_GROUND;
        return at;
    }
    if (byte < ' ' || byte == DEL) {
        read_control(term, byte);
    } else if (byte < '0') {
        add_intermediate(guard, byte);
    } else if (!guard->csi.intermediate && byte == '[') {
        guard->state = GUARD_CSI;
    } else if (!guard->csi.intermediate && strchr("]P_^Xk", byte)) {
        guard->state = GUARD_STRING;
        guard->string_kind = byte;
        guard->spans_lines = false;
    } else {
        guard->state = GUARD_GROUND;
        guard->csi.final = byte;
        if (!guard->malformed)
            sequence_escape(term, &guard->csi);
    }
    return at + 1;
}

static void add_separator(struct guard *guard, uint8_t byte)
{
    struct csi *csi = &guard->csi;
    guard->malformed |= csi->intermediate != 0;
    guard->surplus = csi->count == CSI_MAX_PARAMS;
    if (guard->surplus)
        return;
    csi->colons |= (uint64_t)(byte == ':') << csi->count;
    csi->params[csi->count++] = CSI_OMITTED;
}

static const uint8_t *read_csi(struct term *term, const uint8_t *at, const uint8_t *end)
{
    struct guard *guard = &term->guard;
    struct csi *csi = &guard->csi;
    for (; at < end; at++) {
        uint8_t byte = *at;
        if (byte >= '0' && byte <= '9') {
            int *param = &csi->params[csi->count - 1];
            if (!guard->surplus)
                *param = MIN(MAX(*param, 0) * 10 + byte - '0', CSI_MAX_VALUE);
            guard->malformed |= csi->intermediate != 0;
        } else if (byte == ';' || byte == ':') {
            add_separator(guard, byte);
        } else if (byte >= '@' && byte < DEL) {
            guard->state = GUARD_GROUND;
            csi->final = byte;
            if (!guard->malformed)
                sequence_csi(term, csi);
            return at + 1;
        } else if (byte > DEL) {
            guard->state = GUARD_GROUND;
            return at;
        } else if (byte < ' ' || byte == DEL) {
            read_control(term, byte);
            return at + 1;
        } else if (byte < '0') {
            add_intermediate(guard, byte);
        } else {
            guard->malformed |= csi->leader || csi->count > 1 || csi->params[0] != CSI_OMITTED;
            csi->leader = byte;
        }
    }
    return at;
}

static void end_string(struct term *term, const char *terminator)
{
    struct guard *guard = &term->guard;
    if (terminator && guard->string_kind == ']')
        osc_run(term, buf_text(&guard->string), terminator);
    else if (terminator && guard->string_kind == 'P')
        answer_dcs(term, buf_text(&guard->string));
    if (guard->string.capacity > KEPT_STRING_CAPACITY)
        buf_free(&guard->string);
    buf_truncate(&guard->string, 0);
    guard->state = GUARD_GROUND;
}

/* A line break in any other string means that its end was lost. */
static bool may_span_lines(const struct guard *guard)
{
    const char *text = buf_text(&guard->string);
    if (guard->string_kind == 'P') /* a sixel image */
        return guard->string.length && text[strspn(text, "0123456789;")] == 'q';
    return guard->string_kind == ']' && text_starts(text, "52;");
}

static const uint8_t *read_string(struct term *term, const uint8_t *at, const uint8_t *end)
{
    struct guard *guard = &term->guard;
    const uint8_t *start = at;
    const uint8_t *limit = at + MIN((size_t)(end - at), GUARD_MAX_STRING - guard->string.length);
    while (at < limit && *at >= ' ')
        at++;
    buf_add(&guard->string, start, at - start);
    if (at == end)
        return at;
    if (*at == ESC) {
        guard->state = GUARD_STRING_ESCAPE;
    } else if (*at == BEL) {
        end_string(term, "\a");
    } else if (*at == CAN || *at == SUB || guard->string.length == GUARD_MAX_STRING ||
               (*at == '\n' && !guard->spans_lines && !may_span_lines(guard))) {
        end_string(term, NULL);
        return at;
    } else if (*at == '\n') {
        guard->spans_lines = true;
        buf_add_char(&guard->string, '\n'); /* so that line breaks count towards the limit */
    }
    return at + 1;
}

static const uint8_t *read_string_escape(struct term *term, const uint8_t *at)
{
    if (*at == '\\') {
        end_string(term, "\033\\");
        return at + 1;
    }
    end_string(term, NULL);
    start_escape(&term->guard);
    return at;
}

void guard_feed(struct term *term, const char *bytes, size_t length)
{
    const uint8_t *at = (const uint8_t *)bytes;
    for (const uint8_t *end = at + length; at < end;) {
        switch (term->guard.state) {
        case GUARD_GROUND:
            at = read_ground(term, at, end);
            break;
        case GUARD_ESCAPE:
            at = read_escape(term, at);
            break;
        case GUARD_CSI:
            at = read_csi(term, at, end);
            break;
        case GUARD_STRING:
            at = read_string(term, at, end);
            break;
        case GUARD_STRING_ESCAPE:
            at = read_string_escape(term, at);
            break;
        }
    }
}
