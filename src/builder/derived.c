#include "builder/derived.h"

#include "base/file.h"
#include "base/record.h"
#include "base/saver.h"
#include "base/text.h"
#include "branch/power.h"
#include "broker/egress.h"
#include "builder/build_machine.h"
#include "builder/collect.h"
#include "builder/failed.h"
#include "template/host_file.h"
#include "template/image.h"
#include "template/library.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { FORMAT = 1, KEPT_PER_GROUP = 3, KEPT_SECONDS = 30 * 24 * 3600 };

struct derivation {
    struct branch *branch;
    const struct recipe *recipe;
    struct derived_layer layer;
    struct digest digest, group;
    char *image; /* pinned */
    struct branch *machine;
    struct error failure;
    bool kept;
};

static void free_derivation(struct derivation *work)
{
    image_unpin(work->branch->core, work->image);
    error_clear(&work->failure);
}

static char *record_path(const struct derivation *work)
{
    return mem_printf("%s/derived/%s.json", work->branch->core->paths->data, work->digest.hex);
}

static char *machine_name(const struct derivation *work)
{
    return mem_printf("%s-%.16s", work->layer.kind, work->digest.hex);
}

static struct job *find_maker(const struct derivation *work)
{
    const struct core *core = work->branch->core;
    AUTO_FREE char *name = machine_name(work);
    EACH (other, core->branches, core->branch_count)
        if ((*other)->internal && text_equal((*other)->name, name))
            return jobs_find(core->jobs, (*other)->builder_job);
    return NULL;
}

static void await_maker(struct job *job, struct derivation *work)
{
    struct job *maker = find_maker(work);
    if (maker)
        job_await(job, maker);
}

SUBROUTINE(await_steps, struct derivation, .steps = {{NULL, await_maker}});

/* If another job is making it and does not finish, this one takes over. */
static void find_layer(struct job *job, struct derivation *work)
{
    struct engine *engine = work->branch->engine;
    AUTO_FREE char *path = record_path(work);
    json_auto_t *record = record_load(path, FORMAT, NULL);
    const char *image = record_text(record, "image");
    error_clear(&work->failure);
    if (image && engine->ops->image_size(engine, image) >= 0) {
        utimensat(AT_FDCWD, path, NULL, 0);
        mem_replace(&work->branch->image, image);
        job_return(job);
    } else if (find_maker(work)) {
        job_label(job, "Waiting for another branch's %s", work->layer.kind);
        await_steps(job_child(job, (struct child_job){.failure = &work->failure}), work);
        job_repeat(job);
    }
}

static void create_machine(struct job *job, struct derivation *work)
{
    const struct branch *branch = work->branch;
    AUTO_FREE char *name = machine_name(work);
    AUTO_FREE char *folder = library_folder_of(branch);
    AUTO_STRV struct strv notes = {0};
    struct branch *machine = work->machine = platform_new_machine(platform_of(branch), name);
    machine->vm = branch->vm;
    machine->parent = mem_strdup(branch->parent);
    machine->image = mem_strdup(branch->image);
    machine->builder_job = job_info(job)->id;
    library_keep_folder(machine, folder);
    work->image = image_pin_new(branch->core);
    if (!egress_choose(machine, NULL, work->recipe, job_error(job)) ||
        !host_file_mount_all(machine, work->recipe, &notes, job_error(job)))
        return;
    egress_settings(machine)->learns = false; /* a checkout's code may name any package source */
    machine->engine->ops->create(machine->engine, job, machine->id, machine->image);
    build_machine_restart(job, machine, false);
}

static void fill(struct job *job, struct derivation *work)
{
    work->layer.fill(job, work->machine, work->layer.user, &work->failure);
}

static void seal(struct job *job, struct derivation *work)
{
    AUTO_FREE char *suffix = mem_printf("failed-%s", work->layer.kind);
    work->kept = work->failure.message;
    if (work->kept)
        failed_announce(work->machine, suffix, &work->failure, job_error(job));
    else
        build_machine_seal(job, work->machine, work->image);
}

static void publish(struct job *job, struct derivation *work)
{
    struct branch *branch = work->branch;
    AUTO_FREE char *path = record_path(work);
    AUTO_FREE char *folder = mem_printf("%s/derived", branch->core->paths->data);
    json_auto_t *record = json_pack("{ss ss ss}", "image", work->image, "parent_image",
                                    branch->image, "group", work->group.hex);
    if (file_make_dirs(folder, 0700, job_error(job)) &&
        record_put(path, FORMAT, record, job_error(job)) && saver_flush(branch->core->saver, path))
        mem_replace(&branch->image, work->image);
}

static void stop_machine(struct job *job, struct derivation *work)
{
    struct engine *engine = work->branch->engine;
    if (work->kept)
        power_off(job, work->machine, false);
    else if (work->machine)
        engine->ops->destroy(engine, job, work->machine->id);
}

static void start_as_branch(struct job *job, struct derivation *work)
{
    work->kept = work->kept && failed_start(job, work->machine, work->recipe);
}

static void clean_up(struct job *job, struct derivation *work)
{
    if (!work->machine)
        return;
    work->machine->internal = !work->kept;
    work->machine->builder_job = 0;
    if (!work->kept)
        branch_remove(work->machine, job);
    collect_everywhere(work->branch->core);
    core_changed(work->branch->core);
}

ROUTINE(derived_use_steps, struct derivation,
        .steps = {{NULL, find_layer},
                  {NULL, create_machine},
                  {NULL, fill},
                  {NULL, seal},
                  {NULL, publish}},
        .undo = {{NULL, stop_machine}, {NULL, start_as_branch}}, .finally = {{NULL, clean_up}},
        .free_state = free_derivation);

static struct digest digest_pair(const char *first, const char *second)
{
    AUTO_BUF struct buf input = {0};
    digest_add_text(&input, first);
    digest_add_text(&input, second);
    return digest_of(input.data, input.length);
}

void derived_use(struct job *job, struct branch *branch, const struct recipe *recipe,
                 struct derived_layer layer)
{
    derived_use_steps(job, (struct derivation){branch, recipe, layer,
                                               digest_pair(branch->image, layer.key),
                                               digest_pair(branch->image, layer.group)});
}

/* Each with its "path" and when it was "used", the last used first. */
static json_t *load_records(const struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/derived", core->paths->data);
    AUTO_STRV struct strv names = file_names(folder);
    json_t *records = json_array();
    EACH (name, names.items, names.count) {
        AUTO_FREE char *path = mem_printf("%s/%s", folder, *name);
        json_t *record = record_load(path, FORMAT, NULL);
        struct stat status = {0};
        if (!record)
            continue;
        stat(path, &status);
        double used = (double)status.st_mtime + (double)status.st_mtim.tv_nsec / 1e9;
        json_object_set_new(record, "path", record_pack_bytes(path));
        json_object_set_new(record, "used", json_real(used));
        size_t at = 0;
        while (record_number(json_array_get(records, at), "used") > used)
            at++;
        json_array_insert_new(records, at, record);
    }
    return records;
}

static bool is_recent(const json_t *records, size_t index)
{
    const json_t *record = json_array_get(records, index);
    size_t newer = 0;
    for (size_t i = 0; i < index; i++)
        newer += text_equal(record_text(json_array_get(records, i), "group"),
                            record_text(record, "group"));
    return newer < KEPT_PER_GROUP &&
           (double)time(NULL) - record_number(record, "used") < KEPT_SECONDS;
}

void derived_sweep(const struct core *core, struct strv *images)
{
    json_auto_t *records = load_records(core);
    /* One layer may lie on another. */
    for (size_t known = 0; known != images->count;) {
        known = images->count;
        EACH_ITEM (record, records) {
            const char *image = record_text_or(record, "image", "");
            if (!strv_contains(images, image) && is_recent(records, record_index) &&
                strv_contains(images, record_text_or(record, "parent_image", "")))
                strv_add(images, image);
        }
    }
    EACH_ITEM (record, records) {
        AUTO_FREE char *path = record_unpack_bytes(json_object_get(record, "path"));
        if (!strv_contains(images, record_text_or(record, "image", "")))
            unlink(path);
    }
}
