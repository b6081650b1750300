/* The host's files in /proc, rewritten to be about one machine. Each function appends the text. */
#pragma once

#include "base/buf.h"

#include <sched.h>
#include <stdint.h>

struct memory_figures {
    int64_t limit, used; /* in bytes */
    const char *stat;    /* its cgroup's memory.stat, of either version */
};

void figures_meminfo(const char *host, const struct memory_figures *memory, struct buf *out);
/* The other cores look as if they were offline. */
void figures_cpuinfo(const char *host, const cpu_set_t *cores, struct buf *out);
void figures_stat(const char *host, const cpu_set_t *cores, struct buf *out);
