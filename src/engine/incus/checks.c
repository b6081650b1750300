/* What a host can run, for a new branch and for doctor. */
#include "engine/incus/incus.h"

#include "base/finding.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/incus/facts.h"

static bool admit_disk(const struct incus *incus, const struct machine_config *config,
                       struct error *error)
{
    const char *pool = record_text_or(incus->facts, "pool", "");
    const char *driver =
        record_text(json_object_get(json_object_get(incus->facts, "pools"), pool), "driver");
    return (!config->vm && (text_equal(driver, "btrfs") || text_equal(driver, "zfs"))) ||
           error_set(error, "Leave --disk out.",
                     "on %s only a container on a btrfs or ZFS pool can have its disk limited",
                     incus->engine.host);
}

bool incus_admit(struct engine *engine, const struct machine_config *config, struct error *error)
{
    const struct incus *incus = incus_of(engine);
    const char *no_vm = record_text(incus->facts, "no_vm");
    if (incus->connection != CONNECTION_ONLINE) /* it is asked again when that has changed */
        return true;
    if (config->vm && no_vm)
        return error_set(error,
                         "Incus needs QEMU, /dev/kvm and the module vhost_vsock there, and looks "
                         "for them when it starts.",
                         "%s cannot run a virtual machine: %s", engine->host, no_vm);
    if (config->vm && config->limits.processes)
        return error_set(error, "Leave --pids out.",
                         "Incus cannot count a virtual machine's processes");
    if (config->member && !record_bool(incus->facts, "clustered"))
        return error_set(error, "Leave --target out.", "%s is not a cluster", engine->host);
    return !config->limits.disk || admit_disk(incus, config, error);
}

bool incus_admit_network(const struct incus *incus, const struct machine_config *config,
                         struct error *error)
{
    return !config->network_device || config->bare || json_object_get(incus->facts, "nic") ||
           error_set(error,
                     "Make one there with `incus network create coppice0`, and name it with "
                     "`coppice host add --replace --network`. The other modes need none.",
                     "%s has no network for an open branch", incus->engine.host);
}

struct host_check {
    struct incus *incus;
    json_t *findings;
};

static void reach(struct job *job, struct host_check *check)
{
    connection_await(check->incus, job, true);
}

static void report(struct job *job UNUSED, struct host_check *check)
{
    const struct incus *incus = check->incus;
    const char *host = incus->engine.host, *pool = record_text(incus->facts, "pool");
    AUTO_FREE char *label = mem_printf("host %s", host);
    AUTO_FREE char *good = mem_printf("Incus %s", record_text_or(incus->facts, "version", ""));
    finding_add(check->findings, label, good, FINDING_WARN, &incus->fault);
    if (incus->fault.message)
        return;
    AUTO_FREE char *pool_label = mem_printf("pool on %s", host);
    AUTO_ERROR struct error problem = {0};
    facts_check_pool(incus->facts, host, pool, &problem);
    finding_add(check->findings, pool_label, pool, FINDING_WARN, &problem);
}

ROUTINE(incus_check_steps, struct host_check, .steps = {{NULL, reach}, {NULL, report}});

void incus_check(struct engine *engine, struct job *job, json_t *findings)
{
    incus_check_steps(job, (struct host_check){incus_of(engine), findings});
}
