/*
 * Rearranging layers without changing what a stack of them shows. Folders are the store's, topmost
 * first. Files are copied, never linked: a second link would show in the guest, where gzip and cron
 * refuse such a file.
 */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* Makes in `to` one layer that stands for `folders` on top of `below`, for each of these parts. */
bool merge_layers(const char *const *folders, const char *const *below, const char *const *parts,
                  const char *to, struct error *error);
/* Deletes from one layer what another hides. That one must lie above it in every stack. */
bool merge_prune(const char *lower, const char *upper, struct error *error);
