/* Any log in a history file gives a terminal that is safe to show, to write on and to save. */
#include "tests/fuzz/term_checks.h"

#include "base/file.h"
#include "link/frame.h"
#include "term/history_file.h"

#include <endian.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input is records with a byte for the type and one for the length, which are easier to hit. */
static void add_log(struct buf *log, const uint8_t *data, size_t size)
{
    frame_add_numbers(log, 0, 1, FRAME_NUMBERS(data[0] % 12, data[1] % 6), NULL, 0);
    for (size_t at = 2, length; at + 2 <= size; at += 2 + length) {
        length = MIN(data[at + 1], size - at - 2);
        if (data[at] % 4 == 0)
            frame_add_numbers(log, 0, 2, FRAME_NUMBERS(0, data[at] & 4), data + at + 2, length);
        else if (data[at] % 4 == 1)
            frame_add_numbers(
                log, 0, 3, FRAME_NUMBERS(data[at] / 32, data[at + 1], data[at] / 4 % 8), NULL, 0);
        else
            frame_add(log, 0, data[at] / 4, data + at + 2, length);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 2)
        return 0;
    AUTO_BUF struct buf bytes = {0};
    add_log(&bytes, data, size);
    const uint32_t header[] = {htole32(1), htole32(20), htole32(bytes.length)};
    AUTO_FD int fd = memfd_create("history", 0);
    REQUIRE(file_write_fd(fd, "COPPHIST", 8) && file_write_fd(fd, header, sizeof header) &&
            file_write_fd(fd, bytes.data, bytes.length));
    struct term *term = term_new(8, 4, 20, NULL, NULL);
    struct history_file *file = history_file_open(fd, term);
    struct viewport *viewport = viewport_new(term);
    struct picture picture = {0};
    term_feed(term, "text\033[P", 7);
    history_file_save(file);
    buf_truncate(&bytes, 0);
    viewport_update(viewport, &bytes);
    REQUIRE(picture_apply(&picture, bytes.data, bytes.length));
    check_picture(&picture);
    buf_truncate(&bytes, 0);
    term_capture(term, true, &bytes);
    AUTO_FREE char *safe = text_safe(buf_text(&bytes), TEXT_KEEP_NEWLINES);
    REQUIRE(text_equal(safe, buf_text(&bytes)));
    picture_free(&picture);
    viewport_free(viewport);
    history_file_free(file);
    term_free(term);
    return 0;
}
