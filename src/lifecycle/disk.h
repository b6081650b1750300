/*
 * Keeps local branches from filling the disk. One that has outgrown its limit is paused, and so is
 * one that is still growing when the host's disk is nearly full. Both go by the engine's figure,
 * which trails the writes by a few seconds. Other hosts have quotas, or refuse a limit.
 * A low disk takes from the trash first, and nothing is paused for it while that may still help.
 */
#pragma once

#include "server/feature.h"

extern const struct feature disk_feature;

int64_t disk_free(const struct core *core); /* where the data folder is */
bool disk_is_low(const struct core *core);
/* Purges what a low disk calls for, with notes for `note_job` if set. True if it is nearly full. */
bool disk_reclaim(struct core *core, struct job *note_job);
char *disk_warning(const struct core *core); /* NULL unless it is low; the caller frees it */
