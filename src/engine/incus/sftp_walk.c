#include "engine/incus/sftp_walk.h"

#include "base/text.h"

#include <endian.h>
#include <limits.h>
#include <sys/stat.h>

enum { INIT = 1, GREETING, OPEN, CLOSE, READ, OPENDIR = 11, READDIR };
enum { STATUS = 101, HANDLE, DATA, NAME };
enum { HAS_SIZE = 1, HAS_OWNER = 2, HAS_MODE = 4, HAS_TIMES = 8 };
#define HAS_MORE 0x80000000U

enum { SLOTS = 48, PACKET_LIMIT = 1 << 20, CHUNK = 32 * 1024, TEXT_LIMIT = 8 << 20 };
enum { MOST_FILES = 2000000, MOST_KEPT_BYTES = 256 << 20 };

/* One folder or file that is being read. A request's id is its slot's index. */
struct sftp_slot {
    bool busy, closing;
    const char *path;
    struct buf *text; /* NULL for a folder */
    struct buf handle;
};

struct packet {
    const char *next;
    size_t left;
    bool overrun;
};

static const char *take(struct packet *packet, size_t length)
{
    packet->overrun |= length > packet->left;
    if (packet->overrun)
        return NULL;
    packet->left -= length;
    return (packet->next += length) - length;
}

static uint32_t take_number(struct packet *packet)
{
    uint32_t number = 0;
    const char *bytes = take(packet, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static const char *take_string(struct packet *packet, size_t *length)
{
    const char *bytes = take(packet, *length = take_number(packet));
    *length = bytes ? *length : 0;
    return text_or(bytes, "");
}

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){htobe32(number)}, sizeof number);
}

static void request(const struct sftp_walk *walk, const struct sftp_slot *slot, char type,
                    struct buf *out)
{
    bool opening = type == OPEN || type == OPENDIR;
    size_t length = opening ? strlen(slot->path) : slot->handle.length;
    /* After OPEN come its flag for reading and no attributes; after READ, where and how much. */
    const uint32_t *numbers = type == OPEN   ? (const uint32_t[]){1, 0}
                              : type == READ ? (const uint32_t[]){0, slot->text->length, CHUNK}
                                             : NULL;
    size_t count = type == OPEN ? 2 : type == READ ? 3 : 0;
    add_number(out, 1 + 4 + 4 + length + 4 * count);
    buf_add_char(out, type);
    add_number(out, slot - walk->slots);
    add_number(out, length);
    buf_add(out, opening ? slot->path : buf_text(&slot->handle), length);
    EACH (number, numbers, count)
        add_number(out, *number);
}

static void fill_slots(struct sftp_walk *walk, struct buf *out)
{
    for (struct sftp_slot *slot = walk->slots; slot < walk->slots + SLOTS; slot++) {
        while (walk->next_file < walk->count && !S_ISDIR(walk->files[walk->next_file].mode))
            walk->next_file++;
        bool is_text = walk->next_text < walk->read->count;
        if (slot->busy || (!is_text && walk->next_file == walk->count))
            continue;
        slot->busy = true;
        slot->text = is_text ? &walk->texts[walk->next_text] : NULL;
        slot->path =
            is_text ? walk->read->items[walk->next_text++] : walk->files[walk->next_file++].path;
        request(walk, slot, is_text ? OPEN : OPENDIR, out);
    }
}

void sftp_walk_begin(struct sftp_walk *walk, struct buf *out)
{
    walk->slots = mem_alloc(SLOTS * sizeof *walk->slots);
    walk->texts = mem_alloc((walk->read->count + 1) * sizeof *walk->texts);
    ARRAY_PUSH(walk->files, walk->count) =
        (struct sftp_walk_file){mem_strdup("/"), walk->only_read ? 0 : S_IFDIR};
    add_number(out, 1 + 4);
    buf_add_char(out, INIT);
    add_number(out, 3);
}

static struct sftp_walk_file take_attributes(struct packet *packet)
{
    struct sftp_walk_file file = {0};
    uint32_t flags = take_number(packet);
    if (flags & HAS_SIZE) {
        file.size = (uint64_t)take_number(packet) << 32;
        file.size |= take_number(packet);
    }
    if (flags & HAS_OWNER) {
        file.uid = take_number(packet);
        file.gid = take_number(packet);
    }
    file.mode = flags & HAS_MODE ? take_number(packet) : 0;
    if (flags & HAS_TIMES) {
        take_number(packet);
        file.modified = take_number(packet);
    }
    size_t length;
    for (uint64_t left = flags & HAS_MORE ? 2ULL * take_number(packet) : 0;
         left && !packet->overrun; left--)
        take_string(packet, &length);
    return file;
}

static void take_names(struct sftp_walk *walk, const char *folder, struct packet *packet)
{
    for (uint32_t left = take_number(packet); left && !packet->overrun; left--) {
        size_t length, ignored;
        const char *bytes = take_string(packet, &length);
        AUTO_FREE char *name = mem_strndup(bytes, length);
        take_string(packet, &ignored);
        struct sftp_walk_file file = take_attributes(packet);
        AUTO_FREE char *path = mem_printf("%s/%s", folder[1] ? folder : "", name);
        if (!*name || text_equal(name, ".") || text_equal(name, "..") || strchr(name, '/') ||
            strlen(path) >= PATH_MAX || strv_contains(walk->skip, path))
            continue;
        file.path = mem_strdup(path);
        walk->kept_bytes += strlen(path);
        ARRAY_PUSH(walk->files, walk->count) = file;
    }
}

static void keep_text(struct sftp_walk *walk, struct buf *text, const char *bytes, size_t length)
{
    buf_add(text, bytes, length);
    walk->kept_bytes += length;
}

/* Sends the slot's next request. An error is treated as the end of the file or folder. */
static void advance(struct sftp_walk *walk, struct sftp_slot *slot, uint8_t type,
                    struct packet *packet, struct buf *out)
{
    size_t length = 0;
    const char *bytes = type == HANDLE || type == DATA ? take_string(packet, &length) : "";
    bool more = !slot->closing && length;
    if (type == HANDLE && !slot->handle.length)
        buf_add(&slot->handle, bytes, length);
    else if (type == DATA && slot->text && (more &= slot->text->length < TEXT_LIMIT))
        keep_text(walk, slot->text, bytes, length);
    else if ((more = type == NAME && !slot->text && !slot->closing))
        take_names(walk, slot->path, packet);
    if (more) {
        request(walk, slot, slot->text ? READ : READDIR, out);
    } else if (slot->handle.length && !slot->closing) {
        slot->closing = true;
        request(walk, slot, CLOSE, out);
    } else {
        buf_free(&slot->handle);
        *slot = (struct sftp_slot){0};
    }
}

/* A slash sorts first, so that a folder's contents directly follow it. */
static int rank(unsigned char byte)
{
    return byte == '/' ? 1 : byte ? byte + 1 : 0;
}

int sftp_walk_compare_paths(const char *a, const char *b)
{
    while (*a && *a == *b)
        a++, b++;
    return rank(*a) - rank(*b);
}

static int by_path(const void *a, const void *b)
{
    return sftp_walk_compare_paths(((const struct sftp_walk_file *)a)->path,
                                   ((const struct sftp_walk_file *)b)->path);
}

long sftp_walk_receive(struct sftp_walk *walk, const char *bytes, size_t length, struct buf *out,
                       struct error *error)
{
    struct packet whole = {bytes, length};
    uint32_t size = take_number(&whole);
    if (size <= PACKET_LIMIT && (whole.overrun || size > whole.left))
        return 0;
    struct packet packet = {whole.next, size <= PACKET_LIMIT ? size : 0};
    const char *type = take(&packet, 1);
    uint32_t id = take_number(&packet);
    bool expected =
        !packet.overrun && (walk->greeted ? id < SLOTS && walk->slots[id].busy : *type == GREETING);
    if (expected && walk->greeted)
        advance(walk, &walk->slots[id], *type, &packet, out);
    bool too_many = walk->count > MOST_FILES || walk->kept_bytes > MOST_KEPT_BYTES;
    if (too_many || !expected || packet.overrun) {
        error_set(error, NULL,
                  too_many ? "there are too many, or they are too large"
                           : "the server broke the protocol");
        return -1;
    }
    walk->greeted = true;
    fill_slots(walk, out);
    if (sftp_walk_is_over(walk))
        qsort(walk->files, walk->count, sizeof *walk->files, by_path);
    return (long)(sizeof size + size);
}

bool sftp_walk_is_over(const struct sftp_walk *walk)
{
    for (size_t i = 0; walk->greeted && i < SLOTS; i++)
        if (walk->slots[i].busy)
            return false;
    return walk->greeted;
}

void sftp_walk_free(struct sftp_walk *walk)
{
    EACH (file, walk->files, walk->count)
        free(file->path);
    for (size_t i = 0; walk->slots && i < SLOTS; i++)
        buf_free(&walk->slots[i].handle);
    for (size_t i = 0; walk->texts && i < walk->read->count; i++)
        buf_free(&walk->texts[i]);
    free(walk->files);
    free(walk->slots);
    free(walk->texts);
}
