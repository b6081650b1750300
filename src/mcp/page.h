/* A piece of a guest's long text. Pages break between characters, so they add up to the text. */
#pragma once

#include "base/buf.h"

#include <jansson.h>

enum { PAGE_TAIL = -1, PAGE_LEAST = 4 };

struct page {
    const char *bytes; /* within what it was made from */
    size_t length;
    int64_t start, total;
};

/* Up to `size` bytes from `offset`, which may be PAGE_TAIL. */
struct page page_cut(const struct buf *text, int64_t offset, size_t size);
/* The same, from what task.sh's `read` printed. Nonsense gives an empty page. */
struct page page_parse(const struct buf *printed, int64_t offset, size_t size);
json_t *page_text(const struct page *page); /* made safe */
/* Sets KEY, KEY_bytes and truncated; and next_offset, if more follows. */
void page_report(const struct page *page, const char *key, json_t *output);

/* What task.sh's `diff` printed, as get_diff's repos and files_omitted. */
void page_report_files(const struct buf *printed, json_t *output);
