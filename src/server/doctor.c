#include "server/doctor.h"

#include "base/config.h"
#include "base/file.h"
#include "base/finding.h"
#include "branch/retention.h"
#include "builder/debian.h"
#include "server/branch_trial.h"
#include "server/pane_trial.h"

#include <pwd.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define LEAST_GIT "2.38" /* for merge-tree --write-tree */

struct checkup {
    struct core *core;
    json_t *findings; /* the job's */
    struct buf logind, git_version;
    int ignored_status;
    struct error pane_problem;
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

static void check_file(json_t *findings, const char *label, const char *const *paths,
                       const char *package, const char *purpose)
{
    while (*paths && !file_exists(*paths))
        paths++;
    AUTO_FREE char *remedy = mem_printf("Install the package %s.", package);
    AUTO_ERROR struct error problem = {0};
    if (!*paths)
        error_set(&problem, remedy, "missing, and needed %s", purpose);
    finding_add(findings, label, *paths, FINDING_WARN, &problem);
}

/* Where there is no apt, the base comes from an image server. */
static void check_builders(json_t *findings)
{
    AUTO_FREE char *apt = file_find_program("apt-get");
    check_program(findings, "curl", "curl", "for templates' downloads", FINDING_WARN);
    check_file(findings, "certificates",
               LIST("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"),
               "ca-certificates", "for HTTPS");
    if (apt) {
        AUTO_ERROR struct error problem = {0};
        debian_check(&problem);
        finding_add(findings, "mmdebstrap", "can build the Debian base", FINDING_WARN, &problem);
    } else {
        check_program(findings, "sqfs2tar", "squashfs-tools-ng", "for bases that come as squashfs",
                      FINDING_NOTE);
    }
}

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

static void check_files(const struct core *core, json_t *findings)
{
    AUTO_ERROR struct error problem = {0};
    AUTO_STRV struct strv warnings = {0};
    AUTO_YAML struct yaml_tree *config = config_load(core->paths, &warnings, &problem);
    AUTO_FREE char *joined = strv_join(&warnings, "\n");
    struct retention retention;
    if (config && retention_read(config_get(config, "trash"), &retention, &problem) &&
        warnings.count)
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
    for (size_t i = 0; i < checkup->core->engine_count; i++)
        checkup->core->engines[i]->ops->check(checkup->core->engines[i], job, checkup->findings);
    check_program(checkup->findings, "git", "git", "for diff and fetch", FINDING_FAIL);
    check_program(checkup->findings, "prlimit", "util-linux", "to bound what is fetched",
                  FINDING_FAIL);
    check_program(checkup->findings, "tar", "tar", "for cp", FINDING_WARN);
    check_builders(checkup->findings);
    check_fuse(checkup->findings);
    check_cache(checkup->core->paths, checkup->findings);
    check_files(checkup->core, checkup->findings);
    job_spawn(
        job, &(struct proc_spec){LIST("git", "version")},
        (struct job_capture){"cannot ask git", &checkup->git_version, &checkup->ignored_status});
    if (file_exists("/run/systemd/system"))
        job_spawn(
            job,
            &(struct proc_spec){LIST("busctl", "get-property", "org.freedesktop.login1",
                                     "/org/freedesktop/login1", "org.freedesktop.login1.Manager",
                                     "KillUserProcesses")},
            (struct job_capture){"cannot ask logind", &checkup->logind, &checkup->ignored_status});
}

static void check_git_version(struct job *job UNUSED, void *state)
{
    struct checkup *checkup = state;
    buf_trim_end(&checkup->git_version);
    const char *text = buf_text(&checkup->git_version);
    const char *version = text + strcspn(text, "0123456789");
    AUTO_ERROR struct error problem = {0};
    if (strverscmp(version, LEAST_GIT) < 0)
        error_set(&problem,
                  "Put git " LEAST_GIT " or later first on PATH, then run `coppice server stop`.",
                  "%s is too old for `accept`", version);
    if (*version)
        finding_add(checkup->findings, "git version", version, FINDING_WARN, &problem);
}

/* A user's manager, and all under it, ends with their last session unless they linger. */
static void check_logout(struct job *job UNUSED, void *state)
{
    const struct checkup *checkup = state;
    const struct passwd *user = getpwuid(geteuid());
    const char *name = user ? user->pw_name : "USER";
    AUTO_FREE char *linger = mem_printf("/var/lib/systemd/linger/%s", name);
    /* Without sudo it needs polkit, which a small server lacks. */
    AUTO_FREE char *remedy = mem_printf("Run: sudo loginctl enable-linger %s", name);
    AUTO_FREE char *afresh = mem_printf("%s && coppice server stop", remedy);
    AUTO_BUF struct buf cgroup = {0};
    file_read("/proc/self/cgroup", 65536, &cgroup, NULL);
    AUTO_ERROR struct error problem = {0};
    if (strstr(buf_text(&cgroup), "/user@") && !file_exists(linger))
        error_set(&problem, remedy,
                  "logging out of your last session would stop every branch and pane");
    else if (strstr(buf_text(&cgroup), "/session-") && strstr(buf_text(&checkup->logind), "true"))
        error_set(
            &problem, afresh,
            "logging out would stop every branch and pane: logind kills what a session leaves");
    finding_add(checkup->findings, "logging out", "stops nothing", FINDING_WARN, &problem);
}

static void try_pane(struct job *job, void *state)
{
    struct checkup *checkup = state;
    pane_trial_run(job, checkup->core->paths, &checkup->pane_problem);
}

static void try_branch(struct job *job, void *state)
{
    struct checkup *checkup = state;
    finding_add(checkup->findings, "a pane", "runs confined, and shows its program's output",
                FINDING_FAIL, &checkup->pane_problem);
    branch_trial_run(job, checkup->core, checkup->findings);
}

static void free_checkup(void *state)
{
    error_clear(&((struct checkup *)state)->pane_problem);
    buf_free(&((struct checkup *)state)->logind);
    buf_free(&((struct checkup *)state)->git_version);
}

struct job *doctor_start(struct core *core)
{
    static const struct step steps[] = {{NULL, check_host},   {NULL, check_git_version},
                                        {NULL, check_logout}, {NULL, try_pane},
                                        {NULL, try_branch},   {0}};
    static const struct routine routine = {sizeof(struct checkup), steps,
                                           .free_state = free_checkup};
    struct job *job = job_new(core->jobs, NULL, NULL, NULL);
    json_t *findings = json_array();
    job_result(job, "findings", findings);
    *(struct checkup *)job_call(job, &routine) = (struct checkup){core, findings};
    return job;
}
