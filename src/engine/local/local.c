/* The embedded engine's operations: liblxc or QEMU on overlayfs, with no daemon and no root. */
#include "engine/local/local.h"

#include "base/file.h"
#include "base/sock.h"
#include "base/text.h"
#include "engine/local/common/ending.h"
#include "engine/local/common/network.h"
#include "engine/local/common/store.h"
#include "engine/local/virtual_machines.h"

/* A subprocess that waits for its turn in a job. */
struct queued {
    struct local *local;
    const char *verb;
    struct strv args;
};

static void run_queued(struct job *job, struct queued *next)
{
    local_call(next->local, next->verb, strv_list(&next->args), local_end_wait,
               job_wait(job, NULL, NULL));
}

ROUTINE(queue_subprocess_steps, struct queued, .steps = {{NULL, run_queued}},
        .owns = {FIELD(args)});

static void queue_subprocess(struct local *local, struct job *job, const char *verb,
                             const char *const *args)
{
    struct queued *next = queue_subprocess_steps(job, (struct queued){local, verb});
    strv_extend(&next->args, args);
}

static bool make_image_folder(struct local *local, struct job *job, const char *image)
{
    AUTO_FREE char *folder = mem_printf("%s/images/%s", local->store, image);
    return file_make_dirs(folder, 0700, job_error(job));
}

static void local_import(struct engine *engine, struct job *job, const char *image,
                         const char *archive)
{
    AUTO_FREE char *root = mem_printf("images/%s/root", image);
    if (make_image_folder(local_of(engine), job, image)) {
        queue_subprocess(local_of(engine), job, "unpack", LIST(root, archive));
        queue_subprocess(local_of(engine), job, "seal", LIST(image));
    }
}

static void local_commit(struct engine *engine, struct job *job, const char *id, const char *image)
{
    usage_forget(local_of(engine), id);
    if (make_image_folder(local_of(engine), job, image))
        queue_subprocess(local_of(engine), job, "seal", LIST(image, id));
}

static int64_t local_image_size(struct engine *engine, const char *image)
{
    return store_image_size(local_of(engine)->store, image);
}

static void local_create(struct engine *engine, struct job *job, const char *id, const char *image)
{
    if (store_create_machine(engine->saver, local_of(engine)->store, id, image, job_error(job)))
        usage_track(local_of(engine), id);
}

struct compare_call {
    struct job_wait *wait;
    json_t **result;
};

static void on_compared(void *user, const json_t *result, const struct error *error)
{
    AUTO_FREE struct compare_call *call = user;
    *call->result = json_deep_copy(result);
    job_wait_done(call->wait, error);
}

static void local_compare(struct engine *engine, struct job *job, const char *id,
                          const json_t *request, json_t **result)
{
    AUTO_FREE char *text = json_dumps(request, JSON_COMPACT);
    struct compare_call *call = mem_alloc(sizeof *call);
    *call = (struct compare_call){job_wait(job, NULL, NULL), result};
    local_call(local_of(engine), "compare", LIST(id, text), on_compared, call);
}

static void local_pause(struct engine *engine, struct job *job, const char *id, bool paused)
{
    struct running *running = running_find(local_of(engine), id);
    if (running)
        running_pause(running, job, paused);
}

static bool local_is_paused(struct engine *engine, const char *id)
{
    const struct running *running = running_find(local_of(engine), id);
    return running && !running->copying && cgroups_are_frozen(&running->cgroups);
}

static void local_start(struct engine *engine, struct job *job, const struct machine_config *config)
{
    if (!running_find(local_of(engine), config->id) && checks_admit(engine, config, job_error(job)))
        running_start(local_of(engine), job, config);
}

static void local_stop(struct engine *engine, struct job *job, const char *id, bool force)
{
    struct running *running = running_find(local_of(engine), id);
    if (running)
        running_stop(running, job, force);
}

/* Needs no user namespace, which may be unavailable: such a machine has no guest-owned files. */
static bool remove_unstarted(const struct local *local, const char *folder)
{
    AUTO_FREE char *path = mem_printf("%s/%s", local->store, folder);
    AUTO_STRV struct strv names = file_names(path);
    strv_remove(&names, "machine.json");
    return !names.count && file_remove_tree(path, NULL);
}

static void remove_folders(struct local *local, struct job *job, const char *const *folders)
{
    AUTO_STRV struct strv left = {0};
    for (; *folders; folders++)
        if (!remove_unstarted(local, *folders))
            strv_add(&left, *folders);
    if (left.count)
        queue_subprocess(local, job, "remove", strv_list(&left));
}

static void tidy(struct job *job UNUSED, struct local *local)
{
    copies_tidy(local);
}

SUBROUTINE(tidy_afterwards, struct local, .steps = {{NULL, tidy}});

static void local_destroy(struct engine *engine, struct job *job, const char *id)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", id);
    usage_forget(local_of(engine), id);
    local_stop(engine, job, id, true);
    if (running_find(local_of(engine), id))
        queue_subprocess(local_of(engine), job, "remove", LIST(folder));
    else
        remove_folders(local_of(engine), job, LIST(folder));
    tidy_afterwards(job, local_of(engine));
}

static void local_trim(struct engine *engine, struct job *job, const char *id,
                       const struct strv *kept)
{
    AUTO_FREE char *folder = mem_printf("%s/machines", local_of(engine)->store);
    AUTO_FREE char *prefix = mem_printf("%s.", id);
    AUTO_STRV struct strv ids = file_names(folder);
    EACH (other, ids.items, ids.count)
        if (text_starts(*other, prefix) && !strv_contains(kept, *other))
            local_destroy(engine, job, *other);
}

static void add_with_dependants(const struct local *local, const struct strv *owners,
                                struct strv *machines)
{
    AUTO_FREE char *folder = mem_printf("%s/machines", local->store);
    AUTO_STRV struct strv ids = file_names(folder);
    strv_extend(machines, strv_list(owners));
    EACH (id, ids.items, ids.count) {
        AUTO_FREE char *owner = mem_strndup(*id, strcspn(*id, "."));
        if (strchr(*id, '.') && strv_contains(owners, owner))
            strv_add(machines, *id);
    }
}

static void local_collect(struct engine *engine, struct job *job, const struct strv *owners,
                          const struct strv *images)
{
    struct local *local = local_of(engine);
    AUTO_STRV struct strv machines = {0};
    add_with_dependants(local, owners, &machines);
    for (size_t i = 0; i < local->running_count; i++)
        if (!strv_contains(&machines, local->running[i]->id) && !local->running[i]->stop_wait)
            running_stop(local->running[i], job, true);
    for (size_t i = local->disk_count; i-- > 0;)
        if (!strv_contains(&machines, local->disks[i].id))
            usage_forget(local, local->disks[i].id);
    AUTO_STRV struct strv unused = {0};
    store_find_unused(local->store, &machines, images, &unused);
    remove_folders(local, job, strv_list(&unused));
    if (copies_have_layers(local))
        queue_subprocess(local, job, "sweep", NULL);
}

static const char *local_stop_reason(struct engine *engine, const char *id)
{
    return ending_explain(local_of(engine)->store, id);
}

static bool local_has_machines(struct engine *engine)
{
    return local_of(engine)->disk_count;
}

static bool local_has_machine(struct engine *engine, const char *id)
{
    AUTO_FREE char *folder = mem_printf("%s/machines/%s", local_of(engine)->store, id);
    return file_exists(folder);
}

static bool local_is_running(struct engine *engine, const char *id)
{
    return running_find(local_of(engine), id);
}

static const char *local_address(struct engine *engine, const char *id)
{
    return local_is_running(engine, id) ? NETWORK_GUEST : NULL;
}

static void local_link(struct engine *engine, const char *id)
{
    struct local *local = local_of(engine);
    AUTO_FREE char *path = mem_printf("%s/machines/%s/link", local->paths->run, id);
    local->events->linked(local->user, id, sock_connect(path, NULL));
}

static void local_close(struct engine *engine)
{
    struct local *local = local_of(engine);
    local->opened = false;
    if (local->tidying)
        proc_stop(local->tidying);
    while (local->subprocesses)
        uv_run(local->loop, UV_RUN_ONCE);
    while (local->running_count)
        running_free(local->running[0]);
    while (local->disk_count)
        usage_forget(local, local->disks[0].id);
    cgroups_free(&local->base);
    free(local->running);
    free(local->disks);
    free(local->store);
    free(local->helper);
    free(local);
}

/* This machine is always within reach. */
static void local_reach(struct engine *engine UNUSED, struct job *job UNUSED)
{
}

static struct obstacle local_obstacle(struct engine *engine UNUSED, const char *id UNUSED)
{
    return (struct obstacle){0};
}

static const struct capabilities can = {.descriptors = true,
                                        .host_folders = true,
                                        .grants = true,
                                        .shares_disk = true,
                                        .renames = true,
                                        .consoles = true};

static const struct engine_ops operations = {
    .check = checks_run,
    .admit = checks_admit,
    .import = local_import,
    .commit = local_commit,
    .image_size = local_image_size,
    .create = local_create,
    .clone = copies_clone,
    .trim = local_trim,
    .restore = replace_machine,
    .measure = usage_measure,
    .compare = local_compare,
    .rename = rename_machine,
    .start = local_start,
    .pause = local_pause,
    .stop = local_stop,
    .destroy = local_destroy,
    .collect = local_collect,
    .stop_reason = local_stop_reason,
    .console = vm_console,
    .has_machines = local_has_machines,
    .has_machine = local_has_machine,
    .is_running = local_is_running,
    .is_paused = local_is_paused,
    .address = local_address,
    .reach = local_reach,
    .obstacle = local_obstacle,
    .link = local_link,
    .sample = usage_sample,
    .close = local_close,
};

struct engine *engine_open_local(uv_loop_t *loop, const struct paths *paths,
                                 const struct engine_events *events, void *user,
                                 struct error *error)
{
    AUTO_FREE char *store = mem_printf("%s/local", paths->data);
    if (!file_make_dirs(store, 0700, error))
        return NULL;
    struct local *local = mem_alloc(sizeof *local);
    *local =
        (struct local){{&operations, can, "local"}, loop, paths, events, user, mem_strdup(store)};
    cgroups_find_base(&local->base);
    store_settle_drafts(store);
    AUTO_FREE char *machines = mem_printf("%s/machines", store);
    AUTO_STRV struct strv ids = file_names(machines);
    EACH (id, ids.items, ids.count)
        if (!strchr(*id, '.'))
            usage_track(local, *id);
    running_adopt_all(local);
    while (local->subprocesses) /* so that a machine being cleaned up never looks running */
        uv_run(loop, UV_RUN_ONCE);
    local->opened = true;
    return &local->engine;
}
