/* What the embedded engine needs from the host, checked before a start and for doctor. */
#include "engine/local/local.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/common/apparmor.h"
#include "engine/local/common/idmap.h"
#include "engine/local/common/network.h"
#include "engine/local/container/desktop.h"
#include "engine/local/virtual_machines.h"

#include <errno.h>
#include <sys/statvfs.h>

enum { LEAST_FREE = 32 << 20, LOW_FREE = 2000 << 20, INOTIFY_PER_BRANCH = 6 };

static uint64_t free_space(const struct local *local)
{
    struct statvfs disk;
    return statvfs(local->store, &disk) == 0 ? (uint64_t)disk.f_bavail * disk.f_frsize : 0;
}

static bool has_room(const struct local *local, uint64_t least, struct error *error)
{
    uint64_t left = free_space(local);
    return left >= least ||
           error_set(error, error_remedy_for(strerror(ENOSPC)), "only %s is free for %s",
                     text_format_size(left).text, local->paths->data);
}

bool checks_admit(struct engine *engine, const struct machine_config *config, struct error *error)
{
    const struct local *local = local_of(engine);
    struct idmap map;
    /* A bare start writes next to nothing, and is how work gets out of a branch. */
    return (config->bare || has_room(local, LEAST_FREE, error)) &&
           idmap_load(local->store, &map, error) && apparmor_admit(error) &&
           (config->vm ? vm_admit(local, config, error)
                       : cgroups_admit(&local->base, &config->limits, error)) &&
           desktop_admit(&config->grants, error) &&
           (!config->network_device || config->bare || network_available(error));
}

static void check_limit(const struct local *local, json_t *findings, const char *label,
                        struct limits limits)
{
    AUTO_ERROR struct error problem = {0};
    cgroups_admit(&local->base, &limits, &problem);
    finding_add(findings, label, "can be enforced", FINDING_WARN, &problem);
}

static void check_cgroups(const struct local *local, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    bool delegated = cgroups_admit(&local->base, &(struct limits){0}, &problem);
    finding_add(findings, "cgroup", local->base.hybrid ? "delegated, hybrid" : "delegated, v2",
                FINDING_FAIL, &problem);
    if (delegated) {
        check_limit(local, findings, "memory limit", (struct limits){.memory = 1});
        check_limit(local, findings, "cpu limit", (struct limits){.millicpus = 1});
        check_limit(local, findings, "process limit", (struct limits){.processes = 1});
    }
}

static void check_capacity(const struct local *local, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_FREE char *left = mem_printf("%s free", text_format_size(free_space(local)).text);
    has_room(local, LOW_FREE, &problem);
    finding_add(findings, "disk", left,
                has_room(local, LEAST_FREE, NULL) ? FINDING_WARN : FINDING_FAIL, &problem);
    error_clear(&problem);

    AUTO_BUF struct buf text = {0};
    file_read("/proc/sys/fs/inotify/max_user_instances", 64, &text, NULL);
    long branches = strtol(buf_text(&text), NULL, 10) / INOTIFY_PER_BRANCH;
    AUTO_FREE char *room = mem_printf("enough for about %ld running branches", branches);
    if (branches < 50)
        error_set(&problem, "For more, run: sudo sysctl fs.inotify.max_user_instances=1024", "%s",
                  room);
    finding_add(findings, "inotify", room, FINDING_NOTE, &problem);
}

struct probe_call {
    json_t *findings;
    struct finding finding;
    struct job_wait *wait;
};

static void on_probed(void *user, const json_t *result UNUSED, const struct error *error)
{
    AUTO_FREE struct probe_call *probe = user;
    finding_add(probe->findings, probe->finding.label, probe->finding.detail, probe->finding.level,
                error);
    job_wait_done(probe->wait, NULL);
}

void checks_probe(struct local *local, struct job *job, const char *verb, const char *const *args,
                  json_t *findings, struct finding finding)
{
    struct probe_call *probe = mem_alloc(sizeof *probe);
    *probe = (struct probe_call){findings, finding, job_wait(job, NULL, NULL)};
    local_call(local, verb, args, on_probed, probe);
}

void checks_run(struct engine *engine, struct job *job, json_t *findings)
{
    struct local *local = local_of(engine);
    AUTO_ERROR struct error problem = {0};
    struct idmap map = {0};
    bool mapped = idmap_load(local->store, &map, &problem);
    AUTO_FREE char *range = mem_printf("%u from %u", map.uids.count, map.uids.first);
    finding_add(findings, "subordinate ids", range, FINDING_FAIL, &problem);
    error_clear(&problem);
    check_cgroups(local, findings);
    network_available(&problem);
    finding_add(findings, "open network", "through slirp4netns", FINDING_FAIL, &problem);
    check_capacity(local, findings);
    if (mapped) {
        checks_probe(
            local, job, "probe", NULL, findings,
            (struct finding){FINDING_FAIL, "user namespaces", "work, with overlay mounts"});
        vm_check(local, job, findings);
    }
}
