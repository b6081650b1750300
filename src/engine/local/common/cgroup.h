/*
 * A machine's cgroups. Every machine has one in the unified hierarchy, which holds all of its
 * processes. On a hybrid host it also has one in each legacy hierarchy that carries a limit. The
 * limits sit above the guest's cgroup namespace, in files that no guest id owns.
 */
#pragma once

#include "engine/engine.h"

enum cgroup_kind { CGROUP_UNIFIED, CGROUP_MEMORY, CGROUP_CPU, CGROUP_PIDS, CGROUP_KINDS };

struct cgroups {
    /* Folders. A controller's is the unified one on cgroup v2, and NULL where we have none. */
    char *folders[CGROUP_KINDS];
    bool hybrid;
};

/* Finds where this process may create cgroups, and enables the controllers there. */
void cgroups_find_base(struct cgroups *base);
bool cgroups_admit(const struct cgroups *base, const struct limits *limits, struct error *error);
void cgroups_child(const struct cgroups *base, const char *id, struct cgroups *child);
void cgroups_free(struct cgroups *cgroups);

json_t *cgroups_pack(const struct cgroups *cgroups);
void cgroups_unpack(const json_t *packed, struct cgroups *cgroups);

/* Creates them, sets the limits, and moves the calling process in. */
bool cgroups_enter(const struct cgroups *cgroups, const struct limits *limits, struct error *error);
/* The same for a second set beside them, for what serves the machine but is no part of it. */
bool cgroups_enter_aside(const struct cgroups *cgroups, const struct limits *limits,
                         struct error *error);
bool cgroups_freeze(const struct cgroups *cgroups, bool frozen, struct error *error); /* waits */
bool cgroups_are_frozen(const struct cgroups *cgroups);
bool cgroups_ran_out(const struct cgroups *cgroups); /* the OOM killer has run in it */
/* Kills what is in both sets, waits for it, and removes them. Needs the outer user namespace. */
bool cgroups_remove(const struct cgroups *cgroups, struct error *error);
/* `file` is -1 at first, and is kept open between calls. The caller closes it. */
int64_t cgroups_cpu_us(const struct cgroups *cgroups, int *file);
/* Returns the bytes in use, with caches, and appends memory.stat. */
int64_t cgroups_read_memory(const struct cgroups *cgroups, struct buf *stat);
void cgroups_sample(const struct cgroups *cgroups, struct usage *usage); /* all but the CPU */
