/*
 * Saving records without holding up the loop. A sync can take seconds on a busy disk, and the
 * server's loop carries keystrokes. So a record is written to a draft at once, which finds a full
 * disk, and is synced and put in its place in the background. Records land in the order of saving.
 */
#pragma once

#include "base/job.h"

struct saver;

struct saver *saver_new(uv_loop_t *loop);
void saver_free(struct saver *saver); /* blocks until all is on disk */
/* As record_save(), but the file keeps its old content until the background sync ends. */
bool saver_save(struct saver *saver, const char *path, int version, json_t *object,
                struct error *error);
/* For a file that must be readable at once: syncs what file_put() has written. Returns true. */
bool saver_flush(struct saver *saver, const char *path);
void saver_cancel(struct saver *saver, const char *path); /* before removing that file */

/* Saves are counted, so that one can ask about those since some moment. */
uint64_t saver_count(const struct saver *saver);
bool saver_is_busy(const struct saver *saver, uint64_t since);
/* Makes the current step wait until every save so far is on disk, and fail if one fails. */
void saver_await(struct saver *saver, struct job *job);
