#include "server/doctor.h"

#include "base/config.h"
#include "base/file.h"
#include "base/finding.h"
#include "base/text.h"

#include <pwd.h>
#include <unistd.h>

struct checkup {
    struct core *core;
    json_t *findings; /* the job's */
    struct buf logind;
    int ignored_status;
};

static void check_program(json_t *findings, const char *name, const char *package,
                          const char *purpose, enum finding_level level)
{
    AUTO_FREE char *path = file_find_program(name);
    AUTO_FREE char *remedy = mem_printf("Install the package %s.", package);
    AUTO_ERROR struct error problem = {0};
    if (!path)
        error_set(&problem, remedy, "not installed, and needed %s", purpose);
    finding_add(findings, name, path, level, &problem);
}

static void check_files(const struct core *core, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_STRV struct strv warnings = {0};
    AUTO_YAML struct yaml_tree *config = config_load(core->paths, &warnings, &problem);
    AUTO_FREE char *joined = strv_join(&warnings, "\n");
    if (config && warnings.count)
        error_set(&problem, NULL, "%s", joined);
    finding_add(findings, "configuration", core->paths->config,
                config ? FINDING_WARN : FINDING_FAIL, &problem);
    for (size_t i = 0; i < core->problems.count; i++) {
        error_set(&problem, "Its files are kept. Mend the record, or upgrade Coppice.", "%s",
                  core->problems.items[i]);
        finding_add(findings, "branch record", NULL, FINDING_WARN, &problem);
    }
}

static void check_host(struct job *job, void *state)
{
    struct checkup *checkup = state;
    checkup->core->local->ops->check(checkup->core->local, job, checkup->findings);
    check_program(checkup->findings, "git", "git", "for diff and fetch", FINDING_FAIL);
    check_program(checkup->findings, "prlimit", "util-linux", "to bound what is fetched",
                  FINDING_FAIL);
    check_program(checkup->findings, "tar", "tar", "for cp", FINDING_WARN);
    check_program(checkup->findings, "curl", "curl", "for templates' downloads", FINDING_WARN);
    check_program(checkup->findings, "mmdebstrap", "mmdebstrap", "to build the Debian base",
                  FINDING_WARN);
    check_files(checkup->core, checkup->findings);
    if (file_exists("/run/systemd/system"))
        job_spawn(
            job,
            &(struct proc_spec){LIST("busctl", "get-property", "org.freedesktop.login1",
                                     "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                                     "KillUserProcesses")},
            (struct job_capture){"cannot ask logind", &checkup->logind, &checkup->ignored_status});
}

/* A user's manager, and all under it, ends with their last session unless they linger. */
static void check_logout(struct job *job UNUSED, void *state)
{
    const struct checkup *checkup = state;
    const struct passwd *user = getpwuid(geteuid());
    AUTO_FREE char *linger = mem_printf("/var/lib/systemd/linger/%s", user ? user->pw_name : "?");
    AUTO_BUF struct buf cgroup = {0};
    file_read("/proc/self/cgroup", 65536, &cgroup, NULL);
    AUTO_ERROR struct error problem = {0};
    if (strstr(buf_text(&cgroup), "/user@") && !file_exists(linger))
        error_set(&problem, "Run: loginctl enable-linger",
                  "logging out of your last session would stop every branch and pane");
    else if (strstr(buf_text(&cgroup), "/session-") && strstr(buf_text(&checkup->logind), "true"))
        error_set(
            &problem, "Run `loginctl enable-linger`, then `coppice server stop`.",
            "logging out would stop every branch and pane: logind kills what a session leaves");
    finding_add(checkup->findings, "logging out", "stops nothing", FINDING_WARN, &problem);
}

static void free_checkup(void *state)
{
    buf_free(&((struct checkup *)state)->logind);
}

struct job *doctor_start(struct core *core)
{
    static const struct step steps[] = {{NULL, check_host}, {NULL, check_logout}, {0}};
    static const struct routine routine = {sizeof(struct checkup), steps,
                                           .free_state = free_checkup};
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    json_t *findings = json_array();
    job_result(job, "findings", findings);
    *(struct checkup *)job_call(job, &routine) = (struct checkup){core, findings};
    return job;
}
