#include "server/spare.h"

#include "base/config.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/collect.h"
#include "link/run.h"
#include "server/disk.h"
#include "template/image.h"
#include "template/library.h"

enum {
    USUAL_MOST = 3,
    USUAL_SECONDS = 1800,
    LULL_MS = 1000, /* a boot would slow down the first commands in the new branch */
    NO_SUCH_COMMAND = 127,
};

/* A kind of branch that is in use. */
struct demand {
    char *template, *folder;
    char *template_image; /* what the template was when we last looked; NULL before that */
    char *image;          /* that, or a cached checkout on top of it */
    struct limits limits;
    uint64_t used;
    char *machine; /* the id of its spare, booted or booting; or NULL */
    bool hopeless; /* a spare of this image has failed */
};

struct spares {
    struct server *server;
    struct demand *demands; /* the least recently used first */
    size_t count;
    uint64_t busy, looked; /* when a job last ran; when the templates were last looked up */
};

struct spare_settings {
    long most, seconds;
};

static bool read_settings(const struct core *core, struct spare_settings *settings,
                          struct error *error)
{
    *settings = (struct spare_settings){0, USUAL_SECONDS};
    if (text_equal(getenv("COPPICE_SPARES"), "off"))
        return true;
    AUTO_YAML struct yaml_tree *config = config_load(core->paths, NULL, error);
    const struct yaml_node *node = config_get(config, "spares");
    bool on = true;
    long most = USUAL_MOST;
    if (!config)
        return false;
    if (!node || node->kind != YAML_MAP) {
        if (!yaml_read_bool(node, &on, error))
            return false;
    } else {
        if (!yaml_only_keys(node, LIST("most", "seconds"), error))
            return false;
        if (!yaml_read_int(yaml_get(node, "most"), 0, 100, &most, error) ||
            !yaml_read_int(yaml_get(node, "seconds"), 1, 30 * 24 * 3600L, &settings->seconds,
                           error))
            return false;
    }
    settings->most = on ? most : 0;
    return true;
}

/* A spare boots with nothing of the user's in reach, and such things cannot be added later. */
static bool could_use_spare(const struct branch *branch)
{
    struct machine_config config = power_config(branch, false);
    return branch->core->spares && branch->engine->ops->rename && !config.vm &&
           !config.network_device && !config.mount_count && !config.grants.wayland &&
           !config.grants.kvm;
}

static bool suits(const struct demand *demand, const struct branch *branch)
{
    const struct limits *ours = &demand->limits, *theirs = &branch->limits;
    return text_equal(demand->image, branch->image) && ours->millicpus == theirs->millicpus &&
           ours->memory == theirs->memory && ours->processes == theirs->processes;
}

static struct branch *machine_of(const struct spares *spares, const struct demand *demand)
{
    return branch_by_id(&spares->server->core, demand->machine);
}

static bool is_ready(const struct branch *machine)
{
    return machine && branch_is(machine, BRANCH_USABLE) &&
           !jobs_unfinished(machine->core->jobs, machine->id);
}

struct errand {
    struct branch *machine;
    struct buf state;
    int status;
    bool keep;
};

static void create_machine(struct job *job, void *state)
{
    struct branch *machine = ((struct errand *)state)->machine;
    machine->engine->ops->create(machine->engine, job, machine->id, machine->image);
}

static void boot(struct job *job, void *state)
{
    power_start(job, ((struct errand *)state)->machine);
}

static void ask_for_health(struct job *job, void *state)
{
    struct errand *errand = state;
    link_run(job, errand->machine->link,
             &(struct command){LIST("sh", "-c", "systemctl is-system-running --wait")},
             (struct run_input){0},
             (struct job_capture){"cannot ask the spare", &errand->state, &errand->status});
}

/* A service may have failed for want of the network that a branch would have had. */
static void check_health(struct job *job, void *state)
{
    struct errand *errand = state;
    errand->keep = !errand->status || errand->status == NO_SUCH_COMMAND;
    if (!errand->keep)
        error_set(job_error(job), NULL, "%s gets no spare: a service failed as one booted",
                  errand->machine->parent);
}

static void destroy_machine(struct job *job, void *state)
{
    struct branch *machine = ((struct errand *)state)->machine;
    job_commit(job);
    machine->engine->ops->destroy(machine->engine, job, machine->id);
}

/* Also reached by a job that was cancelled before it began. */
static void end_errand(void *state)
{
    struct errand *errand = state;
    struct core *core = errand->machine->core;
    buf_free(&errand->state);
    if (errand->keep)
        return;
    branch_remove(errand->machine, NULL);
    collect_everywhere(core);
}

static void start_spare(struct spares *spares, struct demand *demand)
{
    static const struct step steps[] = {
        {NULL, create_machine}, {NULL, boot}, {NULL, ask_for_health}, {NULL, check_health}, {0}};
    static const struct step undo[] = {{NULL, destroy_machine}, {0}};
    static const struct routine routine = {sizeof(struct errand), steps, undo, NULL, end_errand};
    struct branch *machine = branch_new(&spares->server->core, NULL, "spare");
    machine->internal = true;
    machine->parent = mem_strdup(demand->template);
    machine->image = mem_strdup(demand->image);
    machine->limits = demand->limits;
    demand->machine = mem_strdup(machine->id);
    *(struct errand *)job_call(branch_job(machine, NULL), &routine) = (struct errand){machine};
}

/* In a job of its own, if `job` is NULL. */
static void drop_spare(struct spares *spares, struct demand *demand, struct job *job)
{
    static const struct step steps[] = {{NULL, destroy_machine}, {0}};
    static const struct routine routine = {sizeof(struct errand), steps, .free_state = end_errand};
    struct branch *machine = machine_of(spares, demand);
    mem_replace(&demand->machine, NULL);
    if (machine && jobs_unfinished(machine->core->jobs, machine->id))
        jobs_cancel(machine->core->jobs, machine->id, NULL, "the spare is not needed");
    else if (machine)
        *(struct errand *)job_call(job ? job : branch_job(machine, NULL), &routine) =
            (struct errand){machine};
}

static void drop_demand(struct spares *spares, size_t index)
{
    struct demand *demand = &spares->demands[index];
    drop_spare(spares, demand, NULL);
    free(demand->template);
    free(demand->folder);
    free(demand->template_image);
    free(demand->image);
    ARRAY_REMOVE(spares->demands, spares->count, index);
}

static void drop_all(void *state)
{
    struct spares *spares = state;
    while (spares->count)
        drop_demand(spares, 0);
}

/* False if there is no telling any more what the next such branch would be made of. */
static bool follow_template(struct spares *spares, struct demand *demand)
{
    struct core *core = &spares->server->core;
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    library_read(core->paths, demand->folder, &catalog);
    if (!recipe_find(&recipe, &catalog, demand->template, NULL, NULL) ||
        !image_find(site_at(core, 0), &recipe, recipe.definition, &record))
        return false;
    if (demand->template_image && !text_equal(demand->template_image, record.image)) {
        if (!text_equal(demand->image, demand->template_image))
            return false;
        drop_spare(spares, demand, NULL);
        mem_replace(&demand->image, record.image);
        demand->hopeless = false;
    }
    mem_replace(&demand->template_image, record.image);
    return true;
}

/* Only a job that users see can have changed a template. Returns whether one is running. */
static bool note_jobs(struct spares *spares)
{
    const struct job *job;
    bool running = false;
    for (size_t i = 0; (job = jobs_at(spares->server->core.jobs, i)); i++) {
        const struct job_info *info = job_info(job);
        running |= !info->quiet && info->status < JOB_DONE;
        if (!info->quiet)
            spares->busy = MAX(spares->busy, info->ended);
    }
    return running;
}

static void tick(void *state)
{
    struct spares *spares = state;
    struct core *core = &spares->server->core;
    if (!spares->count)
        return;
    struct spare_settings settings;
    read_settings(core, &settings, NULL);
    uint64_t now = uv_now(core->loop);
    bool may_boot = !note_jobs(spares) && now - spares->busy >= LULL_MS && !disk_is_low(core);
    bool look = spares->busy >= spares->looked;
    spares->looked = now;
    for (size_t i = spares->count; i-- > 0;) {
        struct demand *demand = &spares->demands[i];
        if (spares->count - i > (size_t)settings.most ||
            now - demand->used > (uint64_t)settings.seconds * 1000 ||
            (look && !follow_template(spares, demand))) {
            drop_demand(spares, i);
            continue;
        }
        const struct branch *machine = machine_of(spares, demand);
        bool booting = machine && jobs_unfinished(core->jobs, machine->id);
        if (demand->machine && !booting && !(machine && branch_is_running(machine))) {
            demand->hopeless = !machine;
            drop_spare(spares, demand, NULL);
        } else if (may_boot && !demand->machine && !demand->hopeless) {
            start_spare(spares, demand);
            booting = true;
        }
        may_boot &= !booting;
    }
}

static void await_link(struct job *job, void *state)
{
    struct branch *branch = *(struct branch **)state;
    branch_connect(branch);
    branch_await(branch, job, BRANCH_LINKED);
}

static void give_name(struct job *job, void *state)
{
    const struct branch *branch = *(struct branch **)state;
    link_run(job, branch->link, &(struct command){LIST(GUEST_HELPER, "name", branch->name)},
             (struct run_input){0}, (struct job_capture){"cannot set the host name"});
}

/* The branch opens a link of its own, so that all who equip a branch do so as they always do. */
bool spare_claim(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{NULL, await_link}, {NULL, give_name}, {0}};
    static const struct routine routine = {sizeof(struct branch *), steps};
    struct spares *spares = branch->core->spares;
    struct spare_settings settings;
    if (!could_use_spare(branch) || !spares->count ||
        !read_settings(branch->core, &settings, NULL) || !settings.most)
        return false;
    for (size_t i = 0; i < spares->count; i++) {
        struct demand *demand = &spares->demands[i];
        struct branch *machine = machine_of(spares, demand);
        AUTO_ERROR struct error error = {0};
        if (!suits(demand, branch) || !is_ready(machine))
            continue;
        if (!branch->engine->ops->rename(branch->engine, machine->id, branch->id, &error)) {
            log_line("cannot claim a spare: %s", error.message);
            drop_spare(spares, demand, NULL);
            return false;
        }
        mem_replace(&demand->machine, NULL);
        branch_remove(machine, NULL);
        *(struct branch **)job_call(job, &routine) = branch;
        return true;
    }
    return false;
}

void spare_expect_more(struct job *job, const struct branch *branch)
{
    struct spares *spares = branch->core->spares;
    struct spare_settings settings;
    AUTO_ERROR struct error error = {0};
    if (!could_use_spare(branch) || spares->server->stopping)
        return;
    if (!read_settings(branch->core, &settings, &error))
        job_note(job, "no spare is kept: %s", error.message);
    if (!settings.most)
        return;
    size_t at = 0;
    while (at < spares->count && !suits(&spares->demands[at], branch))
        at++;
    struct demand demand;
    if (at < spares->count) {
        demand = spares->demands[at];
        ARRAY_REMOVE(spares->demands, spares->count, at);
    } else {
        demand = (struct demand){mem_strdup(branch->parent), library_folder_of(branch),
                                 .image = mem_strdup(branch->image), .limits = branch->limits};
    }
    demand.used = spares->busy = uv_now(branch->core->loop);
    ARRAY_PUSH(spares->demands, spares->count) = demand;
}

size_t spares_ready(const struct core *core)
{
    size_t ready = 0;
    for (size_t i = 0; i < core->spares->count; i++)
        ready += is_ready(machine_of(core->spares, &core->spares->demands[i]));
    return ready;
}

int64_t spares_disk(const struct core *core)
{
    int64_t bytes = 0;
    for (size_t i = 0; i < core->spares->count; i++) {
        const struct branch *machine = machine_of(core->spares, &core->spares->demands[i]);
        bytes += machine ? MAX(machine->history.last.disk, 0) : 0;
    }
    return bytes;
}

void spares_discard(struct job *job, struct core *core)
{
    for (size_t i = 0; i < core->spares->count; i++)
        drop_spare(core->spares, &core->spares->demands[i], job);
    drop_all(core->spares);
}

static void *open_spares(struct server *server)
{
    server->core.spares = mem_alloc(sizeof *server->core.spares);
    server->core.spares->server = server;
    return server->core.spares;
}

static void close_spares(void *state)
{
    struct spares *spares = state;
    spares->server->core.spares = NULL;
    free(spares->demands);
    free(spares);
}

const struct feature spare_feature = {open_spares, close_spares, tick, .stopping = drop_all};
