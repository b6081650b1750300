/*
 * The cores that a container with a CPU limit runs on, so that its programs count only those. They
 * are its threads' affinity, since ordinary users seldom have the cpuset controller. The quota is
 * what enforces the limit.
 */
#pragma once

#include <sched.h>
#include <stdint.h>

struct core_loads {
    int64_t of[CPU_SETSIZE];
};

void cores_add_load(struct core_loads *loads, const cpu_set_t *cores, int64_t each);
int64_t cores_load(const struct core_loads *loads, const cpu_set_t *cores);
/* The `count` allowed cores with the least load. Among equals it starts at the `first`-th. */
cpu_set_t cores_choose(const cpu_set_t *allowed, const struct core_loads *loads, int count,
                       uint64_t first);

char *cores_format(const cpu_set_t *cores); /* as the kernel does: "0-2,5". The caller frees it */
cpu_set_t cores_parse(const char *text);

/* Moves the threads in and below that cgroup, but for those that chose other cores than `from`. */
void cores_move(const char *cgroup, const cpu_set_t *from, const cpu_set_t *to);
