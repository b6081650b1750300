#include "server/create.h"

#include "branch/power.h"
#include "branch/record.h"
#include "review/checkout.h"
#include "review/remote.h"
#include "template/build.h"
#include "template/image.h"

struct creation {
    struct branch *branch;
    char *folder;
    bool needs_repo, start;
    struct checkout checkout;
    bool done;
};

/* Also reached by a job that was cancelled before it began. */
static void free_creation(void *state)
{
    struct creation *creation = state;
    if (!creation->done)
        branch_remove(creation->branch, NULL);
    free(creation->folder);
    checkout_free(&creation->checkout);
}

static void read_checkout(struct job *job, void *state)
{
    struct creation *creation = state;
    if (creation->folder)
        checkout_prepare(job, creation->branch, creation->folder, creation->needs_repo,
                         &creation->checkout);
}

static void build_if_missing(struct job *job, void *state)
{
    struct branch *branch = ((struct creation *)state)->branch;
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (image_load(branch->core, branch->parent, &record))
        return;
    job_label(job, "Building %s first", branch->parent);
    struct job *build = build_start(branch->core, branch->parent, job_error(job));
    if (build)
        job_await(job, build);
}

static void clone_template(struct job *job, void *state)
{
    struct creation *creation = state;
    struct branch *branch = creation->branch;
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (!image_load(branch->core, branch->parent, &record)) {
        error_set(job_error(job), NULL, "%s is no longer built", branch->parent);
        return;
    }
    branch->image = mem_strdup(record.image);
    branch->core->engine->ops->create(branch->core->engine, job, branch->id, branch->image);
    if (creation->start || branch->repo_count)
        power_on(job, branch, !creation->start);
}

static void send_checkout(struct job *job, void *state)
{
    struct creation *creation = state;
    struct branch *branch = creation->branch;
    if (!branch->repo_count)
        return;
    job_label(job, "Copying the repository");
    mem_replace(&branch->workdir, branch->repos[0].path);
    checkout_send(job, branch, &branch->repos[0], &creation->checkout);
}

static void finish_boot(struct job *job, void *state)
{
    struct creation *creation = state;
    if (creation->start) {
        job_label(job, "Booting");
        branch_await(creation->branch, job, BRANCH_READY);
    } else {
        power_give_back(job, creation->branch);
    }
}

static void record_branch(struct job *job, void *state)
{
    struct branch *branch = ((struct creation *)state)->branch;
    job_commit(job);
    if (branch_save(branch, job_error(job)))
        for (size_t i = 0; i < branch->repo_count; i++)
            remote_add(job, branch, &branch->repos[i]);
}

static void announce(struct job *job, void *state)
{
    struct creation *creation = state;
    creation->done = true;
    branch_set_activity(creation->branch, ACTIVITY_NONE);
    job_result(job, "branch", branch_describe(creation->branch));
}

static void take_back(struct job *job, void *state)
{
    struct branch *branch = ((struct creation *)state)->branch;
    branch_forget(branch, NULL);
    branch->core->engine->ops->destroy(branch->core->engine, job, branch->id);
}

static void take_back_repos(struct job *job, void *state)
{
    struct branch *branch = ((struct creation *)state)->branch;
    for (size_t i = 0; i < branch->repo_count; i++)
        remote_remove(job, branch, &branch->repos[i]);
    remote_forget_store(job, branch);
}

static const struct step steps[] = {
    {NULL, read_checkout},
    {NULL, build_if_missing},
    {"Starting", clone_template},
    {NULL, send_checkout},
    {NULL, finish_boot},
    {NULL, record_branch},
    {NULL, announce},
    {0},
};

static bool name_is_free(const struct core *core, const char *name, struct error *error)
{
    return !branch_by_name(core, name, NULL) ||
           error_set(error, "Choose another name, or destroy that branch first.",
                     "a branch named %s already exists", name);
}

struct job *create_branch(struct core *core, const struct create_options *options,
                          struct error *error)
{
    static const struct step undo[] = {{NULL, take_back}, {NULL, take_back_repos}, {0}};
    static const struct routine routine = {sizeof(struct creation), steps, undo, NULL,
                                           free_creation};
    if (!branch_check_name(options->name, error) || !name_is_free(core, options->name, error))
        return NULL;
    struct branch *branch = branch_new(core, NULL, options->name);
    branch->parent = mem_strdup(options->source);
    branch->network = options->network;
    branch->limits = options->limits;
    struct machine_config config = power_config(branch, false);
    if (!core->engine->ops->admit(core->engine, &config, error)) {
        branch_free(branch);
        return NULL;
    }
    branch_set_activity(branch, ACTIVITY_CREATING);
    struct job *job = branch_job(branch, "branch");
    *(struct creation *)job_call(job, &routine) =
        (struct creation){branch, mem_strdup(options->folder), options->needs_repo, options->start};
    return job;
}
