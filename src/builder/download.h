/*
 * The cache of downloads, CACHE/downloads. Only the host writes it: a build gets a file's bytes
 * over its link. An entry is named by its checksum, or else by its URL, and goes after a month
 * without use.
 */
#pragma once

#include "base/job.h"
#include "base/paths.h"

/*
 * As part of the current step, brings an http(s) URL into the cache or finds the file that a
 * file: URL or a path names. Checks `sha256`, which may be NULL, and sets *file. With a `problem`,
 * a failure goes there and does not fail the job. Both must outlive the step.
 */
void download_fetch(struct job *job, const struct paths *paths, const char *source,
                    const char *sha256, char **file, struct error *problem);
