#include "engine/local/layers/clone.h"

#include "base/file.h"
#include "base/text.h"
#include "engine/local/common/cgroup.h"
#include "engine/local/layers/capture.h"
#include "engine/local/layers/index.h"
#include "engine/local/layers/layer.h"
#include "engine/local/layers/merge.h"
#include "engine/local/layers/stack.h"
#include "engine/local/layers/tidy.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <unistd.h>

/* Rounds go on until one has little to do, or little less than the one before. */
enum {
    MOST_ROUNDS = 5,
    BYTES_PER_FILE = 64 << 10,
    LITTLE_WORK = 16 << 20,
    LONG_FREEZE = 512 << 20
};

struct cloning {
    const struct layer_clone *request;
    int source;                   /* its folder */
    struct machine_record record; /* the clone's */
    struct part {
        struct capture capture;
        char *draft; /* the id of its layer; NULL if it is not captured */
    } parts[2];      /* by their marks */
};

static void cloning_free(struct cloning *cloning)
{
    EACH (part, cloning->parts, COUNT(cloning->parts)) {
        if (part->draft)
            file_close(&part->capture.layer);
        capture_free(&part->capture);
        free(part->draft);
    }
    machine_record_free(&cloning->record);
    file_close(&cloning->source);
}

static bool has_part(const char *id, const char *part)
{
    AUTO_FREE char *path = mem_printf("machines/%s/%s", id, part);
    return file_exists(path);
}

static bool is_too_deep(const char *layer)
{
    AUTO_STRV struct strv chain = {0};
    layer_chain(layer, &chain, NULL);
    return chain.count >= LAYER_MAX_DEPTH;
}

static bool check_depth(const char *layer, struct error *error)
{
    return !is_too_deep(layer) ||
           error_set(error, "Make room on the disk, so that they can be merged.",
                     "the branch's files lie in %d layers, which is the most", LAYER_MAX_DEPTH);
}

static void remove_work_folders(const char *id)
{
    AUTO_FREE char *mounts = mem_printf("machines/%s/mounts", id);
    AUTO_STRV struct strv names = file_names(mounts);
    EACH (name, names.items, names.count) {
        AUTO_FREE char *work = mem_printf("%s/%s/work", mounts, *name);
        file_remove_tree(work, NULL);
    }
}

/* The machine lies on the new layer before anything moves there, so it is whole at every step. */
static bool turn_into_layer(const char *id, struct machine_record *record, struct error *error)
{
    static const char *const parts[][2] = {{"upper", "root"}, {"mounts", "mounts"}};
    if (!has_part(id, "upper") && !has_part(id, "mounts"))
        return true;
    AUTO_FREE char *layer = NULL;
    AUTO_FD int folder = check_depth(record->layer, error) ? layer_new(&layer, error) : -1;
    if (folder < 0 || !layer_save(layer, &(struct layer){record->layer}, error) ||
        !index_drop(id, MARKS_OVERLAY, error))
        return false;
    mem_replace(&record->layer, layer);
    if (!store_save_machine(id, record, error))
        return false;
    remove_work_folders(id);
    EACH (part, parts, COUNT(parts)) {
        AUTO_FREE char *from = mem_printf("machines/%s/%s", id, (*part)[0]);
        if (renameat(AT_FDCWD, from, folder, (*part)[1]) < 0 && errno != ENOENT)
            return error_errno(error, "cannot move %s", from);
    }
    return fsync(folder) == 0 || error_errno(error, "cannot write the layer %s", layer);
}

static char **top_of(struct cloning *cloning, enum marks marks)
{
    return marks == MARKS_STORAGE ? &cloning->record.storage : &cloning->record.layer;
}

static bool begin_capture(struct cloning *cloning, enum marks marks, struct error *error)
{
    struct part *part = &cloning->parts[marks];
    struct capture *capture = &part->capture;
    *capture = (struct capture){marks, cloning->source};
    AUTO_FREE char *last = index_load(cloning->request->source, marks, &capture->before);
    AUTO_STRV struct strv chain = {0};
    if (last && !layer_chain(last, &chain, NULL)) {
        scanned_free(&capture->before);
        mem_replace(&last, NULL);
    }
    if (last || marks == MARKS_STORAGE)
        mem_replace(top_of(cloning, marks), last);
    return check_depth(*top_of(cloning, marks), error) &&
           (capture->layer = layer_new(&part->draft, error)) >= 0 && capture_begin(capture, error);
}

static bool claim_stopped(const struct cloning *cloning, struct error *error)
{
    return flock(cloning->source, LOCK_EX | LOCK_NB) == 0 ||
           error_set(error, "End its `coppice __engine monitor` process, and try again.",
                     "the branch is still running, but its sockets have been removed");
}

/* Ends with the clone's record naming the layers that the captures build on, which keeps those. */
static bool prepare(struct cloning *cloning, struct error *error)
{
    const struct layer_clone *request = cloning->request;
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !store_load_machine(".", request->source, &cloning->record, error))
        return false;
    if (request->glance && request->paused) {
        mem_replace(&cloning->record.beneath, request->source);
        mem_replace(&cloning->record.storage, NULL);
    } else {
        bool ok = request->cgroups ? begin_capture(cloning, MARKS_OVERLAY, error)
                                   : claim_stopped(cloning, error) &&
                                         turn_into_layer(request->source, &cloning->record, error);
        if (!ok ||
            (has_part(request->source, "storage") && !begin_capture(cloning, MARKS_STORAGE, error)))
            return false;
    }
    return store_save_machine(request->id, &cloning->record, error);
}

/* Sets *work to about the bytes that take as long to copy as what this round found. */
static bool run_round(struct cloning *cloning, bool last, int64_t *work, struct error *error)
{
    struct capture_cost cost = {0};
    int64_t most = cloning->request->most;
    EACH (part, cloning->parts, COUNT(cloning->parts))
        if (part->draft && !capture_scan(&part->capture, &cost, error))
            return false;
    if (most && cost.bytes > most)
        return error_set(error, NULL, "it would copy %s, and there is room for %s",
                         text_format_size(cost.bytes).text, text_format_size(most).text);
    EACH (part, cloning->parts, COUNT(cloning->parts))
        if (part->draft && !capture_copy(&part->capture, last, error))
            return false;
    *work = cost.bytes + (cost.files * BYTES_PER_FILE);
    return true;
}

static bool catch_up(struct cloning *cloning, struct error *error)
{
    int64_t work = INT64_MAX;
    for (int round = 0; round < MOST_ROUNDS && work > LITTLE_WORK; round++) {
        int64_t before = work;
        if (!run_round(cloning, false, &work, error))
            return false;
        if (work > before / 4 * 3)
            break;
    }
    return !cloning->request->most || work <= LONG_FREEZE ||
           error_set(error, NULL,
                     "the branch is writing so much that it would be held up for long");
}

/* A signal to end takes effect after the thaw. */
static bool run_frozen_round(struct cloning *cloning, struct error *error)
{
    AUTO_STRUCT(cgroups) cgroups;
    cgroups_unpack(cloning->request->cgroups, &cgroups);
    sigset_t all, usual;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &usual);
    bool frozen = cgroups_freeze(&cgroups, true, error);
    bool ok = frozen && run_round(cloning, true, &(int64_t){0}, error);
    ok = frozen && cgroups_freeze(&cgroups, false, ok ? error : NULL) && ok;
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return ok;
}

static bool publish(struct cloning *cloning, struct error *error)
{
    bool any = false;
    for (size_t marks = 0; marks < COUNT(cloning->parts); marks++) {
        struct part *part = &cloning->parts[marks];
        struct layer layer = {*top_of(cloning, marks), KNOWN(0)};
        if (!part->draft || capture_is_empty(&part->capture))
            continue;
        if (!capture_finish(&part->capture, &layer.size.value, error) ||
            !layer_save(part->draft, &layer, error))
            return false;
        mem_replace(top_of(cloning, marks), part->draft);
        any = true;
    }
    if (!any)
        return true;
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !store_save_machine(cloning->request->id, &cloning->record, error))
        return false;
    EACH (part, cloning->parts, COUNT(cloning->parts))
        if (part->draft && !capture_is_empty(&part->capture))
            index_save(cloning->request->source, part->capture.marks, part->draft,
                       &part->capture.now);
    return true;
}

/* Merging is done in the background, and has fallen behind if a stack has got this deep. */
static void make_room_in_stacks(const char *id)
{
    AUTO_STRUCT(machine_record) record = {0};
    AUTO_FREE char *upper = index_load(id, MARKS_OVERLAY, NULL);
    AUTO_FREE char *storage = index_load(id, MARKS_STORAGE, NULL);
    AUTO_ERROR struct error ignored = {0};
    store_load_machine(".", id, &record, NULL);
    if (is_too_deep(record.layer) || is_too_deep(upper) || is_too_deep(storage))
        tidy_layers(true, &ignored);
}

bool clone_machine(const struct layer_clone *request, struct error *error)
{
    AUTO_FREE char *folder = mem_printf("machines/%s", request->source);
    AUTO_STRUCT(cloning) cloning = {request, node_open_folder(AT_FDCWD, folder)};
    if (cloning.source < 0)
        return error_errno(error, "cannot open the files to copy");
    make_room_in_stacks(request->source);
    if (!prepare(&cloning, error))
        return false;
    bool ok = request->cgroups && !request->paused
                  ? catch_up(&cloning, error) && run_frozen_round(&cloning, error)
                  : run_round(&cloning, true, &(int64_t){0}, error);
    return ok && publish(&cloning, error);
}

bool clone_into_image(const char *id, const char *image, struct error *error)
{
    AUTO_STRUCT(machine_record) record = {0};
    AUTO_STRV struct strv own = {0};
    AUTO_STRV struct strv images = {0};
    AUTO_FREE char *to = mem_printf("images/%s", image);
    AUTO_FD int lock = layer_lock_store(false, error);
    if (lock < 0 || !store_load_machine(".", id, &record, error))
        return false;
    if (record.layer &&
        !(turn_into_layer(id, &record, error) && layer_chain(record.layer, &own, error) &&
          layer_stack(&(struct machine_record){record.image}, &images, error) &&
          merge_layers(strv_list(&own), strv_list(&images), LIST("root", "mounts"), to, error)))
        return false;
    return (!record.storage || stack_fill_storage(id, &record, &images, error)) &&
           store_move_to_image(id, image, error);
}
