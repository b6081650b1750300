#include "engine/local/virtual_machines.h"

#include "base/file.h"
#include "base/finding.h"
#include "base/record.h"
#include "base/text.h"
#include "engine/local/common/kvm.h"
#include "engine/local/vm/console.h"
#include "engine/local/vm/kernel.h"
#include "engine/local/vm/machine.h"
#include "engine/local/vm/settings.h"

#include <sched.h>
#include <sys/sysinfo.h>

/* Without x2APIC a machine has at most 255 processors; few branches could use a quarter of that. */
enum { LEAST_MEMORY = 256 << 20, OWN_MEMORY = 640 << 20, MOST_CPUS = 64 };
#define USUAL_MEMORY (4ULL << 30)

static bool load_settings(const struct local *local, struct vm_settings *settings,
                          struct error *error)
{
    if (!vm_settings_load(settings, local->paths, error))
        return false;
    if (!settings->kernel_root)
        settings->kernel_root = kernel_usual_root(local->store);
    AUTO_FD int kvm = settings->emulated ? -1 : kvm_open(KVM_OR_EMULATE, error);
    AUTO_STRUCT(kernel) kernel = {0};
    return (settings->emulated || kvm >= 0) &&
           (kernel_needs_fetch(settings->kernel_root, local->store) ||
            kernel_find(settings->kernel_root, &kernel, error));
}

bool vm_admit(const struct local *local, const struct machine_config *config, struct error *error)
{
    if (config->limits.memory && config->limits.memory < LEAST_MEMORY)
        return error_set(error, "Give --memory 256M or more.",
                         "%s of memory is too little for a virtual machine",
                         text_format_size(config->limits.memory).text);
    AUTO_STRUCT(vm_settings) settings = {0};
    /* The VM itself bounds memory and processes, so only the CPU limit needs a cgroup. */
    return cgroups_admit(&local->base, &(struct limits){config->limits.millicpus}, error) &&
           load_settings(local, &settings, error);
}

/* Emulated processors wait for each other so much, on a busy host, that one is faster than two. */
static int count_cpus(const struct limits *limits, bool emulated)
{
    cpu_set_t usable;
    int cores = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : MOST_CPUS;
    int wanted = limits->millicpus ? (limits->millicpus + 999) / 1000 : emulated ? 1 : cores;
    return MIN(wanted, MIN(cores, MOST_CPUS));
}

static uint64_t size_memory(const struct limits *limits)
{
    struct sysinfo system = {0};
    sysinfo(&system);
    uint64_t half = (uint64_t)system.totalram * system.mem_unit / 2;
    return limits->memory ? limits->memory : MIN(USUAL_MEMORY, half);
}

static json_t *describe(const struct vm_settings *settings, const struct limits *limits)
{
    return json_pack("{ss ss sb sb so si sI si}", "qemu", settings->qemu, "virtiofsd",
                     settings->virtiofsd, "old_virtiofsd", settings->old_virtiofsd, "emulated",
                     settings->emulated, "kernel", record_pack_bytes(settings->kernel_root), "cpus",
                     count_cpus(limits, settings->emulated), "memory",
                     (json_int_t)size_memory(limits), "processes", limits->processes);
}

bool vm_prepare(const struct local *local, struct job *job, const struct machine_config *config,
                json_t *request)
{
    AUTO_STRUCT(vm_settings) settings = {0};
    if (!load_settings(local, &settings, job_error(job)))
        return false;
    json_object_set_new(request, "vm", describe(&settings, &config->limits));
    json_object_set_new(request, "memory",
                        json_integer((json_int_t)size_memory(&config->limits) + OWN_MEMORY));
    json_object_del(request, "processes");
    if (kernel_needs_fetch(settings.kernel_root, local->store))
        kernel_fetch(job, settings.kernel_root);
    return true;
}

void vm_console(struct engine *engine, const char *id, struct buf *out)
{
    const struct local *local = local_of(engine);
    AUTO_FREE char *path = mem_printf("%s/machines/%s/" MACHINE_CONSOLE_LOG, local->store, id);
    file_read(path, (size_t)4 * CONSOLE_KEPT, out, NULL);
}

static const char label[] = "virtual machines";

/* Most people never use a VM, so a missing requirement is only a note. */
void vm_check(struct local *local, struct job *job, json_t *findings)
{
    AUTO_STRUCT(vm_settings) settings = {0};
    AUTO_ERROR struct error problem = {0};
    if (!load_settings(local, &settings, &problem) || settings.emulated ||
        kernel_needs_fetch(settings.kernel_root, local->store)) {
        finding_add(findings, label,
                    settings.emulated ? "emulated, as vm.accel asks"
                                      : "KVM opens; the first --vm downloads a kernel and tries it",
                    FINDING_NOTE, &problem);
        return;
    }
    json_auto_t *request = json_pack(
        "{so}", "vm", describe(&settings, &(struct limits){1000, .memory = LEAST_MEMORY}));
    AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
    checks_probe(local, job, "probe-vm", LIST(text), findings,
                 (struct finding){FINDING_WARN, label, "a kernel starts under KVM"});
}
