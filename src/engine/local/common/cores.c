#include "engine/local/common/cores.h"

#include "base/file.h"

#include <fts.h>

enum { MOST_PASSES = 5 };

void cores_add_load(struct core_loads *loads, const cpu_set_t *cores, int64_t each)
{
    for (int core = 0; core < CPU_SETSIZE; core++)
        loads->of[core] += CPU_ISSET(core, cores) ? each : 0;
}

int64_t cores_load(const struct core_loads *loads, const cpu_set_t *cores)
{
    int64_t sum = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        sum += CPU_ISSET(core, cores) ? loads->of[core] : 0;
    return sum;
}

cpu_set_t cores_choose(const cpu_set_t *allowed, const struct core_loads *loads, int count,
                       uint64_t first)
{
    int candidates[CPU_SETSIZE], total = 0;
    for (int core = 0; core < CPU_SETSIZE; core++)
        if (CPU_ISSET(core, allowed))
            candidates[total++] = core;
    cpu_set_t chosen = {0};
    for (int taken = 0; taken < count && taken < total; taken++) {
        int best = -1;
        for (int i = 0; i < total; i++) {
            int core = candidates[(first % total + i) % total];
            if (!CPU_ISSET(core, &chosen) && (best < 0 || loads->of[core] < loads->of[best]))
                best = core;
        }
        CPU_SET(best, &chosen);
    }
    return chosen;
}

char *cores_format(const cpu_set_t *cores)
{
    struct buf text = {0};
    for (int core = 0; core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, cores))
            continue;
        int start = core;
        while (CPU_ISSET(core + 1, cores))
            core++;
        buf_printf(&text, "%s%d", text.length ? "," : "", start);
        if (core > start)
            buf_printf(&text, "-%d", core);
    }
    return buf_take(&text);
}

cpu_set_t cores_parse(const char *text)
{
    cpu_set_t cores = {0};
    AUTO_STRV struct strv ranges = strv_pieces(text, ",");
    EACH (range, ranges.items, ranges.count) {
        char *end;
        long start = strtol(*range, &end, 10);
        long last = *end == '-' ? strtol(end + 1, NULL, 10) : start;
        for (long core = start; core >= 0 && core <= last && core < CPU_SETSIZE; core++)
            CPU_SET(core, &cores);
    }
    return cores;
}

static bool move_threads(const char *cgroup, const cpu_set_t *from, const cpu_set_t *to)
{
    AUTO_FREE char *path = mem_printf("%s/cgroup.threads", cgroup);
    AUTO_BUF struct buf threads = {0};
    file_read(path, 64 << 20, &threads, NULL);
    bool moved = false;
    char *next = threads.data;
    for (pid_t thread; next && (thread = (pid_t)strtol(next, &next, 10)) > 0;) {
        cpu_set_t now;
        if (sched_getaffinity(thread, sizeof now, &now) == 0 && CPU_EQUAL(&now, from))
            moved |= sched_setaffinity(thread, sizeof *to, to) == 0;
    }
    return moved;
}

/* A thread that starts during one pass is found by the next. */
void cores_move(const char *cgroup, const cpu_set_t *from, const cpu_set_t *to)
{
    bool moved = true;
    for (int pass = 0; moved && pass < MOST_PASSES; pass++) {
        moved = false;
        FTS *walk = fts_open((char *[]){(char *)cgroup, NULL},
                             FTS_PHYSICAL | FTS_NOCHDIR | FTS_NOSTAT, NULL);
        for (const FTSENT *entry; walk && (entry = fts_read(walk));)
            if (entry->fts_info == FTS_D)
                moved |= move_threads(entry->fts_path, from, to);
        if (walk)
            fts_close(walk);
    }
}
