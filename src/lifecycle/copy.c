#include "lifecycle/copy.h"

#include "base/text.h"
#include "branch/isolation.h"
#include "branch/power.h"
#include "branch/record.h"
#include "lifecycle/create.h"
#include "review/git.h"
#include "review/origin.h"
#include "review/push.h"
#include "review/remote.h"
#include "review/shown.h"
#include "server/feature.h"

struct branch_copy {
    struct branch *branch;
    char *source_id;
    bool start, update;
    struct checkpoint checkpoint; /* zero for the source as it is */
    bool done;
};

static void free_copy(struct branch_copy *copy)
{
    if (!copy->done)
        branch_remove(copy->branch, NULL);
    free(copy->source_id);
    checkpoint_free(&copy->checkpoint);
}

static void check_remotes(struct job *job, struct branch_copy *copy)
{
    const struct branch *branch = copy->branch;
    EACH (repo, branch->repos, branch->repo_count)
        remote_check_name(job, repo, branch->name);
}

/* Runs in the source's queue. */
static void copy_source(struct job *job, struct branch_copy *copy)
{
    struct branch *branch = copy->branch;
    struct branch *source = branch_by_id(branch->core, copy->source_id);
    if (!source) {
        error_set(job_error(job), NULL, "the branch to copy no longer exists");
        return;
    }
    const char *machine = text_or(copy->checkpoint.machine, source->id);
    AUTO_STRV struct strv machines = STRV_OF(source->id);
    checkpoint_machines(source, &machines);
    if (!strv_contains(&machines, machine)) {
        error_set(job_error(job), NULL, "the checkpoint to copy no longer exists");
        return;
    }
    for (size_t i = 0; i < MIN(branch->repo_count, source->repo_count); i++) {
        const char *base = json_string_value(json_array_get(copy->checkpoint.bases, i));
        mem_replace(&branch->repos[i].base, text_or(base, source->repos[i].base));
        git_copy_refs(job, branch->core, &source->repos[i], &branch->repos[i], false);
    }
    branch->engine->ops->clone(branch->engine, job, &(struct clone_request){branch->id, machine});
}

SUBROUTINE(copy_source_steps, struct branch_copy, .steps = {{NULL, copy_source}});

static void wait_for_source(struct job *job, struct branch_copy *copy)
{
    copy_source_steps(job_child(job, (struct child_job){copy->source_id}), copy);
}

/* What was accepted from the source since the checkpoint is not undone by the copy's lacking it. */
static void start_copy(struct job *job, struct branch_copy *copy)
{
    if (copy->checkpoint.machine)
        shown_roll_back(job, copy->branch);
    if (copy->start)
        power_on(job, copy->branch, false);
    if (!copy->update)
        push_mention_lag(job, copy->branch);
}

static void await_boot(struct job *job, struct branch_copy *copy)
{
    if (copy->start)
        branch_await(copy->branch, job, BRANCH_READY);
}

static void record_copy(struct job *job, struct branch_copy *copy)
{
    struct branch *branch = copy->branch;
    job_commit(job);
    bool saved = branch_save_in(job, branch);
    for (size_t i = 0; saved && i < branch->repo_count; i++)
        remote_add(job, branch, &branch->repos[i]);
}

static void announce(struct job *job, struct branch_copy *copy)
{
    copy->done = true;
    isolation_warn(job, copy->branch);
    branch_set_activity(copy->branch, STATUS_IDLE);
    job_result(job, "branch", branch_describe(copy->branch));
}

static void undo_copy(struct job *job, struct branch_copy *copy)
{
    struct branch *branch = copy->branch;
    branch_forget(branch, NULL);
    branch->engine->ops->destroy(branch->engine, job, branch->id);
    remote_remove_all(job, branch);
    remote_forget_store(job, branch);
}

static void inherit(struct branch *branch, const struct branch *source)
{
    branch->parent = mem_strdup(source->parent);
    branch->image = mem_strdup(source->image);
    branch->workdir = mem_strdup(source->workdir);
    branch->subfolder = mem_strdup(source->subfolder);
    branch->engine = source->engine;
    branch->vm = source->vm;
    branch->network = source->network;
    branch->limits = source->limits;
    setting_set_read(branch, setting_set_write(source));
    setting_set_narrow(branch, SETTING_INHERITED);
    *power_keeps_tmp(branch) = true;
    EACH (mount, source->mounts, source->mount_count)
        ARRAY_PUSH(branch->mounts, branch->mount_count) = machine_mount_copy(mount);
    for (size_t i = 0; i < source->repo_count; i++) {
        ARRAY_PUSH(branch->repos, branch->repo_count) = branch_repo_copy(&source->repos[i]);
        branch_repo_set_key(&branch->repos[i], branch->id, i);
    }
}

static bool check_args(const struct branch *source, const struct create_request *args,
                       struct error *error)
{
    const char *host = args->host;
    if (source->activity == STATUS_CREATING)
        return error_set(error, "Try again when it is there.", "%s is still being made",
                         source->name);
    if (host && !text_equal(host, source->engine->host))
        return error_set(error, "Leave --host out.", "a copy of %s runs on the same host",
                         source->name);
    if (args->vm && !source->vm && source->engine->can.vm_images)
        return error_set(error, "Leave --vm out.", "on %s, a copy of a container is a container",
                         source->engine->host);
    if (args->dirty || args->ref)
        return error_set(error, "Leave --dirty, --ref and --pr out. --update brings newer commits.",
                         "a copy of %s has the same code", source->name);
    return !(args->needs_repo || args->no_repo || args->inbox) ||
           error_set(error, "Leave --repo, --no-repo and --inbox out.",
                     "a copy of %s has the same repositories and mounts", source->name);
}

ROUTINE(copy_branch_steps, struct branch_copy,
        .steps = {{NULL, check_remotes},
                  {"Copying", wait_for_source},
                  {"Starting", start_copy},
                  {NULL, await_boot},
                  {NULL, record_copy},
                  {NULL, announce}},
        .undo = {{NULL, undo_copy}}, .free_state = free_copy);

struct job *copy_branch(struct branch *source, const struct checkpoint *checkpoint,
                        const struct create_request *args, struct error *error)
{
    struct core *core = source->core;
    struct branch *branch =
        check_args(source, args, error) ? create_reserve(core, args->name, error) : NULL;
    if (!branch)
        return NULL;
    inherit(branch, source);
    mem_replace((char **)&origin_of(branch)->typed_name, args->typed_name);
    bool valid = create_read_limits(args, &branch->limits, error) &&
                 features_configure_branch(branch, args, NULL, error) &&
                 isolation_choose(branch, args, isolation_of(source), error);
    struct machine_config machine = power_config(branch, false);
    if (!valid || !branch->engine->ops->admit(branch->engine, &machine, error)) {
        branch_free(branch);
        return NULL;
    }
    branch_preempt(source, JOB_BACKGROUND, "the branch is needed");
    branch_set_activity(branch, STATUS_CREATING);
    struct job *job = branch_job(branch, "branch");
    copy_branch_steps(job, (struct branch_copy){
                               branch, mem_strdup(source->id), !args->no_start, args->update,
                               checkpoint ? checkpoint_copy(checkpoint) : (struct checkpoint){0}});
    if (args->update)
        push_catch_up(job, branch);
    return job;
}
