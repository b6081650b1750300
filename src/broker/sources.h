/* Where packages come from, as the package managers themselves say. */
#pragma once

#include "base/asset.h"
#include "branch/branch.h"

#define SOURCES_COMMAND LIST("sh", "-c", asset_text("src/broker/sources.sh"))

/* Adds rules for what the command printed. Sets *proxy, if asked, to apt's. */
void sources_parse(const char *output, json_t *rules, char **proxy);

/*
 * As part of a step, asks a build's machine and stores the answer for its template. It skips other
 * machines, and one whose files a project or a saved branch could have changed.
 */
void sources_query(struct job *job, struct branch *machine);
