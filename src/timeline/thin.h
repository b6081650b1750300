/* Keeping a timeline short, and within its disk budget. */
#pragma once

#include "timeline/timeline.h"

struct thinned {
    int64_t seconds;
    bool of_rewind; /* it has the files that a rewind replaced */
    bool goes;      /* set by thin_by_age() */
};

/* Oldest first. The newest turns stay; of the others, one for each hour, then for each day. */
void thin_by_age(struct thinned *entries, size_t count, int64_t now);
void thin_soon(struct branch *branch); /* in a job of its own */
