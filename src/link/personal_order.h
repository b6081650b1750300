/*
 * What `helper personal` is told on its stdin, and answers on its stdout: a run of orders, each a
 * verb, a name and data. These run as root:
 *
 *   zone NAME       the time zone, with its file, in case the system lacks that; NAME may be empty
 *   locale NAME     a file of a compiled locale, such as en_US.utf8/LC_TIME
 *   locale-at NAME  the same, by its place among the host's locales: "OFFSET LENGTH PATH"
 *   variable NAME   for login shells; one that names a locale which does not load is passed over
 *   shell NAME      the login shell. Answers "lacks shell" if it is not installed
 *   zones           answers "lacks zones" if the system has no time zones
 *
 * These come last, and run as the user, in the home folder:
 *
 *   read PATH       answers "file PATH" with its content
 *   write PATH      unless it is mounted from the host
 *   find NAME       a path or a program. Answers "found NAME"
 */
#pragma once

#include "base/buf.h"

struct order {
    const char *verb, *name;
    const char *data; /* a NUL follows it */
    size_t length;
};

void order_add(struct buf *orders, const char *verb, const char *name, const void *data,
               size_t length);
/* Reads the one at *at, and moves that on. False at the end, and at anything malformed. */
bool order_next(const struct buf *orders, size_t *at, struct order *order);
bool order_find(const struct buf *orders, const char *verb, const char *name, struct order *order);
/* Appends what is at such a place. Its path must start with `folder`, for which `mount` stands. */
bool order_read_place(const char *place, const char *folder, const char *mount, struct buf *out);
