/*
 * Which cores each container with a CPU limit gets. A new one takes those that others use least,
 * and a busy one that shares its cores moves to quieter ones. Nothing is stored: a machine's cores
 * are its monitor's.
 */
#include "engine/local/local.h"

#include "base/log.h"
#include "base/text.h"

/* CPU time on a core in one sample. A move must gain as much, so that machines do not wander. */
enum { BUSY_US = 50000 };

static cpu_set_t cores_of(pid_t pid)
{
    cpu_set_t cores = {0};
    sched_getaffinity(pid, sizeof cores, &cores);
    return cores;
}

static int64_t load_of(const struct running *running)
{
    int count = CPU_COUNT(&running->cores);
    return count ? running->recent_cpu_us / count : 0;
}

/* Sets *gain to how much less of others' load the result has than the machine's present cores. */
static cpu_set_t quietest(const struct running *running, int count, int64_t *gain)
{
    const struct local *local = running->local;
    struct core_loads loads = {0};
    EACH (other, local->running, local->running_count) {
        int64_t load = load_of(*other);
        if (*other != running) /* idle machines count a little, and alike */
            cores_add_load(&loads, &(*other)->cores, load < BUSY_US ? 1 : load);
    }
    cpu_set_t allowed = cores_of(0);
    cpu_set_t best =
        cores_choose(&allowed, &loads, count, text_hash(running->id, strlen(running->id)));
    *gain = cores_load(&loads, &running->cores) - cores_load(&loads, &best);
    return best;
}

void placement_choose(struct running *running, int millicpus)
{
    cpu_set_t allowed = cores_of(0);
    int count = (millicpus + 999) / 1000;
    if (count && count < CPU_COUNT(&allowed))
        running->cores = quietest(running, count, &(int64_t){0});
}

void placement_adopt(struct running *running)
{
    cpu_set_t allowed = cores_of(0), cores = cores_of(running->pid);
    if (running->pid && !running->vm && CPU_COUNT(&cores) < CPU_COUNT(&allowed))
        running->cores = cores;
}

static void on_moved(void *user, const json_t *result UNUSED, const struct error *error)
{
    struct local *local = user;
    local->moving = false;
    if (error)
        log_line("cannot move a machine to other cores: %s", error->message);
}

void placement_balance(struct local *local)
{
    for (size_t i = 0; !local->moving && i < local->running_count; i++) {
        struct running *running = local->running[i];
        if (running->reaping || running->start_wait || load_of(running) < BUSY_US)
            continue;
        int64_t gain;
        cpu_set_t best = quietest(running, CPU_COUNT(&running->cores), &gain);
        if (gain < BUSY_US)
            continue;
        AUTO_FREE char *from = cores_format(&running->cores);
        AUTO_FREE char *to = cores_format(&best);
        running->cores = best;
        local->moving = true;
        local_call(local, "move", LIST(running->cgroups.folders[CGROUP_UNIFIED], from, to),
                   on_moved, local);
    }
}
