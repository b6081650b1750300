#include "term/history_file.h"

#include "base/text.h"
#include "link/frame.h"
#include "term/emulator.h"

#include <endian.h>
#include <unistd.h>

#define MAGIC "COPPHIST"

enum { FORMAT = 1 };
enum { MOST_SAVES = 4096 }; /* in one log: each costs a reader a screen's worth of work */
enum { RECORD_SIZE = 1, RECORD_ROW = 2, RECORD_SCREEN = 3 };
/*
 * A log may grow to twice its first length and this much more. With the screen inside
 * HISTORY_FILE_KEPT too, the old log and the new one end well before HISTORY_FILE_LIMIT.
 */
enum { LOG_SLACK = 256 * 1024, LOG_LIMIT = 2 * HISTORY_FILE_KEPT + 2 * LOG_SLACK };

struct file_header {
    char magic[sizeof MAGIC - 1];
    uint32_t version, offset, length;
};

struct history_file {
    int fd;
    struct term *term;
    size_t offset, length; /* of the log */
    size_t room;           /* how long it may grow; 0 if it cannot be continued */
    int saves_left;
    /* What the log has of the terminal. */
    int64_t end;
    uint64_t screen_hash;
    unsigned clears, reflows;
};

static bool read_header(int fd, struct file_header *header)
{
    if (pread(fd, header, sizeof *header, 0) != sizeof *header ||
        memcmp(header->magic, MAGIC, sizeof header->magic) != 0)
        return false;
    header->version = le32toh(header->version);
    header->offset = le32toh(header->offset);
    header->length = le32toh(header->length);
    return true;
}

bool history_file_is_newer(int fd)
{
    struct file_header header;
    return read_header(fd, &header) && header.version > FORMAT;
}

/* The rows since the last SCREEN are in `rows`: lines of history, and then a screen. */
static bool restore_screen(struct term *term, struct scrollback *rows, const struct frame *frame)
{
    int count = frame_number(frame, 0);
    if (count < 0 || count > term->rows || (size_t)count > rows->count)
        return false;
    struct grid *grid = &term->primary.grid;
    grid_erase(grid, term_area(term), COLOUR_DEFAULT);
    while (count--)
        scrollback_pop(rows, grid_row(grid, count));
    term_extend_history(term, rows);
    scrollback_clear(rows);
    vt_move(term, CLAMP(frame_number(frame, 1), 0, term->cols - 1),
            CLAMP(frame_number(frame, 2), 0, term->rows - 1));
    return true;
}

static void restore(struct term *term, const char *log, size_t length)
{
    int cols = term->cols, rows = term->rows;
    struct scrollback pending = {0};
    int screens_left = 1 + MOST_SAVES;
    struct frame frame;
    bool valid = true;
    for (long at = 0, size;
         valid && (size = frame_parse(log + at, length - at, LOG_LIMIT, &frame)) > 0; at += size) {
        valid = (frame.type == RECORD_SIZE) == (at == 0);
        if (valid && frame.type == RECORD_SIZE)
            term_resize(term, frame_number(&frame, 0), frame_number(&frame, 1));
        else if (valid && frame.type == RECORD_ROW)
            valid = scrollback_import(&pending, frame.payload, frame.length, term->cols);
        else if (valid)
            valid = frame.type == RECORD_SCREEN && screens_left-- &&
                    restore_screen(term, &pending, &frame);
    }
    term_extend_history(term, &pending); /* of a log that is cut short */
    scrollback_clear(&pending);
    term_resize(term, cols, rows);
}

/* Rows that would take more than a log may hold are left blank. */
static void add_screen(const struct term *term, struct buf *out)
{
    const struct grid *grid = &term->primary.grid;
    struct scrollback rows = {0};
    int count = grid_used_rows(grid);
    for (int row = 0; row < count; row++) {
        scrollback_push(&rows, rows.bytes < HISTORY_FILE_KEPT / 2 ? grid_row(grid, row)
                                                                  : &(struct row){0});
        scrollback_export(&rows, row, RECORD_ROW, out);
    }
    scrollback_clear(&rows);
    bool away = term->screen != &term->primary;
    frame_add_numbers(out, 0, RECORD_SCREEN,
                      FRAME_NUMBERS(count, away ? term->primary_col : term->cursor.col,
                                    away ? term->primary_row : term->cursor.row),
                      NULL, 0);
}

static void note_saved(struct history_file *file, const struct buf *screen)
{
    file->end = scrollback_end(&file->term->history);
    file->screen_hash = text_hash(screen->data, screen->length);
    file->clears = file->term->history_clears;
    file->reflows = file->term->history_reflows;
}

struct history_file *history_file_open(int fd, struct term *term)
{
    struct history_file *file = mem_alloc(sizeof *file);
    *file = (struct history_file){fd, term};
    struct file_header header;
    if (read_header(fd, &header) && header.version == FORMAT && header.offset >= sizeof header &&
        header.length <= LOG_LIMIT && header.offset <= HISTORY_FILE_LIMIT - 2 * LOG_LIMIT) {
        AUTO_FREE char *log = mem_alloc(header.length + 1);
        ssize_t got = pread(fd, log, header.length, header.offset);
        restore(term, log, MAX(got, 0));
        file->offset = header.offset;
        file->length = header.length;
    }
    AUTO_BUF struct buf screen = {0};
    add_screen(term, &screen);
    note_saved(file, &screen);
    return file;
}

void history_file_free(struct history_file *file)
{
    free(file);
}

void history_file_erase(struct history_file *file)
{
    file->room = 0;
    if (ftruncate(file->fd, 0) == 0)
        file->offset = file->length = 0;
}

/* Writes the end of the log that is to have that offset and length, and then makes it count. */
static bool commit(struct history_file *file, const struct buf *bytes, size_t offset, size_t length)
{
    struct file_header header = {.version = htole32(FORMAT), htole32(offset), htole32(length)};
    memcpy(header.magic, MAGIC, sizeof header.magic);
    if (pwrite(file->fd, bytes->data, bytes->length, offset + length - bytes->length) !=
            (ssize_t)bytes->length ||
        pwrite(file->fd, &header, sizeof header, 0) != sizeof header)
        return false;
    file->offset = offset;
    file->length = length;
    return true;
}

static void add_lines(const struct scrollback *history, int64_t from, struct buf *out)
{
    for (int64_t line = from; line < scrollback_end(history); line++)
        scrollback_export(history, line, RECORD_ROW, out);
}

static bool replace_log(struct history_file *file, const struct buf *screen, struct buf *log)
{
    const struct term *term = file->term;
    frame_add_numbers(log, 0, RECORD_SIZE, FRAME_NUMBERS(term->cols, term->rows), NULL, 0);
    add_lines(&term->history, scrollback_newest(&term->history, HISTORY_FILE_KEPT - screen->length),
              log);
    buf_add(log, screen->data, screen->length);
    size_t offset = sizeof(struct file_header);
    file->room = 0;
    if (file->length && offset + log->length > file->offset)
        offset = file->offset + file->length;
    if (!commit(file, log, offset, log->length) || ftruncate(file->fd, offset + log->length) < 0)
        return false;
    file->room = 2 * log->length + LOG_SLACK;
    file->saves_left = MOST_SAVES;
    return true;
}

size_t history_file_save(struct history_file *file)
{
    const struct term *term = file->term;
    const struct scrollback *history = &term->history;
    AUTO_BUF struct buf screen = {0};
    AUTO_BUF struct buf log = {0};
    add_screen(term, &screen);
    /* What was cleared must not linger in an old log. */
    if (file->clears != term->history_clears)
        history_file_erase(file);
    else if (file->reflows != term->history_reflows)
        file->room = 0;
    else if (file->end == scrollback_end(history) &&
             file->screen_hash == text_hash(screen.data, screen.length))
        return 0;
    size_t left = file->room - MIN(file->room, file->length + screen.length);
    bool saved;
    if (left && file->saves_left && scrollback_newest(history, left) <= file->end) {
        add_lines(history, file->end, &log);
        buf_add(&log, screen.data, screen.length);
        saved = commit(file, &log, file->offset, file->length + log.length);
        file->saves_left--;
    } else {
        saved = replace_log(file, &screen, &log);
    }
    if (saved)
        note_saved(file, &screen);
    return saved ? log.length : 0;
}
