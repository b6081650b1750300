#include "lifecycle/spare.h"

#include "base/config.h"
#include "base/log.h"
#include "base/text.h"
#include "branch/power.h"
#include "builder/collect.h"
#include "lifecycle/disk.h"
#include "link/run.h"
#include "template/image.h"
#include "template/library.h"

enum {
    DEFAULT_MOST = 3,
    DEFAULT_SECONDS = 1800,
    IDLE_MS = 1000, /* a boot would slow down the first commands in the new branch */
    NO_SUCH_COMMAND = 127,
};

/* A kind of branch that is in use. */
struct spare_slot {
    char *template, *folder;
    char *template_image; /* what the template was when we last looked; NULL before that */
    char *image;          /* that, or a cached checkout on top of it */
    struct limits limits;
    uint64_t used;
    char *machine; /* the id of its spare, booted or booting; or NULL */
    bool failed;   /* a spare of this image has failed */
};

struct spares {
    struct core *core;
    struct spare_slot *slots; /* the least recently used first */
    size_t count;
    uint64_t busy, looked; /* when a job last ran; when the templates were last looked up */
};

static struct spares *spares_of(const struct core *core)
{
    return feature_state(core, &spare_feature);
}

struct spare_settings {
    long most, seconds;
};

static bool read_settings(const struct core *core, struct spare_settings *settings,
                          struct error *error)
{
    *settings = (struct spare_settings){0, DEFAULT_SECONDS};
    if (text_equal(getenv("COPPICE_SPARES"), "off"))
        return true;
    const struct yaml_node *node;
    bool on = true;
    long most = DEFAULT_MOST;
    if (!config_read(core->paths, "spares", &node, error))
        return false;
    if (!node || node->kind != YAML_MAP) {
        if (!yaml_read_bool(node, &on, error))
            return false;
    } else if (!yaml_only_keys(node, LIST("most", "seconds"), error) ||
               !yaml_read_int(yaml_get(node, "most"), 0, 100, &most, error) ||
               !yaml_read_int(yaml_get(node, "seconds"), 1, 30 * 24 * 3600L, &settings->seconds,
                              error)) {
        return false;
    }
    settings->most = on ? most : 0;
    return true;
}

/* A spare boots with nothing of the user's in reach, and such things cannot be added later. */
static bool could_use_spare(const struct branch *branch)
{
    struct machine_config config = power_config(branch, false);
    return branch->engine->can.renames && !config.vm && !config.network_device &&
           !config.mount_count && !config.grants.wayland && !config.grants.kvm;
}

static bool suits(const struct spare_slot *slot, const struct branch *branch)
{
    const struct limits *ours = &slot->limits, *theirs = &branch->limits;
    return text_equal(slot->image, branch->image) && ours->millicpus == theirs->millicpus &&
           ours->memory == theirs->memory && ours->processes == theirs->processes;
}

static struct branch *machine_of(const struct spares *spares, const struct spare_slot *slot)
{
    return branch_by_id(spares->core, slot->machine);
}

static bool is_ready(const struct branch *machine)
{
    return machine && branch_is(machine, BRANCH_USABLE) &&
           !jobs_unfinished(machine->core->jobs, machine->id);
}

struct spare_job {
    struct branch *machine;
    struct buf state;
    int status;
    bool keep;
};

static void create_machine(struct job *job, struct spare_job *spare)
{
    struct branch *machine = spare->machine;
    machine->engine->ops->create(machine->engine, job, machine->id, machine->image);
}

static void boot(struct job *job, struct spare_job *spare)
{
    power_start(job, spare->machine);
}

static void read_health(struct job *job, struct spare_job *spare)
{
    link_run(job, spare->machine->link,
             &(struct command){LIST("sh", "-c", "systemctl is-system-running --wait")},
             (struct run_input){0},
             (struct job_capture){"cannot ask the spare", &spare->state, &spare->status});
}

/* A service may have failed for want of the network that a branch would have had. */
static void check_health(struct job *job, struct spare_job *spare)
{
    spare->keep = !spare->status || spare->status == NO_SUCH_COMMAND;
    if (!spare->keep)
        error_set(job_error(job), NULL, "%s gets no spare: a service failed as one booted",
                  spare->machine->parent);
}

static void destroy_machine(struct job *job, struct spare_job *spare)
{
    struct branch *machine = spare->machine;
    job_commit(job);
    machine->engine->ops->destroy(machine->engine, job, machine->id);
}

/* Also reached by a job that was cancelled before it began. */
static void end_spare_job(struct spare_job *spare)
{
    struct core *core = spare->machine->core;
    buf_free(&spare->state);
    if (spare->keep)
        return;
    branch_remove(spare->machine, NULL);
    collect_everywhere(core);
}

ROUTINE(start_spare_steps, struct spare_job,
        .steps = {{NULL, create_machine}, {NULL, boot}, {NULL, read_health}, {NULL, check_health}},
        .undo = {{NULL, destroy_machine}}, .free_state = end_spare_job);

static void start_spare(struct spares *spares, struct spare_slot *slot)
{
    struct branch *machine = branch_new(spares->core, NULL, "spare");
    machine->internal = true;
    machine->parent = mem_strdup(slot->template);
    machine->image = mem_strdup(slot->image);
    machine->limits = slot->limits;
    slot->machine = mem_strdup(machine->id);
    start_spare_steps(branch_job(machine, NULL), (struct spare_job){machine});
}

ROUTINE(drop_spare_steps, struct spare_job, .steps = {{NULL, destroy_machine}},
        .free_state = end_spare_job);

/* In a job of its own, if `job` is NULL. */
static void drop_spare(struct spares *spares, struct spare_slot *slot, struct job *job)
{
    struct branch *machine = machine_of(spares, slot);
    mem_replace(&slot->machine, NULL);
    if (machine && jobs_unfinished(machine->core->jobs, machine->id))
        jobs_cancel(machine->core->jobs, machine->id, NULL, "the spare is not needed");
    else if (machine)
        drop_spare_steps(job ? job : branch_job(machine, NULL), (struct spare_job){machine});
}

static void drop_slot(struct spares *spares, size_t index)
{
    struct spare_slot *slot = &spares->slots[index];
    drop_spare(spares, slot, NULL);
    free(slot->template);
    free(slot->folder);
    free(slot->template_image);
    free(slot->image);
    ARRAY_REMOVE(spares->slots, spares->count, index);
}

static void drop_all(struct core *core)
{
    struct spares *spares = spares_of(core);
    while (spares->count)
        drop_slot(spares, 0);
}

/* Follows a rebuild of the template. False if the next branch's image cannot be predicted. */
static bool follow_template(struct spares *spares, struct spare_slot *slot)
{
    struct core *core = spares->core;
    AUTO_CATALOG struct catalog catalog = library_read(core->paths, slot->folder);
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (!recipe_find(&recipe, &catalog, slot->template, NULL, NULL) ||
        !image_find(platform_at(core, 0), &recipe, recipe.definition, &record))
        return false;
    if (slot->template_image && !text_equal(slot->template_image, record.image)) {
        if (!text_equal(slot->image, slot->template_image))
            return false;
        drop_spare(spares, slot, NULL);
        mem_replace(&slot->image, record.image);
        slot->failed = false;
    }
    mem_replace(&slot->template_image, record.image);
    return true;
}

/* Only a job that users see can have changed a template. Returns whether one is running. */
static bool note_jobs(struct spares *spares)
{
    const struct job *job;
    bool running = false;
    for (size_t i = 0; (job = jobs_at(spares->core->jobs, i)); i++) {
        const struct job_info *info = job_info(job);
        running |= !info->quiet && info->status < JOB_DONE;
        if (!info->quiet)
            spares->busy = MAX(spares->busy, info->ended);
    }
    return running;
}

static void tick(struct core *core)
{
    struct spares *spares = spares_of(core);
    if (!spares->count)
        return;
    struct spare_settings settings;
    read_settings(core, &settings, NULL);
    uint64_t now = uv_now(core->loop);
    bool may_boot = !note_jobs(spares) && now - spares->busy >= IDLE_MS && !disk_is_low(core);
    bool look = spares->busy >= spares->looked;
    spares->looked = now;
    for (size_t i = spares->count; i-- > 0;) {
        struct spare_slot *slot = &spares->slots[i];
        if (spares->count - i > (size_t)settings.most ||
            now - slot->used > (uint64_t)settings.seconds * 1000 ||
            (look && !follow_template(spares, slot))) {
            drop_slot(spares, i);
            continue;
        }
        const struct branch *machine = machine_of(spares, slot);
        bool booting = machine && jobs_unfinished(core->jobs, machine->id);
        if (slot->machine && !booting && !(machine && branch_is_running(machine))) {
            slot->failed = !machine;
            drop_spare(spares, slot, NULL);
        } else if (may_boot && !slot->machine && !slot->failed) {
            start_spare(spares, slot);
            booting = true;
        }
        may_boot &= !booting;
    }
}

static void await_link(struct job *job, struct branch *branch)
{
    branch_connect(branch);
    branch_await(branch, job, BRANCH_LINKED);
}

static void give_name(struct job *job, struct branch *branch)
{
    link_run(job, branch->link, &(struct command){LIST(GUEST_HELPER, "name", branch->name)},
             (struct run_input){0}, (struct job_capture){"cannot set the host name"});
}

SUBROUTINE(spare_claim_steps, struct branch, .steps = {{NULL, await_link}, {NULL, give_name}});

/* The branch opens its own link, so that every feature's branch_linked hook runs as usual. */
bool spare_claim(struct job *job, struct branch *branch)
{
    struct spares *spares = spares_of(branch->core);
    struct spare_settings settings;
    if (!could_use_spare(branch) || !spares->count ||
        !read_settings(branch->core, &settings, NULL) || !settings.most)
        return false;
    EACH (slot, spares->slots, spares->count) {
        struct branch *machine = machine_of(spares, slot);
        AUTO_ERROR struct error error = {0};
        if (!suits(slot, branch) || !is_ready(machine))
            continue;
        if (!branch->engine->ops->rename(branch->engine, machine->id, branch->id, &error)) {
            log_line("cannot claim a spare: %s", error.message);
            drop_spare(spares, slot, NULL);
            return false;
        }
        mem_replace(&slot->machine, NULL);
        branch_remove(machine, NULL);
        spare_claim_steps(job, branch);
        return true;
    }
    return false;
}

void spare_expect_more(struct job *job, const struct branch *branch)
{
    struct spares *spares = spares_of(branch->core);
    struct spare_settings settings;
    AUTO_ERROR struct error error = {0};
    if (!could_use_spare(branch) || spares->core->stopping)
        return;
    if (!read_settings(branch->core, &settings, &error))
        job_note(job, "no spare is kept: %s", error.message);
    if (!settings.most)
        return;
    size_t at = 0;
    while (at < spares->count && !suits(&spares->slots[at], branch))
        at++;
    struct spare_slot slot;
    if (at < spares->count) {
        slot = spares->slots[at];
        ARRAY_REMOVE(spares->slots, spares->count, at);
    } else {
        slot = (struct spare_slot){mem_strdup(branch->parent), library_folder_of(branch),
                                   .image = mem_strdup(branch->image), .limits = branch->limits};
    }
    slot.used = spares->busy = uv_now(branch->core->loop);
    ARRAY_PUSH(spares->slots, spares->count) = slot;
}

size_t spares_ready(const struct core *core)
{
    const struct spares *spares = spares_of(core);
    size_t ready = 0;
    EACH (slot, spares->slots, spares->count)
        ready += is_ready(machine_of(spares, slot));
    return ready;
}

int64_t spares_disk(const struct core *core)
{
    const struct spares *spares = spares_of(core);
    int64_t bytes = 0;
    EACH (slot, spares->slots, spares->count) {
        const struct branch *machine = machine_of(spares, slot);
        bytes += machine ? MAX(machine->history.last.disk, 0) : 0;
    }
    return bytes;
}

void spares_discard(struct job *job, struct core *core)
{
    struct spares *spares = spares_of(core);
    EACH (slot, spares->slots, spares->count)
        drop_spare(spares, slot, job);
    drop_all(core);
}

static bool open_spares(struct core *core, struct error *error UNUSED)
{
    spares_of(core)->core = core;
    return true;
}

static void close_spares(struct core *core)
{
    free(spares_of(core)->slots);
}

static void describe(struct core *core, json_t *state)
{
    json_object_set_new(state, "spares", json_integer((json_int_t)spares_ready(core)));
}

const struct feature spare_feature = {CONFIG_KEYS({"spares"}), .state_size = sizeof(struct spares),
                                      .open = open_spares,     .tick = tick,
                                      .stopping = drop_all,    .close = close_spares,
                                      .describe = describe};
