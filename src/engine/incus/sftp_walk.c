#include "engine/incus/sftp_walk.h"

#include "base/text.h"

#include <endian.h>
#include <limits.h>
#include <sys/stat.h>

enum { INIT = 1, GREETING, OPEN, CLOSE, READ, OPENDIR = 11, READDIR };
enum { STATUS = 101, HANDLE, DATA, NAME };
enum { HAS_SIZE = 1, HAS_OWNER = 2, HAS_MODE = 4, HAS_TIMES = 8 };
#define HAS_MORE 0x80000000U

enum { ERRANDS = 48, PACKET_LIMIT = 1 << 20, CHUNK = 32 * 1024, TEXT_LIMIT = 8 << 20 };
enum { MOST_FILES = 2000000, MOST_KEPT_BYTES = 256 << 20 };

/* One folder or file that is being read. A request's id is its errand's index. */
struct sftp_walk_errand {
    bool busy, closing;
    const char *path;
    struct buf *text; /* NULL for a folder */
    struct buf handle;
};

struct reader {
    const char *next;
    size_t left;
    bool overrun;
};

static const char *take(struct reader *reader, size_t length)
{
    reader->overrun |= length > reader->left;
    if (reader->overrun)
        return NULL;
    reader->left -= length;
    return (reader->next += length) - length;
}

static uint32_t take_number(struct reader *reader)
{
    uint32_t number = 0;
    const char *bytes = take(reader, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return be32toh(number);
}

static const char *take_string(struct reader *reader, size_t *length)
{
    const char *bytes = take(reader, *length = take_number(reader));
    *length = bytes ? *length : 0;
    return bytes ? bytes : "";
}

static void add_number(struct buf *out, uint32_t number)
{
    buf_add(out, &(uint32_t){htobe32(number)}, sizeof number);
}

static void request(const struct sftp_walk *walk, const struct sftp_walk_errand *errand, char type,
                    struct buf *out)
{
    bool opening = type == OPEN || type == OPENDIR;
    size_t length = opening ? strlen(errand->path) : errand->handle.length;
    /* After OPEN come its flag for reading and no attributes; after READ, where and how much. */
    const uint32_t *numbers = type == OPEN   ? (const uint32_t[]){1, 0}
                              : type == READ ? (const uint32_t[]){0, errand->text->length, CHUNK}
                                             : NULL;
    size_t count = type == OPEN ? 2 : type == READ ? 3 : 0;
    add_number(out, 1 + 4 + 4 + length + 4 * count);
    buf_add_char(out, type);
    add_number(out, errand - walk->errands);
    add_number(out, length);
    buf_add(out, opening ? errand->path : buf_text(&errand->handle), length);
    for (size_t i = 0; i < count; i++)
        add_number(out, numbers[i]);
}

static void start_errands(struct sftp_walk *walk, struct buf *out)
{
    for (struct sftp_walk_errand *errand = walk->errands; errand < walk->errands + ERRANDS;
         errand++) {
        while (walk->next_file < walk->count && !S_ISDIR(walk->files[walk->next_file].mode))
            walk->next_file++;
        bool is_text = walk->next_text < walk->read->count;
        if (errand->busy || (!is_text && walk->next_file == walk->count))
            continue;
        errand->busy = true;
        errand->text = is_text ? &walk->texts[walk->next_text] : NULL;
        errand->path =
            is_text ? walk->read->items[walk->next_text++] : walk->files[walk->next_file++].path;
        request(walk, errand, is_text ? OPEN : OPENDIR, out);
    }
}

void sftp_walk_begin(struct sftp_walk *walk, struct buf *out)
{
    walk->errands = mem_alloc(ERRANDS * sizeof *walk->errands);
    walk->texts = mem_alloc((walk->read->count + 1) * sizeof *walk->texts);
    ARRAY_PUSH(walk->files, walk->count) =
        (struct sftp_walk_file){mem_strdup("/"), walk->only_read ? 0 : S_IFDIR};
    add_number(out, 1 + 4);
    buf_add_char(out, INIT);
    add_number(out, 3);
}

static struct sftp_walk_file take_attributes(struct reader *reader)
{
    struct sftp_walk_file file = {0};
    uint32_t flags = take_number(reader);
    if (flags & HAS_SIZE) {
        file.size = (uint64_t)take_number(reader) << 32;
        file.size |= take_number(reader);
    }
    if (flags & HAS_OWNER) {
        file.uid = take_number(reader);
        file.gid = take_number(reader);
    }
    file.mode = flags & HAS_MODE ? take_number(reader) : 0;
    if (flags & HAS_TIMES) {
        take_number(reader);
        file.modified = take_number(reader);
    }
    size_t length;
    for (uint64_t left = flags & HAS_MORE ? 2ULL * take_number(reader) : 0;
         left && !reader->overrun; left--)
        take_string(reader, &length);
    return file;
}

static void take_names(struct sftp_walk *walk, const char *folder, struct reader *reader)
{
    for (uint32_t left = take_number(reader); left && !reader->overrun; left--) {
        size_t length, ignored;
        const char *bytes = take_string(reader, &length);
        AUTO_FREE char *name = mem_strndup(bytes, length);
        take_string(reader, &ignored);
        struct sftp_walk_file file = take_attributes(reader);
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

/* What cannot be opened or read has ended, as far as a listing goes. */
static void advance(struct sftp_walk *walk, struct sftp_walk_errand *errand, uint8_t type,
                    struct reader *reader, struct buf *out)
{
    size_t length = 0;
    const char *bytes = type == HANDLE || type == DATA ? take_string(reader, &length) : "";
    bool more = !errand->closing && length;
    if (type == HANDLE && !errand->handle.length)
        buf_add(&errand->handle, bytes, length);
    else if (type == DATA && errand->text && (more &= errand->text->length < TEXT_LIMIT))
        keep_text(walk, errand->text, bytes, length);
    else if ((more = type == NAME && !errand->text && !errand->closing))
        take_names(walk, errand->path, reader);
    if (more) {
        request(walk, errand, errand->text ? READ : READDIR, out);
    } else if (errand->handle.length && !errand->closing) {
        errand->closing = true;
        request(walk, errand, CLOSE, out);
    } else {
        buf_free(&errand->handle);
        *errand = (struct sftp_walk_errand){0};
    }
}

/* A slash comes before all but the end, so that what is in a folder follows it directly. */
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
    struct reader whole = {bytes, length};
    uint32_t size = take_number(&whole);
    if (size <= PACKET_LIMIT && (whole.overrun || size > whole.left))
        return 0;
    struct reader reader = {whole.next, size <= PACKET_LIMIT ? size : 0};
    const char *type = take(&reader, 1);
    uint32_t id = take_number(&reader);
    bool expected = !reader.overrun &&
                    (walk->greeted ? id < ERRANDS && walk->errands[id].busy : *type == GREETING);
    if (expected && walk->greeted)
        advance(walk, &walk->errands[id], *type, &reader, out);
    bool too_many = walk->count > MOST_FILES || walk->kept_bytes > MOST_KEPT_BYTES;
    if (too_many || !expected || reader.overrun) {
        error_set(error, NULL,
                  too_many ? "there are too many, or they are too large"
                           : "the server broke the protocol");
        return -1;
    }
    walk->greeted = true;
    start_errands(walk, out);
    if (sftp_walk_is_over(walk))
        qsort(walk->files, walk->count, sizeof *walk->files, by_path);
    return (long)(sizeof size + size);
}

bool sftp_walk_is_over(const struct sftp_walk *walk)
{
    for (size_t i = 0; walk->greeted && i < ERRANDS; i++)
        if (walk->errands[i].busy)
            return false;
    return walk->greeted;
}

void sftp_walk_free(struct sftp_walk *walk)
{
    for (size_t i = 0; i < walk->count; i++)
        free(walk->files[i].path);
    for (size_t i = 0; walk->errands && i < ERRANDS; i++)
        buf_free(&walk->errands[i].handle);
    for (size_t i = 0; walk->texts && i < walk->read->count; i++)
        buf_free(&walk->texts[i]);
    free(walk->files);
    free(walk->errands);
    free(walk->texts);
}
