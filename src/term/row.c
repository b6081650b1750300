/* Edits rows. No edit leaves half a wide cell: the other half becomes a blank. */
#include "term/row.h"

#include "base/text.h"

#include <utf8proc.h>

void row_free(struct row *row)
{
    free(row->slots);
    free(row->clusters);
    *row = (struct row){0};
}

void row_clear(struct row *row, uint32_t fill)
{
    free(row->clusters);
    *row = (struct row){.slots = row->slots, .capacity = row->capacity, .fill = fill};
}

static void reserve(struct row *row, int length)
{
    if (row->slots && length <= row->capacity)
        return;
    row->capacity = roundup(length + 1, 32);
    row->slots = mem_resize(row->slots, row->capacity, sizeof *row->slots);
    if (row->clusters)
        row->clusters = mem_resize(row->clusters, row->capacity, CLUSTER_SIZE);
}

static void extend(struct row *row, int length)
{
    reserve(row, length);
    while (row->length < length)
        row->slots[row->length++] = (struct slot){.pen.bg = row->fill};
}

/* Makes sure that no wide cell lies across the left edge of `col`. */
static void split(struct row *row, int col)
{
    if (col > 0 && col < row->length && row->slots[col].code == SLOT_TAIL)
        row->slots[col - 1] = row->slots[col] = (struct slot){.pen.bg = row->slots[col].pen.bg};
}

static void trim(struct row *row)
{
    const struct slot blank = {.pen.bg = row->fill};
    while (row->length && memcmp(&row->slots[row->length - 1], &blank, sizeof blank) == 0)
        row->length--;
}

struct slot *row_open(struct row *row, int from, int to)
{
    reserve(row, to);
    extend(row, from);
    split(row, from);
    split(row, to);
    row->length = MAX(row->length, to);
    row->stamp = 0;
    return row->slots + from;
}

char *row_cluster(struct row *row, int col)
{
    if (!row->clusters)
        row->clusters = mem_resize(NULL, row->capacity, CLUSTER_SIZE);
    return row->clusters[col];
}

void row_put(struct row *row, int col, const struct cluster *cluster, const struct pen *pen)
{
    struct slot *slot = row_open(row, col, col + cluster->width);
    int32_t code;
    if (text_decode(cluster->text, cluster->length, &code) < cluster->length) {
        memcpy(row_cluster(row, col), cluster->text, CLUSTER_SIZE);
        code |= SLOT_CLUSTER;
    }
    slot[0] = (struct slot){code, *pen};
    if (cluster->width == 2) {
        slot[0].code |= SLOT_WIDE;
        slot[1] = (struct slot){SLOT_TAIL, *pen};
    }
}

void row_erase(struct row *row, int from, int to, uint32_t bg)
{
    struct slot *slots = row_open(row, from, to);
    for (int i = 0; i < to - from; i++)
        slots[i] = (struct slot){.pen.bg = bg};
    trim(row);
}

void row_erase_unprotected(struct row *row, int from, int to, uint32_t bg)
{
    for (int col = from; col <= to; col++) {
        if (col < to && !row_slot(row, col).pen.is_protected)
            continue;
        if (from < col)
            row_erase(row, from, col, bg);
        from = col + 1;
    }
}

void row_cut(struct row *row, int length)
{
    split(row, length);
    row->length = MIN(row->length, length);
    row->stamp = 0;
}

void row_erase_rest(struct row *row, int from, uint32_t bg)
{
    if (bg != row->fill)
        extend(row, from);
    row_cut(row, from);
    row->fill = bg;
    row->wrapped = false;
    trim(row);
}

void row_shift(struct row *row, int from, int to, int by, uint32_t bg)
{
    int gap = MIN(abs(by), to - from), kept = to - from - gap;
    int source = by > 0 ? from + gap : from, target = by > 0 ? from : from + gap;
    extend(row, to);
    split(row, from);
    split(row, to);
    split(row, by > 0 ? source : source + kept);
    memmove(row->slots + target, row->slots + source, kept * sizeof *row->slots);
    if (row->clusters)
        memmove(row->clusters + target, row->clusters + source, (size_t)kept * CLUSTER_SIZE);
    for (int i = 0; i < gap; i++)
        row->slots[(by > 0 ? from + kept : from) + i] = (struct slot){.pen.bg = bg};
    row->stamp = 0;
    trim(row);
}

void row_copy(struct row *row, int col, const struct row *source, int from, int count)
{
    struct slot *slots = row_open(row, col, col + count);
    for (int i = 0; i < count; i++) {
        struct slot slot = row_slot(source, from + i);
        if ((i == 0 && slot.code == SLOT_TAIL) || (i == count - 1 && slot.code & SLOT_WIDE))
            slot = (struct slot){.pen.bg = slot.pen.bg};
        if (slot.code & SLOT_CLUSTER)
            memcpy(row_cluster(row, col + i), source->clusters[from + i], CLUSTER_SIZE);
        slots[i] = slot;
    }
}

size_t row_text(const struct row *row, int col, char text[CLUSTER_SIZE])
{
    uint32_t code = row_slot(row, col).code;
    if (code == SLOT_TAIL)
        return 0;
    if (code & SLOT_CLUSTER) {
        memcpy(text, row->clusters[col], CLUSTER_SIZE);
        return strlen(text);
    }
    return utf8proc_encode_char(code ? code & SLOT_CODE : ' ', (uint8_t *)text);
}

void row_add_text(const struct row *row, int from, int to, struct buf *out)
{
    for (int col = from; col < to; col++)
        buf_commit(out, row_text(row, col, buf_reserve(out, CLUSTER_SIZE)));
}

int row_text_end(const struct row *row)
{
    int end = row->length;
    while (end && (row->slots[end - 1].code == 0 || row->slots[end - 1].code == ' '))
        end--;
    return end;
}
