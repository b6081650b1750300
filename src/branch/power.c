#include "branch/power.h"

#include "base/record.h"
#include "branch/isolation.h"
#include "branch/mirror.h"

struct power {
    struct branch *branch;
    bool bare, force;
};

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
                                   .member = record_text(branch->settings, "member"),
                                   .scratch = branch->internal,
                                   .grants = bare ? (struct machine_grants){0}
                                                  : isolation_grants(branch)};
}

void power_reach(struct job *job, struct engine *engine)
{
    if (engine->ops->reach)
        engine->ops->reach(engine, job);
}

static void reach_host(struct job *job, void *state)
{
    power_reach(job, ((struct power *)state)->branch->engine);
}

static void start_machine(struct job *job, void *state)
{
    const struct power *power = state;
    struct branch *branch = power->branch;
    if (branch_is_running(branch))
        return;
    struct machine_config config = power_config(branch, power->bare);
    branch->bare = power->bare;
    branch->engine->ops->start(branch->engine, job, &config);
}

static void await_helper(struct job *job, void *state)
{
    struct branch *branch = ((struct power *)state)->branch;
    branch_connect(branch);
    branch_await(branch, job, BRANCH_LINKED);
}

static void mount_folders(struct job *job, void *state)
{
    mirror_mounts(job, ((struct power *)state)->branch);
}

void power_on(struct job *job, struct branch *branch, bool bare)
{
    static const struct step steps[] = {{NULL, reach_host},
                                        {NULL, start_machine},
                                        {NULL, await_helper},
                                        {NULL, mount_folders},
                                        {0}};
    static const struct routine routine = {sizeof(struct power), steps};
    *(struct power *)job_call(job, &routine) = (struct power){branch, .bare = bare};
}

void power_off(struct job *job, struct branch *branch, bool force)
{
    branch->engine->ops->stop(branch->engine, job, branch->id, force || branch->bare);
}

static void begin_start(struct job *job, void *state)
{
    struct branch *branch = ((struct power *)state)->branch;
    if (!branch_is_running(branch))
        branch_set_activity(branch, ACTIVITY_STARTING);
    power_on(job, branch, false);
}

static void await_boot(struct job *job, void *state)
{
    branch_await(((struct power *)state)->branch, job, BRANCH_READY);
}

static void begin_stop(struct job *job, void *state)
{
    const struct power *power = state;
    branch_set_activity(power->branch, ACTIVITY_STOPPING);
    power_off(job, power->branch, power->force);
}

static void settle(struct job *job UNUSED, void *state)
{
    branch_set_activity(((struct power *)state)->branch, ACTIVITY_NONE);
}

static const struct step settle_steps[] = {{NULL, settle}, {0}};

void power_start(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{"Starting", begin_start}, {"Booting", await_boot}, {0}};
    static const struct routine routine = {sizeof(struct power), steps, .finally = settle_steps};
    *(struct power *)job_call(job, &routine) = (struct power){branch};
}

void power_stop(struct job *job, struct branch *branch, bool force)
{
    static const struct step steps[] = {{"Shutting down", begin_stop}, {0}};
    static const struct routine routine = {sizeof(struct power), steps, .finally = settle_steps};
    *(struct power *)job_call(job, &routine) = (struct power){branch, .force = force};
}

void power_borrow(struct job *job, struct branch *branch)
{
    power_on(job, branch, true);
}

void power_give_back(struct job *job, struct branch *branch)
{
    if (branch->bare)
        power_off(job, branch, true);
}
