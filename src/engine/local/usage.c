/*
 * What machines use. Counters are read on every sample in which the machine has run. Disk needs a
 * walk of the machine's layer, so it is measured in the background, only after the machine has run,
 * and rarely enough to cost a small share of one core, unless the host's disk is filling up.
 */
#include "engine/local/local.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/network.h"

#include <sys/statvfs.h>

enum { MEASURE_GAP_MS = 2000, MEASURE_SHARE = 20, IDLE_SAMPLES = 30 };
/* A machine is idle below this much CPU time per sample, and since it was last measured. */
enum { IDLE_CPU_US = 1000, DRIFT_CPU_US = 50000 };
enum { FILLING_BYTES = 64 << 20, FILLING_SHARE = 3 };

void usage_track(struct local *local, const char *id)
{
    ARRAY_PUSH(local->disks, local->disk_count) =
        (struct disk_usage){mem_strdup(id), -1, -1, true, .cpu_stat = -1};
}

void usage_forget(struct local *local, const char *id)
{
    for (size_t i = local->disk_count; i-- > 0;) {
        if (text_equal(local->disks[i].id, id)) {
            free(local->disks[i].id);
            file_close(&local->disks[i].cpu_stat);
            ARRAY_REMOVE(local->disks, local->disk_count, i);
            return;
        }
    }
}

static void on_measured(void *user, const json_t *sizes, const struct error *error UNUSED)
{
    struct local *local = user;
    EACH (disk, local->disks, local->disk_count)
        if (json_object_get(sizes, disk->id))
            disk->bytes = record_int(sizes, disk->id);
    uint64_t now = uv_now(local->loop);
    local->measure_due = now + MAX(MEASURE_GAP_MS, (now - local->measure_began) * MEASURE_SHARE);
    local->measure_soonest = now + (now - local->measure_began) * FILLING_SHARE;
    local->measuring = false;
}

static void measure_stale(struct local *local)
{
    struct statvfs host = {0};
    statvfs(local->store, &host);
    int64_t free_space = (int64_t)(host.f_bfree * host.f_frsize);
    bool filling = local->free_space - free_space > FILLING_BYTES;
    if (local->measuring ||
        uv_now(local->loop) < (filling ? local->measure_soonest : local->measure_due))
        return;
    AUTO_STRV struct strv ids = {0};
    EACH (disk, local->disks, local->disk_count) {
        struct machine_config config;
        if (disk->stale && !local->events->configure(local->user, disk->id, &config))
            continue; /* it is in the trash: nothing shows its figure */
        if (disk->stale || llabs(disk->last.cpu_us - disk->cpu_us) > DRIFT_CPU_US) {
            strv_add(&ids, disk->id);
            disk->cpu_us = disk->last.cpu_us;
        }
        disk->stale = false;
    }
    if (ids.count) {
        local->measuring = true;
        local->free_space = free_space;
        local->measure_began = uv_now(local->loop);
        local_call(local, "measure", strv_list(&ids), on_measured, local);
    }
}

struct total {
    struct job_wait *wait;
    int64_t *size;
};

static void on_sized(void *user, const json_t *result, const struct error *error)
{
    AUTO_FREE struct total *total = user;
    if (!error)
        *total->size = record_int(result, "size");
    job_wait_done(total->wait, error);
}

void usage_measure(struct engine *engine, struct job *job, const struct strv *ids, bool alone,
                   int64_t *size)
{
    AUTO_STRV struct strv args = STRV_OF(alone ? "alone" : "all");
    strv_extend(&args, strv_list(ids));
    struct total *total = mem_alloc(sizeof *total);
    *total = (struct total){job_wait(job, NULL, NULL), size};
    local_call(local_of(engine), "size", strv_list(&args), on_sized, total);
}

/* Memory can shrink while a machine sleeps, so even then it is read now and then. */
static void sample_running(struct running *running, struct disk_usage *disk, struct usage *usage)
{
    int64_t cpu_us = cgroups_cpu_us(&running->cgroups, &disk->cpu_stat);
    if (disk->last.cpu_us <= 0 || llabs(cpu_us - disk->last.cpu_us) > IDLE_CPU_US ||
        ++disk->idle_samples % IDLE_SAMPLES == 0) {
        cgroups_sample(&running->cgroups, usage);
        network_sample(running->pid, &usage->received, &usage->sent);
        if (running->vm) /* the host sees only QEMU's threads */
            usage->processes = -1;
    } else {
        *usage = disk->last;
        usage->disk = disk->bytes;
    }
    usage->cpu_us = cpu_us;
    running->recent_cpu_us = disk->last.cpu_us > 0 ? cpu_us - disk->last.cpu_us : 0;
}

void usage_sample(struct engine *engine)
{
    struct local *local = local_of(engine);
    for (size_t i = 0; i < local->disk_count; i++) {
        struct disk_usage *disk = &local->disks[i];
        struct running *running = running_find(local, disk->id);
        struct usage usage = {-1, -1, -1, disk->bytes, -1, -1};
        if (running && !running->reaping)
            sample_running(running, disk, &usage);
        else
            file_close(&disk->cpu_stat);
        disk->stale |= llabs(usage.cpu_us - disk->last.cpu_us) > IDLE_CPU_US;
        disk->last = usage;
        local->events->usage(local->user, disk->id, &usage);
    }
    measure_stale(local);
    placement_balance(local);
}
