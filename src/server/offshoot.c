#include "server/offshoot.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/isolation.h"
#include "branch/power.h"
#include "branch/record.h"
#include "broker/egress.h"
#include "review/attempt.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/sync.h"
#include "review/visit.h"
#include "review/work.h"
#include "server/create.h"

struct offshoot {
    struct branch *branch;
    char *source_id;
    bool start, done;
};

static void free_offshoot(void *state)
{
    struct offshoot *offshoot = state;
    if (!offshoot->done)
        branch_remove(offshoot->branch, NULL);
    free(offshoot->source_id);
}

static void check_remotes(struct job *job, void *state)
{
    const struct branch *branch = ((struct offshoot *)state)->branch;
    for (size_t i = 0; i < branch->repo_count; i++)
        remote_check_name(job, &branch->repos[i], branch->name);
}

/* Runs in the source's queue. */
static void copy_source(struct job *job, void *state)
{
    const struct offshoot *offshoot = state;
    struct branch *branch = offshoot->branch;
    struct branch *source = branch_by_id(branch->core, offshoot->source_id);
    if (!source) {
        error_set(job_error(job), NULL, "the branch to copy no longer exists");
        return;
    }
    for (size_t i = 0; i < MIN(branch->repo_count, source->repo_count); i++) {
        mem_replace(&branch->repos[i].base, source->repos[i].base);
        git_copy_refs(job, branch->core, &source->repos[i], &branch->repos[i], false);
    }
    visit_clone(job, source, branch->id);
}

static void wait_for_source(struct job *job, void *state)
{
    struct offshoot *offshoot = state;
    attempt_start(job, offshoot->branch->core->jobs,
                  (struct attempt){copy_source, offshoot, offshoot->source_id});
}

static void power_up(struct job *job, void *state)
{
    const struct offshoot *offshoot = state;
    if (offshoot->start)
        power_on(job, offshoot->branch, false);
}

static void await_boot(struct job *job, void *state)
{
    const struct offshoot *offshoot = state;
    if (offshoot->start)
        branch_await(offshoot->branch, job, BRANCH_READY);
}

static void record_offshoot(struct job *job, void *state)
{
    struct branch *branch = ((struct offshoot *)state)->branch;
    job_commit(job);
    bool saved = branch_save(branch, job_error(job));
    for (size_t i = 0; saved && i < branch->repo_count; i++)
        remote_add(job, branch, &branch->repos[i]);
}

static void announce(struct job *job, void *state)
{
    struct offshoot *offshoot = state;
    offshoot->done = true;
    isolation_warn(job, offshoot->branch);
    branch_set_activity(offshoot->branch, ACTIVITY_NONE);
    job_result(job, "branch", branch_describe(offshoot->branch));
}

static void take_back(struct job *job, void *state)
{
    struct branch *branch = ((struct offshoot *)state)->branch;
    branch_forget(branch, NULL);
    branch->engine->ops->destroy(branch->engine, job, branch->id);
    for (size_t i = 0; i < branch->repo_count; i++)
        remote_remove(job, branch, &branch->repos[i]);
    remote_forget_store(job, branch);
}

static void inherit(struct branch *branch, const struct branch *source)
{
    branch->parent = mem_strdup(source->parent);
    branch->image = mem_strdup(source->image);
    branch->workdir = mem_strdup(source->workdir);
    branch->engine = source->engine;
    branch->vm = source->vm;
    branch->network = source->network;
    branch->limits = source->limits;
    json_decref(branch->settings);
    branch->settings = json_deep_copy(source->settings);
    for (const char *const *key = LIST("checkpoints", "marks", "mcp", "task"); *key; key++)
        json_object_del(branch->settings, *key);
    for (size_t i = 0; i < source->mount_count; i++) {
        struct machine_mount mount = source->mounts[i];
        mount.source = mem_strdup(mount.source);
        mount.target = mem_strdup(mount.target);
        ARRAY_PUSH(branch->mounts, branch->mount_count) = mount;
    }
    for (size_t i = 0; i < source->repo_count; i++) {
        struct branch_repo *repo = &ARRAY_PUSH(branch->repos, branch->repo_count);
        work_copy_repo(repo, &source->repos[i]);
        free(repo->key);
        repo->key = mem_printf("%s-%zu", branch->id, i);
    }
}

static bool check_args(const struct branch *source, const json_t *args, struct error *error)
{
    const char *host = record_text(args, "host");
    if (source->activity == ACTIVITY_CREATING)
        return error_set(error, "Try again when it is there.", "%s is still being made",
                         source->name);
    if (host && !text_equal(host, source->engine->host))
        return error_set(error, "Leave --host out.", "a copy of %s runs on the same host",
                         source->name);
    if (record_bool(args, "vm") && !source->vm && source->engine != source->core->local)
        return error_set(error, "Leave --vm out.", "on %s, a copy of a container is a container",
                         source->engine->host);
    return !(record_bool(args, "needs_repo") || record_bool(args, "no_repo") ||
             record_text(args, "inbox")) ||
           error_set(error, "Leave --repo, --no-repo and --inbox out.",
                     "a copy of %s has the same repositories and mounts", source->name);
}

struct job *offshoot_create(struct branch *source, const json_t *args, struct error *error)
{
    static const struct step steps[] = {{NULL, check_remotes},
                                        {"Copying", wait_for_source},
                                        {"Starting", power_up},
                                        {NULL, await_boot},
                                        {NULL, record_offshoot},
                                        {NULL, announce},
                                        {0}};
    static const struct step undo[] = {{NULL, take_back}, {0}};
    static const struct routine routine = {sizeof(struct offshoot), steps, undo, NULL,
                                           free_offshoot};
    struct core *core = source->core;
    struct branch *branch = check_args(source, args, error)
                                ? create_reserve(core, record_text_or(args, "name", ""), error)
                                : NULL;
    if (!branch)
        return NULL;
    inherit(branch, source);
    bool valid = create_read_limits(args, &branch->limits, error) &&
                 create_read_member(args, branch, error) &&
                 egress_choose(branch, args, NULL, error) &&
                 isolation_choose(branch, args, isolation_of(source), error);
    struct machine_config machine = power_config(branch, false);
    if (!valid || !branch->engine->ops->admit(branch->engine, &machine, error)) {
        branch_free(branch);
        return NULL;
    }
    sync_interrupt(source, SYNC_BACKGROUND, "the branch is needed");
    branch_set_activity(branch, ACTIVITY_CREATING);
    struct job *job = branch_job(branch, "branch");
    *(struct offshoot *)job_call(job, &routine) =
        (struct offshoot){branch, mem_strdup(source->id), !record_bool(args, "no_start")};
    return job;
}
