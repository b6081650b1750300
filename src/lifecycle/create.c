#include "lifecycle/create.h"

#include "base/config.h"
#include "base/file.h"
#include "base/text.h"
#include "branch/isolation.h"
#include "branch/power.h"
#include "branch/record.h"
#include "builder/build.h"
#include "builder/checkout_cache.h"
#include "builder/extra_packages.h"
#include "lifecycle/copy.h"
#include "lifecycle/disk.h"
#include "lifecycle/initialize.h"
#include "lifecycle/spare.h"
#include "personal/personal.h"
#include "review/adopt.h"
#include "review/checkout.h"
#include "review/included.h"
#include "review/remote.h"
#include "setup/layer.h"
#include "setup/offer.h"
#include "setup/startup.h"
#include "template/consent.h"
#include "template/host_file.h"
#include "template/image.h"
#include "template/library.h"
#include "template/memory_need.h"

#include <math.h>

struct creation {
    struct branch *branch;
    struct create_request args;
    struct catalog catalog;
    struct recipe recipe;
    struct personal personal;
    struct strv notes;
    struct checkout checkout;
    bool done;
};

/* Also reached by a job that was cancelled before it began. */
static void free_creation(struct creation *creation)
{
    if (!creation->done)
        branch_remove(creation->branch, NULL);
    create_request_free(&creation->args);
    recipe_free(&creation->recipe);
    catalog_free(&creation->catalog);
    personal_free(&creation->personal);
    strv_free(&creation->notes);
    checkout_free(&creation->checkout);
}

static void reach_host(struct job *job, struct creation *creation)
{
    power_reach(job, creation->branch->engine);
}

/* Again, since another host may only now have said what it can do. */
static void admit(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    struct machine_config machine = power_config(branch, false);
    if (branch->engine->can.remote)
        branch->engine->ops->admit(branch->engine, &machine, job_error(job));
}

static void initialize(struct job *job, struct creation *creation)
{
    devcontainer_initialize(job, &creation->recipe, creation->args.environment);
}

static void read_checkout(struct job *job, struct creation *creation)
{
    if (creation->args.folder && !creation->args.no_repo)
        checkout_prepare(job, creation->branch, &creation->args, &creation->checkout);
}

static void build_if_missing(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (image_find(platform_of(branch), &creation->recipe, creation->recipe.definition, &record))
        return;
    job_label(job, "Building %s first", branch->parent);
    struct job *build =
        build_missing(platform_of(branch), branch->parent, creation->args.folder, job_error(job));
    if (build)
        job_await_with_notes(job, build);
}

/* A project's template may have the user's agents on top, and is still the one that they edit. */
static void note_if_outdated(struct job *job, const struct creation *creation)
{
    const struct branch *branch = creation->branch;
    const struct recipe *whole = &creation->recipe;
    bool remote = branch->engine->can.remote;
    EACH (link, whole->chain.items, whole->chain.count) {
        bool is_last = *link == whole->definition;
        const char *name = (*link)->name;
        AUTO_RECIPE struct recipe part = {0};
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (!is_last && ((*link)->origin != ORIGIN_PROJECT ||
                         !recipe_find(&part, &creation->catalog, name, NULL, NULL)))
            continue;
        if (!image_find(platform_of(branch), whole, *link, &record) ||
            !image_changes(platform_of(branch), is_last ? whole : &part, &record))
            continue;
        job_note(job, "%s is out of date; `coppice build %s%s%s%s%s` rebuilds it", name, name,
                 is_last ? "" : " --with-descendants", remote ? " --host " : "",
                 remote ? branch->engine->host : "", platform_of(branch).vm ? " --vm" : "");
    }
}

static void find_image(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (!image_find(platform_of(branch), &creation->recipe, creation->recipe.definition, &record)) {
        error_set(job_error(job), NULL, "%s is no longer built", branch->parent);
        return;
    }
    for (size_t i = 0; i < creation->notes.count; i++)
        job_note(job, "%s", creation->notes.items[i]);
    isolation_warn(job, branch);
    note_if_outdated(job, creation);
    if (!branch->asked_by_agent && !branch->unpaired && branch->repo_count)
        offer_note(job, branch->core->paths, creation->args.folder, &creation->catalog,
                   &creation->recipe);
    branch->image = mem_strdup(record.image);
}

static void add_packages(struct job *job, struct creation *creation)
{
    extra_packages_use(job, creation->branch, &creation->recipe, &creation->personal.packages);
}

static void add_setup(struct job *job, struct creation *creation)
{
    if (!creation->args.no_setup)
        setup_layer_use(job, creation->branch, &creation->recipe, &creation->checkout,
                        creation->args.include);
}

static void add_checkout(struct job *job, struct creation *creation)
{
    checkout_cache_use(job, creation->branch, &creation->checkout);
}

/* Each layer lies on the one before, and those that change least often come first. */
SUBROUTINE(choose_image, struct creation,
           .steps = {{NULL, reach_host},
                     {NULL, admit},
                     {NULL, initialize},
                     {NULL, read_checkout},
                     {NULL, build_if_missing},
                     {NULL, find_image},
                     {NULL, add_packages},
                     {NULL, add_setup},
                     {NULL, add_checkout}});

static bool has_host_source(const struct recipe *recipe)
{
    for (size_t i = 0; i < recipe->repos.count; i++)
        if (recipe->repos.items[i]->host_source)
            return true;
    return false;
}

static void clone_template(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    if (!creation->args.no_start && spare_claim(job, branch))
        return;
    branch->engine->ops->create(branch->engine, job, branch->id, branch->image);
    if (!creation->args.no_start || branch->repo_count || !personal_is_empty(&creation->personal) ||
        has_host_source(&creation->recipe) || devcontainer_takes_variables(&creation->recipe) ||
        startup_has_commands(branch, &creation->recipe))
        power_on(job, branch, creation->args.no_start);
}

static void send_personal(struct job *job, struct creation *creation)
{
    if (!personal_is_empty(&creation->personal))
        personal_send(job, creation->branch, &creation->personal);
    devcontainer_send_variables(job, creation->branch, &creation->recipe,
                                creation->args.environment);
}

static void send_checkout(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    if (!branch->repo_count)
        return;
    job_label(job, "Copying the repository");
    const char *path = branch->repos[0].path, *subfolder = creation->checkout.subfolder;
    if (!creation->recipe.names_workdir)
        mem_replace(&branch->workdir, path);
    if (!creation->recipe.names_workdir && *subfolder)
        branch->subfolder = mem_printf("%s/%.*s", path, (int)strlen(subfolder) - 1, subfolder);
    checkout_send(job, branch, &branch->repos[0], &creation->checkout);
}

static void send_included(struct job *job, struct creation *creation)
{
    if (creation->branch->repo_count)
        included_send(job, creation->branch, &creation->branch->repos[0], creation->args.include);
}

static void adopt_host_sources(struct job *job, struct creation *creation)
{
    const struct recipe *recipe = &creation->recipe;
    for (size_t i = 0; i < recipe->repos.count; i++) {
        const struct repo *repo = recipe->repos.items[i];
        AUTO_FREE char *folder =
            repo->host_source ? host_file_resolve(creation->branch->core->paths, recipe->definition,
                                                  repo->host_source, NULL)
                              : NULL;
        if (folder)
            checkout_adopt(job, creation->branch, folder, repo->path);
    }
}

static void await_boot(struct job *job, struct creation *creation)
{
    if (!creation->args.no_start) {
        job_label(job, "Booting");
        branch_await(creation->branch, job, BRANCH_READY);
    }
}

static void add_start_commands(struct job *job, struct creation *creation)
{
    if (!creation->args.no_setup)
        startup_install(job, creation->branch, &creation->recipe);
}

static void stop_if_asked(struct job *job, struct creation *creation)
{
    if (creation->args.no_start)
        power_release(job, creation->branch);
}

static void record_branch(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    job_commit(job);
    if (branch_save_in(job, branch))
        EACH (repo, branch->repos, branch->repo_count)
            remote_add(job, branch, repo);
}

static void announce(struct job *job, struct creation *creation)
{
    creation->done = true;
    if (!creation->args.no_start)
        spare_expect_more(job, creation->branch);
    branch_set_activity(creation->branch, STATUS_IDLE);
    job_result(job, "branch", branch_describe(creation->branch));
}

static void undo_machine(struct job *job, struct creation *creation)
{
    struct branch *branch = creation->branch;
    branch_forget(branch, NULL);
    branch->engine->ops->destroy(branch->engine, job, branch->id);
}

static void undo_repos(struct job *job, struct creation *creation)
{
    remote_remove_all(job, creation->branch);
    remote_forget_store(job, creation->branch);
}

enum { MOST_CORES = 4096, LEAST_MEMORY = 32 << 20, LEAST_PROCESSES = 32, MOST_PROCESSES = 4000000 };
enum { LEAST_DISK = 16 << 20 };

bool create_read_limits(const struct create_request *args, struct limits *limits,
                        struct error *error)
{
    const char *cpu = args->cpu, *memory = args->memory, *processes = args->pids,
               *disk = args->disk;
    char *end = NULL;
    double cores = cpu ? strtod(cpu, &end) : 0;
    if (cpu && (*end || !(cores >= 0.01 && cores <= MOST_CORES)))
        return error_set(error, "Give a number of cores, such as 2 or 0.5.",
                         "\"%s\" is not a valid CPU limit", cpu);
    if (cpu)
        limits->millicpus = (int)lround(cores * 1000);
    if (memory && (!text_parse_size(memory, &limits->memory) || limits->memory < LEAST_MEMORY))
        return error_set(error, "Give a size of at least 32M, such as 512M or 4G.",
                         "\"%s\" is not a valid memory limit", memory);
    if (disk && (!text_parse_size(disk, &limits->disk) || limits->disk < LEAST_DISK))
        return error_set(error, "Give a size of at least 16M, such as 500M or 20G.",
                         "\"%s\" is not a valid disk limit", disk);
    long count = 0;
    if (processes && !text_parse_int(processes, LEAST_PROCESSES, MOST_PROCESSES, &count))
        return error_set(error, "Give a whole number of at least 32.",
                         "\"%s\" is not a valid process limit", processes);
    if (processes)
        limits->processes = (int)count;
    return true;
}

static bool choose_host(struct branch *branch, const struct create_request *args,
                        struct error *error)
{
    struct platform platform = platform_choose(branch->core, args->host, args->vm, error);
    if (platform.engine)
        branch->engine = platform.engine;
    return platform.engine;
}

struct branch *create_reserve(struct core *core, const char *name, struct error *error)
{
    if (!branch_check_name(text_or(name, ""), error))
        return NULL;
    if (!branch_by_name(core, name, NULL))
        return branch_new(core, NULL, name);
    error_set(error, "Choose another name, or destroy that branch first.",
              "a branch named %s already exists", name);
    return NULL;
}

static bool read_inbox(const struct create_request *args, struct branch *branch,
                       struct error *error)
{
    const char *inbox = args->inbox;
    AUTO_FREE char *inside = inbox ? mem_printf("%s/.", inbox) : NULL;
    if (inbox && !file_exists(inside))
        return error_errno(error, "cannot use %s as the inbox", inbox);
    return !inbox || host_file_mount(branch, inbox, GUEST_HOME "/inbox", false, error);
}

/* What the template sets for its branches, as opposed to what it builds into them. */
static bool follow_recipe(struct creation *creation, struct error *error)
{
    struct branch *branch = creation->branch;
    const struct recipe *recipe = &creation->recipe;
    const struct template_limits *limits = &recipe->limits;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it misses that recipe_find() set it */
    branch->parent = mem_strdup(recipe->definition->name);
    branch->workdir = mem_strdup(recipe->workdir);
    branch->limits = (struct limits){
        (int)MIN(limits->millicpus, MOST_CORES * 1000L),
        limits->memory ? MAX(limits->memory, LEAST_MEMORY) : 0,
        limits->processes ? (int)CLAMP(limits->processes, LEAST_PROCESSES, MOST_PROCESSES) : 0,
        limits->disk ? MAX(limits->disk, LEAST_DISK) : 0};
    library_keep_folder(branch, creation->args.folder);
    return consent_check(branch->core->paths, recipe, error) &&
           host_file_mount_all(branch, recipe, &creation->notes, error);
}

static bool configure(struct creation *creation, const struct create_request *args,
                      struct error *error)
{
    struct branch *branch = creation->branch;
    struct core *core = branch->core;
    const char *usual = config_default_template(core->paths, error);
    if (!usual)
        return false;
    if (args->update)
        return error_set(error, "Leave it out, or name a branch with --from.",
                         "--update is for a copy of a branch");
    creation->catalog = library_read(core->paths, creation->args.folder);
    AUTO_PROJECT_RECORD struct project_record project =
        project_record_load(core->paths, args->no_repo ? NULL : args->folder);
    usual = text_or(project_record_template(&project, &creation->catalog), usual);
    if (!choose_host(branch, args, error) ||
        !recipe_find(&creation->recipe, &creation->catalog, text_or(args->from, usual), NULL,
                     error) ||
        !follow_recipe(creation, error) || !create_read_limits(args, &branch->limits, error) ||
        !read_inbox(args, branch, error) ||
        !personal_read(&creation->personal, core->paths, args, &creation->recipe, error) ||
        !features_configure_branch(branch, args, &creation->recipe, error))
        return false;
    const struct recipe *recipe = &creation->recipe;
    AUTO_FREE char *too_small =
        args->memory ? memory_need_warning(recipe, branch->limits.memory) : NULL;
    if (too_small)
        strv_add(&creation->notes, too_small);
    struct isolation isolation = {recipe->type == TEMPLATE_VM, recipe->gui,
                                  recipe->type == TEMPLATE_KVM};
    if (!isolation_choose(branch, args, isolation, error))
        return false;
    struct machine_config machine = power_config(branch, false);
    return branch->engine->ops->admit(branch->engine, &machine, error);
}

ROUTINE(create_branch_steps, struct creation,
        .steps = {{NULL, choose_image},
                  {"Starting", clone_template},
                  {NULL, send_personal},
                  {NULL, send_checkout},
                  {NULL, send_included},
                  {NULL, adopt_host_sources},
                  {NULL, await_boot},
                  {NULL, add_start_commands},
                  {NULL, stop_if_asked},
                  {NULL, record_branch},
                  {NULL, announce}},
        .undo = {{NULL, undo_machine}, {NULL, undo_repos}}, .free_state = free_creation);

struct job *create_from_template(struct core *core, const struct create_request *args,
                                 struct error *error)
{
    struct branch *branch = create_reserve(core, args->name, error);
    if (!branch)
        return NULL;
    struct creation creation = {branch, create_request_copy(args)};
    if (!configure(&creation, args, error)) {
        free_creation(&creation);
        return NULL;
    }
    branch_set_activity(branch, STATUS_CREATING);
    struct job *job = branch_job(branch, "branch");
    create_branch_steps(job, creation);
    adopt_clones(job, branch, args->folder);
    return job;
}

static void keep_nothing(struct job *job, struct creation *creation)
{
    remote_forget_store(job, creation->branch);
}

ROUTINE(create_layers_steps, struct creation, .steps = {{NULL, choose_image}},
        .finally = {{NULL, keep_nothing}}, .free_state = free_creation);

struct job *create_layers(struct core *core, const struct create_request *args, struct error *error)
{
    struct branch *branch = branch_new(core, NULL, "coppice-setup");
    branch->internal = branch->unpaired = true;
    struct creation creation = {branch, create_request_copy(args)};
    if (!configure(&creation, args, error)) {
        free_creation(&creation);
        return NULL;
    }
    AUTO_FREE char *title = mem_printf("set up %s", branch->parent);
    struct job *job = job_new(core->jobs, NULL, branch->parent, title);
    create_layers_steps(job, creation);
    return job;
}

struct branch *create_source(const struct core *core, const char *from, struct error *error)
{
    AUTO_FREE char *name = from ? mem_strndup(from, strcspn(from, "@")) : NULL;
    return branch_by_name(core, name, error);
}

static struct job *create_or_copy(struct core *core, const struct create_request *args,
                                  struct error *error)
{
    const char *label = strchr(text_or(args->from, ""), '@');
    struct branch *source = create_source(core, args->from, label ? error : NULL);
    if (!label)
        return source ? copy_branch(source, NULL, args, error)
                      : create_from_template(core, args, error);
    const struct checkpoint *checkpoint = source ? checkpoint_find(source, label + 1, error) : NULL;
    return checkpoint ? copy_branch(source, checkpoint, args, error) : NULL;
}

struct job *create_branch(struct core *core, const struct create_request *args, struct error *error)
{
    struct job *job = create_or_copy(core, args, error);
    AUTO_FREE char *warning = job ? disk_warning(core) : NULL;
    if (warning)
        job_note(job, "%s", warning);
    return job;
}
