/* Text for people: making hostile bytes harmless, measuring it, and sizes. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

enum text_keep {
    TEXT_ONE_LINE = 0,
    TEXT_KEEP_NEWLINES = 1,
    TEXT_KEEP_TABS = 2,
    TEXT_KEEP_CRLF = 4,
};

/*
 * Appends the bytes as valid UTF-8 that a terminal only displays. Controls become ^[ and the
 * like, bytes that are not UTF-8 become \xNN, and direction overrides become <U+202E>.
 */
void text_add_safe(struct buf *out, const char *bytes, size_t length, unsigned keep);
char *text_safe(const char *text, unsigned keep); /* the same, as a new string */
/* As one line: up to the first of `stops`, and at most `limit` of its bytes. NULL stays NULL. */
char *text_safe_start(const char *text, const char *stops, size_t limit);

/* Reads one code point and returns its length. A bad byte has length 1 and the code -1. */
size_t text_decode(const char *bytes, size_t length, int32_t *code);
void text_add_code(struct buf *out, uint32_t code);
int text_code_width(int32_t code);
int text_width(const char *text);

/* The most bytes, up to `limit`, that end between two characters. */
size_t text_clip(const char *text, size_t limit);
/* Appends it for a URL, leaving as they are the unreserved characters and those of `kept`. */
void text_add_escaped(struct buf *out, const char *text, const char *kept);

bool text_equal(const char *a, const char *b);               /* either may be NULL */
const char *text_or(const char *text, const char *fallback); /* the second if the first is NULL */
const char *text_plural(int64_t count);                      /* "s", or "" for one */
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
bool text_matches(const char *text, const char *pattern); /* POSIX extended; false for a bad one */
uint64_t text_hash(const void *bytes, size_t length);     /* FNV-1a: for names, not for security */

struct text_size {
    char text[16];
};
struct text_size text_format_size(uint64_t bytes); /* "12M", "3.0G"; powers of 1024 */
struct text_time {
    char text[32];
};
struct text_time text_format_time(int64_t seconds); /* "2024-05-06T07:08:09Z" */
/* Takes "512M", "1.5GB", "2GiB" or plain bytes. Every unit is a power of 1024. */
bool text_parse_size(const char *text, uint64_t *bytes);
bool text_parse_int(const char *text, long low, long high, long *value);
