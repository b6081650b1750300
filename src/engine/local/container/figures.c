#include "engine/local/container/figures.h"

#include "base/strv.h"
#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>

/* The number after `key` at the start of a line, or `otherwise`. */
static int64_t number_after(const char *text, const char *key, int64_t otherwise)
{
    for (const char *at = text; (at = strstr(at, key)); at++)
        if (at == text || at[-1] == '\n')
            return strtoll(at + strlen(key), NULL, 10);
    return otherwise;
}

/* In kB, by its name in cgroup v2 or else in v1. */
static int64_t counter(const struct memory_figures *memory, const char *name, const char *old_name)
{
    AUTO_FREE char *key = mem_printf("%s ", name);
    AUTO_FREE char *old_key = mem_printf("total_%s ", text_or(old_name, name));
    return number_after(memory->stat, old_key, number_after(memory->stat, key, 0)) / 1024;
}

void figures_meminfo(const char *host, const struct memory_figures *memory, struct buf *out)
{
    int64_t total = MIN(memory->limit / 1024, number_after(host, "MemTotal:", INT64_MAX));
    int64_t unused = CLAMP(total - memory->used / 1024, 0, total);
    int64_t active_anon = counter(memory, "active_anon", NULL);
    int64_t inactive_anon = counter(memory, "inactive_anon", NULL);
    int64_t active_file = counter(memory, "active_file", NULL);
    int64_t inactive_file = counter(memory, "inactive_file", NULL);
    int64_t reclaimable = counter(memory, "slab_reclaimable", NULL);
    int64_t available = MIN(total, unused + active_file + inactive_file + reclaimable);
    const struct {
        const char *key;
        int64_t value;
    } known[] = {
        {"MemTotal:", total},
        {"MemFree:", unused},
        {"MemAvailable:", available},
        {"Cached:", counter(memory, "file", "cache")},
        {"Active:", active_anon + active_file},
        {"Inactive:", inactive_anon + inactive_file},
        {"Active(anon):", active_anon},
        {"Inactive(anon):", inactive_anon},
        {"Active(file):", active_file},
        {"Inactive(file):", inactive_file},
        {"Unevictable:", counter(memory, "unevictable", NULL)},
        {"Dirty:", counter(memory, "file_dirty", "dirty")},
        {"Writeback:", counter(memory, "file_writeback", "writeback")},
        {"AnonPages:", counter(memory, "anon", "rss")},
        {"Mapped:", counter(memory, "file_mapped", "mapped_file")},
        {"Shmem:", counter(memory, "shmem", NULL)},
        {"Slab:", counter(memory, "slab", NULL)},
        {"SReclaimable:", reclaimable},
        {"SUnreclaim:", counter(memory, "slab_unreclaimable", NULL)},
        {"CommitLimit:", total},
        {"Committed_AS:", total - available},
        {"VmallocTotal:", number_after(host, "VmallocTotal:", 0)},
        {"Hugepagesize:", number_after(host, "Hugepagesize:", 0)},
    };
    AUTO_STRV struct strv lines = strv_pieces(host, "\n");
    EACH (line, lines.items, lines.count) {
        int64_t value = 0; /* as for swap, of which a limit allows none */
        EACH (figure, known, COUNT(known))
            value = text_starts(*line, figure->key) ? figure->value : value;
        int length = (int)strcspn(*line, ":");
        buf_printf(out, "%.*s: %*" PRId64 "%s\n", length, *line, MAX(22 - length, 0), value,
                   text_ends(*line, " kB") ? " kB" : "");
    }
}

void figures_cpuinfo(const char *host, const cpu_set_t *cores, struct buf *out)
{
    for (const char *at = host; *at;) {
        const char *gap = strstr(at, "\n\n");
        size_t length = gap ? (size_t)(gap - at) + 2 : strlen(at);
        int64_t core = text_starts(at, "processor\t:") ? number_after(at, "processor\t:", -1) : -1;
        if (core < 0 || CPU_ISSET(core, cores))
            buf_add(out, at, length);
        at += length;
    }
}

void figures_stat(const char *host, const cpu_set_t *cores, struct buf *out)
{
    uint64_t sums[10] = {0};
    AUTO_BUF struct buf rest = {0};
    AUTO_STRV struct strv lines = strv_pieces(host, "\n");
    EACH (line, lines.items, lines.count) {
        if (text_starts(*line, "cpu")) {
            char *next = *line + strlen("cpu");
            long core = isdigit((unsigned char)*next) ? strtol(next, &next, 10) : -1;
            if (core < 0 || !CPU_ISSET(core, cores))
                continue;
            EACH (sum, sums, COUNT(sums))
                *sum += strtoull(next, &next, 10);
        }
        buf_printf(&rest, "%s\n", *line);
    }
    buf_add_text(out, "cpu ");
    EACH (sum, sums, COUNT(sums))
        buf_printf(out, " %" PRIu64, *sum);
    buf_printf(out, "\n%s", buf_text(&rest));
}
