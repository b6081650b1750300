/*
 * A ring of packed rows, which are immutable and counted, so that copies can share them.
 *
 * A packed row is a string of items. A byte below 0x80 is a slot with that code. ITEM_CODE is
 * followed by a slot's code in three bytes, and then, for a cluster, by its text and a NUL. Tails
 * are implied. ITEM_PEN, with a bit for each word of the pen that changes, is followed by those
 * words. The form never leaves the process.
 */
#include "term/scrollback.h"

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

struct scrollback scrollback_share(const struct scrollback *lines)
{
    struct scrollback copy = {.first = lines->first};
    for (size_t i = 0; i < lines->count; i++)
        append(&copy, *entry(lines, i));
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
