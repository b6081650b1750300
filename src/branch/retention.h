/* How long the trash keeps things, and which go first. "trash" in config.yaml sets it. */
#pragma once

#include "base/paths.h"
#include "base/yaml.h"

#include <stdint.h>

struct retention {
    long days;     /* 0 if the trash is off */
    uint64_t size; /* the budget, on each host */
};

/* One host's trash is an array of these, oldest first. */
struct retained {
    int64_t time;
    int64_t size;             /* negative if the host cannot tell */
    const char *purge_reason; /* set by the functions below; NULL to keep it */
};

/* On failure both set the defaults, which callers must not use to delete anything. */
bool retention_read(const struct yaml_node *node, struct retention *retention, struct error *error);
bool retention_load(const struct paths *paths, struct retention *retention, struct error *error);

/* Something larger than the whole budget is kept outside it, so it displaces nothing, for a day. */
bool retention_is_oversize(struct retention retention, int64_t size);
int64_t retention_until(struct retention retention, int64_t time, int64_t size); /* at the latest */

/* Chooses what has expired, and then the oldest, until the rest fits the budget. */
void retention_apply(struct retention retention, struct retained *items, size_t count, int64_t now);
/* Chooses the oldest from before that time, until they add up to `wanted` bytes. */
void retention_make_room(struct retained *items, size_t count, int64_t wanted, int64_t before);
