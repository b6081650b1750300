/* Whole-file reads, atomic writes and folders. On failure errno is left as the cause. */
#pragma once

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

#include <sys/types.h>

/* Closes a descriptor that is not -1 when its scope ends. */
#define AUTO_FD __attribute__((cleanup(file_close)))
void file_close(int *fd);
int file_take(int *fd); /* returns *fd and sets it to -1 */

/* Appends the content; more than `limit` bytes is an error. */
bool file_read(const char *path, size_t limit, struct buf *out, struct error *error);
bool file_read_fd(int fd, size_t limit, struct buf *out);
/* Writes everything, waiting if the descriptor is non-blocking. */
bool file_write_fd(int fd, const void *bytes, size_t length);
bool file_copy_fd(int from, int to); /* until `from`, which must block, ends */
/* Writes in place, for files in /proc and /sys. */
bool file_poke(const char *path, const char *text, struct error *error);
/*
 * Readers see the old content or the new, and once it has returned, the new survives a power cut.
 * A crash may leave a draft beside it, whose name ends in FILE_DRAFT and six characters.
 */
#define FILE_DRAFT ".draft-"
bool file_replace(const char *path, const void *bytes, size_t length, mode_t mode,
                  struct error *error);

/* file_replace()'s steps, for saver.c. The first returns a descriptor or -1; free *draft. */
int file_write_draft(const char *path, const void *bytes, size_t length, mode_t mode, char **draft);
void file_drop_draft(const char *draft);
void file_sync_folder_of(const char *path);

/* As file_replace(), but without waiting for the disk. A file with that content is left alone. */
bool file_put(const char *path, const void *bytes, size_t length, mode_t mode, struct error *error);
bool file_exists(const char *path);
bool file_make_dirs(const char *path, mode_t mode, struct error *error);
/* Adds the folder's names, sorted. False if it is missing or cannot be read. */
bool file_list(const char *path, struct strv *names);
struct strv file_names(const char *path); /* the same, where that is as good as empty */
/* Follows no symlink, and takes any depth. A missing path is no error. */
bool file_remove_tree(const char *path, struct error *error);
/* The program's path, from PATH or the sbin folders, or NULL. The caller frees it. */
char *file_find_program(const char *name);
