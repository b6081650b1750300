#include "branch/power.h"

#include "branch/isolation.h"
#include "branch/mirror.h"
#include "branch/record.h"
#include "link/run.h"

struct power {
    struct branch *branch;
    bool bare, force;
    int ignored_status;
};

struct cluster_member {
    char *member;
};
CODEC(cluster_member, FIELD(member));

const struct setting member_setting = {"member", cluster_member_codec, SETTING_WITH_FILES,
                                       .bare = true};

char **power_member(const struct branch *branch)
{
    struct cluster_member *setting = setting_get(branch, &member_setting);
    return &setting->member;
}

struct kept_tmp {
    bool keeps_tmp;
};
CODEC(kept_tmp, FIELD(keeps_tmp));

const struct setting keeps_tmp_setting = {"keeps_tmp", kept_tmp_codec, SETTING_INHERITED,
                                          .bare = true};

bool *power_keeps_tmp(const struct branch *branch)
{
    return &((struct kept_tmp *)setting_get(branch, &keeps_tmp_setting))->keeps_tmp;
}

struct machine_config power_config(const struct branch *branch, bool bare)
{
    return (struct machine_config){.id = branch->id,
                                   .hostname = branch->name,
                                   .network_device = branch->network == NETWORK_OPEN,
                                   .limits = bare ? (struct limits){0} : branch->limits,
                                   .mounts = branch->mounts,
                                   .mount_count = bare ? 0 : branch->mount_count,
                                   .bare = bare,
                                   .vm = branch->vm,
                                   .image = branch->image,
                                   .member = *power_member(branch),
                                   .scratch = branch->internal,
                                   .grants = bare ? (struct machine_grants){0}
                                                  : *isolation_grants(branch)};
}

void power_reach(struct job *job, struct engine *engine)
{
    engine->ops->reach(engine, job);
}

static void reach_host(struct job *job, struct power *power)
{
    power_reach(job, power->branch->engine);
}

static void start_machine(struct job *job, struct power *power)
{
    struct branch *branch = power->branch;
    if (branch_is_running(branch))
        return;
    struct machine_config config = power_config(branch, power->bare);
    branch->bare = power->bare;
    branch->engine->ops->start(branch->engine, job, &config);
}

static void await_helper(struct job *job, struct power *power)
{
    struct branch *branch = power->branch;
    branch_connect(branch);
    branch_await(branch, job, BRANCH_LINKED);
}

static void mount_folders(struct job *job, struct power *power)
{
    mirror_mounts(job, power->branch);
}

static void borrow(struct job *job, struct power *power)
{
    power_borrow(job, power->branch);
}

/*
 * This rule sorts before systemd's own for /tmp and has another age, so systemd-tmpfiles ignores
 * that one. Its second line removes this file.
 */
static void write_tmp_rule(struct job *job, struct power *power)
{
    link_run(job, power->branch->link,
             &(struct command){LIST(
                 "sh", "-c", "[ ! -d \"${1%/*}\" ] || printf '%s\\n' \"$2\" \"r $1\" >\"$1\"", "sh",
                 "/etc/tmpfiles.d/00-coppice-restored.conf", "d /tmp 1777 root root 3650d")},
             (struct run_input){0},
             (struct job_capture){"cannot keep /tmp", .status = &power->ignored_status});
}

static void note_tmp_kept(struct job *job UNUSED, struct power *power)
{
    *power_keeps_tmp(power->branch) = false;
    branch_save_if_recorded(power->branch, NULL);
}

static void release(struct job *job, struct power *power)
{
    power_release(job, power->branch);
}

SUBROUTINE(keep_tmp_steps, struct power,
           .steps = {{NULL, borrow}, {NULL, write_tmp_rule}, {NULL, note_tmp_kept}},
           .finally = {{NULL, release}});

/* On Incus, a virtual machine boots in full even to be read, which empties /tmp first. */
static void keep_tmp(struct job *job, struct power *power)
{
    const struct branch *branch = power->branch;
    if (*power_keeps_tmp(branch) && !power->bare && !branch_is_running(branch) &&
        !(branch->vm && branch->engine->can.remote))
        keep_tmp_steps(job, power);
}

ROUTINE(power_on_steps, struct power,
        .steps = {{NULL, reach_host},
                  {NULL, keep_tmp},
                  {NULL, start_machine},
                  {NULL, await_helper},
                  {NULL, mount_folders}});

void power_on(struct job *job, struct branch *branch, bool bare)
{
    power_on_steps(job, (struct power){branch, .bare = bare});
}

void power_off(struct job *job, struct branch *branch, bool force)
{
    branch->engine->ops->stop(branch->engine, job, branch->id, force || branch->bare);
}

static void begin_start(struct job *job, struct power *power)
{
    struct branch *branch = power->branch;
    if (!branch_is_running(branch))
        branch_set_activity(branch, STATUS_STARTING);
    power_on(job, branch, false);
}

static void await_boot(struct job *job, struct power *power)
{
    branch_await(power->branch, job, BRANCH_READY);
}

static void begin_stop(struct job *job, struct power *power)
{
    branch_set_activity(power->branch, STATUS_STOPPING);
    power_off(job, power->branch, power->force);
}

static void settle(struct job *job UNUSED, struct power *power)
{
    branch_set_activity(power->branch, STATUS_IDLE);
}

ROUTINE(power_start_steps, struct power,
        .steps = {{"Starting", begin_start}, {"Booting", await_boot}}, .finally = {{NULL, settle}});

void power_start(struct job *job, struct branch *branch)
{
    power_start_steps(job, (struct power){branch});
}

ROUTINE(power_stop_steps, struct power, .steps = {{"Shutting down", begin_stop}},
        .finally = {{NULL, settle}});

void power_stop(struct job *job, struct branch *branch, bool force)
{
    power_stop_steps(job, (struct power){branch, .force = force});
}

void power_borrow(struct job *job, struct branch *branch)
{
    power_on(job, branch, true);
}

void power_release(struct job *job, struct branch *branch)
{
    if (branch->bare)
        power_off(job, branch, true);
}

struct readiness {
    struct core *core;
    char *id;
    bool start;
};

static void start_if_stopped(struct job *job, struct readiness *readiness)
{
    struct branch *branch = branch_find_again(job, readiness->core, readiness->id);
    if (!branch || !readiness->start || branch_status(branch) == STATUS_RUNNING)
        return;
    struct job *start = branch_job(branch, "start");
    power_start(start, branch);
    job_await(job, start);
}

static void await_usable(struct job *job, struct readiness *readiness)
{
    struct branch *branch = branch_find_again(job, readiness->core, readiness->id);
    if (branch)
        branch_await(branch, job, BRANCH_USABLE);
}

ROUTINE(when_usable_steps, struct readiness,
        .steps = {{NULL, start_if_stopped}, {NULL, await_usable}}, .owns = {FIELD(id)});

struct job *power_when_usable(struct branch *branch, bool start)
{
    struct job *job = job_new(branch->core->jobs, NULL, branch->name, NULL);
    when_usable_steps(job, (struct readiness){branch->core, mem_strdup(branch->id), start});
    return job;
}
