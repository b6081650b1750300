/* A branch's recent usage: a ring of samples, with counters turned into rates. */
#pragma once

#include "engine/engine.h"

enum { HISTORY_LENGTH = 600 };

/* Negative where unknown. */
struct sample {
    float cpu; /* percent of one core */
    float memory, disk;
    float network; /* bytes a second, both ways */
};

struct history {
    struct sample samples[HISTORY_LENGTH];
    size_t total; /* ever added */
    struct usage last;
    uint64_t last_ms;
};

void history_add(struct history *history, const struct usage *usage, uint64_t now_ms);
struct sample history_latest(const struct history *history);
/* Up to `count` of the newest, oldest first, each as [cpu, memory, disk, network]. */
json_t *history_pack(const struct history *history, size_t count);
