/*
 * A terminal's history and primary screen in a file, for the process that comes after this one.
 * What is read from it is as hostile as a program's output. Numbers are little-endian.
 *
 *   header   "COPPHIST", then 32 bits each: the version, and the log's offset and length
 *   log      frames (link/frame.h):
 *     SIZE     columns, rows         the first frame
 *     ROW      a packed row          as scrollback.c describes it; appends it
 *     SCREEN   count, column, row    the last `count` rows are the screen, with the cursor there
 *
 * A save appends to the log: the lines that history has gained, and the screen. A log that has
 * grown stale is replaced by a new one beside it. The header is written last, so a process that is
 * killed at any moment leaves a whole log. Nothing waits for the disk.
 */
#pragma once

#include "term/term.h"

/* A new log has the newest lines that fit the first; the file never reaches the second. */
enum { HISTORY_FILE_KEPT = 4 << 20, HISTORY_FILE_LIMIT = 32 << 20 };

struct history_file;

bool history_file_is_newer(int fd); /* in a later release's format */
/* Restores what the file has into a new terminal, as far as it is whole. `fd` stays the caller's.
 */
struct history_file *history_file_open(int fd, struct term *term);
void history_file_free(struct history_file *file);
/* Returns how many bytes it wrote: none if nothing has changed. After a failure the next tries
 * anew. */
size_t history_file_save(struct history_file *file);
void history_file_erase(struct history_file *file);
