#include "server/doctor.h"

#include "base/config.h"
#include "base/file.h"
#include "base/finding.h"
#include "server/feature.h"
#include "server/server.h"

#include <pwd.h>
#include <sys/statvfs.h>
#include <unistd.h>

struct doctor {
    struct core *core;
    json_t *findings; /* the job's */
    struct buf logind;
    int ignored_status;
    size_t next; /* the index of the next feature to check */
};

static void check_fuse(json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    if (access("/dev/fuse", R_OK | W_OK) < 0)
        error_set(&problem,
                  file_exists("/dev/fuse") ? "Run: sudo chmod 666 /dev/fuse"
                                           : "Run: sudo mknod -m 666 /dev/fuse c 10 229",
                  "cannot be opened, so some host folders cannot be mounted");
    finding_add(findings, "/dev/fuse", "opens", FINDING_NOTE, &problem);
}

static void check_cache(const struct paths *paths, json_t *findings)
{
    struct statvfs disk;
    AUTO_ERROR struct error problem = {0};
    if (statvfs(paths->cache, &disk) == 0 && disk.f_flag & ST_NOEXEC)
        error_set(&problem,
                  "Set XDG_CACHE_HOME or COPPICE_HOME to a folder elsewhere, after `coppice server "
                  "stop`.",
                  "%s is mounted noexec, so shells on the host cannot start", paths->cache);
    finding_add(findings, "cache folder", paths->cache, FINDING_WARN, &problem);
}

bool doctor_check_config_keys(const struct core *core, struct strv *warnings, struct error *error)
{
    AUTO_STRV struct strv known = {0};
    for (const struct feature *const *feature = core->server->features; *feature; feature++)
        for (const struct config_key *key = (*feature)->config_keys; key && key->name; key++)
            strv_add(&known, key->name);
    return config_check_keys(core->paths, strv_list(&known), warnings, error);
}

static void check_files(const struct core *core, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_STRV struct strv warnings = {0};
    bool readable = doctor_check_config_keys(core, &warnings, &problem);
    for (const struct feature *const *feature = core->server->features; *feature; feature++)
        for (const struct config_key *key = (*feature)->config_keys; key && key->name; key++)
            if (key->check && !problem.message)
                key->check(core->paths, &problem);
    AUTO_FREE char *joined = strv_join(&warnings, "\n");
    if (warnings.count && !problem.message)
        error_set(&problem, NULL, "%s", joined);
    finding_add(findings, "configuration", core->paths->config,
                readable ? FINDING_WARN : FINDING_FAIL, &problem);
    for (size_t i = 0; i < core->problems.count; i++) {
        error_set(&problem, "Its files are kept. Mend the record, or upgrade Coppice.", "%s",
                  core->problems.items[i]);
        finding_add(findings, "branch record", NULL, FINDING_WARN, &problem);
    }
}

static void check_host(struct job *job, struct doctor *doctor)
{
    for (size_t i = 0; i < doctor->core->engine_count; i++)
        doctor->core->engines[i]->ops->check(doctor->core->engines[i], job, doctor->findings);
    check_fuse(doctor->findings);
    check_cache(doctor->core->paths, doctor->findings);
    check_files(doctor->core, doctor->findings);
    if (file_exists("/run/systemd/system"))
        job_spawn(
            job,
            &(struct proc_spec){LIST("busctl", "get-property", "org.freedesktop.login1",
                                     "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                                     "KillUserProcesses")},
            (struct job_capture){"cannot ask logind", &doctor->logind, &doctor->ignored_status});
}

/* A user's manager, and all under it, ends with their last session unless they linger. */
static void check_logout(struct job *job UNUSED, struct doctor *doctor)
{
    const struct passwd *user = getpwuid(geteuid());
    const char *name = user ? user->pw_name : "USER";
    AUTO_FREE char *linger = mem_printf("/var/lib/systemd/linger/%s", name);
    /* Without sudo it needs polkit, which a small server lacks. */
    AUTO_FREE char *remedy = mem_printf("Run: sudo loginctl enable-linger %s", name);
    AUTO_FREE char *and_restart = mem_printf("%s && coppice server stop", remedy);
    AUTO_BUF struct buf cgroup = {0};
    file_read("/proc/self/cgroup", 65536, &cgroup, NULL);
    AUTO_ERROR struct error problem = {0};
    if (strstr(buf_text(&cgroup), "/user@") && !file_exists(linger))
        error_set(&problem, remedy,
                  "logging out of your last session would stop every branch and pane");
    else if (strstr(buf_text(&cgroup), "/session-") && strstr(buf_text(&doctor->logind), "true"))
        error_set(
            &problem, and_restart,
            "logging out would stop every branch and pane: logind kills what a session leaves");
    finding_add(doctor->findings, "logging out", "stops nothing", FINDING_WARN, &problem);
}

/* One at a time, so that each one's findings stay together. */
static void check_features(struct job *job, struct doctor *doctor)
{
    const struct server *server = doctor->core->server;
    const struct feature *feature = server->features[doctor->next++];
    if (feature && feature->check)
        feature->check(job, doctor->core, doctor->findings);
    if (feature)
        job_repeat(job);
}

ROUTINE(doctor_start_steps, struct doctor,
        .steps = {{NULL, check_host}, {NULL, check_logout}, {NULL, check_features}},
        .owns = {FIELD(logind)});

struct job *doctor_start(struct core *core)
{
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    json_t *findings = json_array();
    job_result(job, "findings", findings);
    doctor_start_steps(job, (struct doctor){core, findings});
    return job;
}
