/*
 * A ring of packed rows, which are immutable and counted, so that copies can share them.
 *
 * A packed row is a string of items. A byte below 0x80 is a slot with that code. ITEM_CODE is
 * followed by a slot's code in three bytes, and then, for a cluster, by its text and a NUL. Tails
 * are implied. ITEM_PEN, with a bit for each word of the pen that changes, is followed by those
 * words.
 *
 * An exported row is its fill and whether it wraps, as a frame's numbers, and then its items. It is
 * stored, so a change to the items or to `struct pen` needs a new version in history_file.c.
 */
#include "term/scrollback.h"

#include "base/text.h"
#include "link/frame.h"
#include "term/term.h"

enum { ITEM_CODE = 0x80, ITEM_PEN = 0x90, PEN_WORDS = sizeof(struct pen) / 4 };
enum { MAX_SLOT_BYTES = 1 + sizeof(struct pen) + 4 + CLUSTER_SIZE };
/* What the allocator and the ring add to each line. */
enum { LINE_OVERHEAD = 24 };

struct packed_row {
    uint32_t users;
    uint32_t size;
    uint32_t fill;
    uint16_t length;
    bool wrapped;
    uint8_t items[];
};

static uint8_t *pack_pen(uint8_t *out, const struct pen *old, const struct pen *pen)
{
    uint32_t before[PEN_WORDS], after[PEN_WORDS];
    memcpy(before, old, sizeof before);
    memcpy(after, pen, sizeof after);
    uint8_t *item = out++;
    *item = ITEM_PEN;
    for (int i = 0; i < PEN_WORDS; i++) {
        if (before[i] != after[i]) {
            *item |= 1 << i;
            memcpy(out, &after[i], 4);
            out += 4;
        }
    }
    return out;
}

static struct packed_row *pack(const struct row *row)
{
    uint8_t items[TERM_MAX_SIZE * MAX_SLOT_BYTES], *out = items;
    const struct pen plain = {0}, *pen = &plain;
    const struct slot *slots = row->slots;
    for (int col = 0, length = row->length; col < length; col++) {
        uint32_t code = slots[col].code;
        if (!pen_equal(pen, &slots[col].pen)) {
            out = pack_pen(out, pen, &slots[col].pen);
            pen = &slots[col].pen;
        }
        if (code < ITEM_CODE) {
            *out++ = code;
        } else if (code != SLOT_TAIL) {
            *out++ = ITEM_CODE;
            for (int shift = 0; shift < 24; shift += 8)
                *out++ = code >> shift;
            if (code & SLOT_CLUSTER)
                out = (uint8_t *)stpcpy((char *)out, row->clusters[col]) + 1;
        }
    }
    size_t size = out - items;
    struct packed_row *packed = mem_resize(NULL, 1, sizeof *packed + size);
    *packed = (struct packed_row){0, size, row->fill, row->length, row->wrapped};
    memcpy(packed->items, items, size);
    return packed;
}

static const uint8_t *unpack_pen(const uint8_t *in, struct pen *pen)
{
    uint8_t item = *in++;
    for (size_t i = 0; i < PEN_WORDS; i++) {
        if (item & 1 << i) {
            memcpy((char *)pen + 4 * i, in, 4);
            in += 4;
        }
    }
    return in;
}

static void unpack(const struct packed_row *packed, struct row *row)
{
    row_clear(row, packed->fill);
    row->wrapped = packed->wrapped;
    if (!packed->length)
        return;
    struct slot *slots = row_open(row, 0, packed->length);
    struct pen pen = {0};
    const uint8_t *in = packed->items;
    for (int col = 0; col < packed->length; col++) {
        if (*in >= ITEM_PEN)
            in = unpack_pen(in, &pen);
        uint32_t code = *in++;
        if (code == ITEM_CODE) {
            code = in[0] | in[1] << 8 | in[2] << 16;
            in += 3;
        }
        if (code & SLOT_CLUSTER) {
            strncpy(row_cluster(row, col), (const char *)in, CLUSTER_SIZE - 1)[CLUSTER_SIZE - 1] =
                0;
            in += strlen((const char *)in) + 1;
        }
        slots[col] = (struct slot){code, pen};
        if (code & SLOT_WIDE)
            slots[++col] = (struct slot){SLOT_TAIL, pen};
    }
}

static struct packed_row **entry(const struct scrollback *lines, size_t index)
{
    return &lines->ring[(lines->head + index) & (lines->capacity - 1)];
}

static size_t cost(const struct packed_row *packed)
{
    return sizeof *packed + packed->size + LINE_OVERHEAD;
}

static void append(struct scrollback *lines, struct packed_row *packed)
{
    if (lines->count == lines->capacity) {
        size_t old = lines->capacity;
        lines->capacity = MAX(old * 2, 64);
        lines->ring = mem_resize(lines->ring, lines->capacity, sizeof *lines->ring);
        memcpy(lines->ring + old, lines->ring, lines->head * sizeof *lines->ring);
    }
    packed->users++;
    lines->bytes += cost(packed);
    *entry(lines, lines->count++) = packed;
}

static void release(struct scrollback *lines, struct packed_row *packed)
{
    lines->count--;
    lines->bytes -= cost(packed);
    if (--packed->users == 0)
        free(packed);
}

void scrollback_push(struct scrollback *lines, const struct row *row)
{
    append(lines, pack(row));
}

void scrollback_pop(struct scrollback *lines, struct row *row)
{
    struct packed_row *packed = *entry(lines, lines->count - 1);
    unpack(packed, row);
    release(lines, packed);
}

void scrollback_read(const struct scrollback *lines, int64_t line, struct row *row)
{
    unpack(*entry(lines, line - lines->first), row);
}

void scrollback_trim(struct scrollback *lines, size_t count, size_t bytes)
{
    /* The newest lines are spared the byte limit: in a reflow they are the screen. */
    while (lines->count > count || (lines->bytes > bytes && lines->count > TERM_MAX_SIZE)) {
        release(lines, *entry(lines, 0));
        lines->head = (lines->head + 1) & (lines->capacity - 1);
        lines->first++;
    }
}

void scrollback_clear(struct scrollback *lines)
{
    scrollback_trim(lines, 0, 0);
    free(lines->ring);
    *lines = (struct scrollback){.first = lines->first};
}

void scrollback_extend(struct scrollback *lines, const struct scrollback *source)
{
    for (size_t i = 0; i < source->count; i++)
        append(lines, *entry(source, i));
}

struct scrollback scrollback_share(const struct scrollback *lines)
{
    struct scrollback copy = {.first = lines->first};
    scrollback_extend(&copy, lines);
    return copy;
}

bool scrollback_push_fitting(struct scrollback *lines, const struct scrollback *source,
                             int64_t line, int cols)
{
    struct packed_row *packed = *entry(source, line - source->first);
    if (packed->wrapped || packed->length > cols)
        return false;
    append(lines, packed);
    return true;
}

int64_t scrollback_newest(const struct scrollback *lines, size_t bytes)
{
    size_t index = lines->bytes <= bytes ? 0 : lines->count;
    for (; index && cost(*entry(lines, index - 1)) <= bytes; index--)
        bytes -= cost(*entry(lines, index - 1));
    return lines->first + (int64_t)index;
}

void scrollback_export(const struct scrollback *lines, int64_t line, uint8_t type, struct buf *out)
{
    const struct packed_row *packed = *entry(lines, line - lines->first);
    frame_add_numbers(out, 0, type, FRAME_NUMBERS(packed->fill, packed->wrapped), packed->items,
                      packed->size);
}

/* Both of these read one item of an exported row, and return NULL if it is malformed. */
static const uint8_t *import_pen(const uint8_t *in, const uint8_t *end, struct pen *pen)
{
    if (*in >= ITEM_PEN + (1 << PEN_WORDS) ||
        end - in <= 1 + 4 * __builtin_popcount(*in - ITEM_PEN))
        return NULL;
    in = unpack_pen(in, pen);
    pen->link = 0;
    bool valid = colour_is_valid(pen->fg) && colour_is_valid(pen->bg) &&
                 colour_is_valid(pen->underline_colour) && pen->flags < STYLE_SELECTED &&
                 pen->underline <= UNDERLINE_DASHED;
    return valid ? in : NULL;
}

static const uint8_t *import_cell(const uint8_t *in, const uint8_t *end, struct row *row,
                                  const struct pen *pen)
{
    int col = row->length;
    if (!*in || (*in >= ' ' && *in <= '~')) {
        *row_open(row, col, col + 1) = (struct slot){*in, *pen};
        return in + 1;
    }
    if (*in != ITEM_CODE || end - in < 4)
        return NULL;
    uint32_t code = in[1] | in[2] << 8 | in[3] << 16;
    in += 4;
    AUTO_BUF struct buf text = {0};
    if (code & SLOT_CLUSTER) {
        const uint8_t *nul = memchr(in, 0, end - in);
        if (!nul)
            return NULL;
        buf_add(&text, in, nul - in);
        in = nul + 1;
    } else if (key_is_character(code & SLOT_CODE)) {
        text_add_code(&text, code & SLOT_CODE);
    }
    /* The writer may have known another version of Unicode. */
    struct cluster cluster = {.width = cluster_measure(text.data, text.length),
                              .length = text.length};
    if (cluster.width)
        memcpy(cluster.text, buf_text(&text), text.length);
    else
        cluster_start(&cluster, CLUSTER_REPLACEMENT);
    row_put(row, col, &cluster, pen);
    return in;
}

bool scrollback_import(struct scrollback *lines, const char *bytes, size_t length, int cols)
{
    const struct frame frame = {.payload = bytes, .length = length};
    AUTO_ROW struct row row = {.fill = frame_number(&frame, 0), .wrapped = frame_number(&frame, 1)};
    const uint8_t *in = (const uint8_t *)frame_tail(&frame, 2, &length), *end = in + length;
    struct pen pen = {0};
    while (in && in < end && row.length < cols)
        in = *in >= ITEM_PEN ? import_pen(in, end, &pen) : import_cell(in, end, &row, &pen);
    if (!in || !colour_is_valid(row.fill))
        return false;
    row_cut(&row, MAX(cols, 2)); /* a single column holds a wide cell too */
    scrollback_push(lines, &row);
    return true;
}
