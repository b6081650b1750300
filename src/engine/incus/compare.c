/*
 * A machine against its image or another, both listed by Incus's own file server. Reading every
 * file would take too long over a network, so only those are read that differ in nothing but their
 * time.
 */
#include "engine/incus/instance_op.h"

#include "base/loop.h"
#include "base/record.h"
#include "base/sock.h"
#include "base/text.h"
#include "base/wire.h"
#include "engine/change.h"
#include "engine/incus/sftp_walk.h"
#include "engine/incus/upgrade.h"

#include <sys/stat.h>

enum { IMAGE, MACHINE, SIDES };
enum {
    SILENCE_MS = 60000,
    MOST_TOUCHED = 2000,
    MOST_TOUCHED_BYTES = 32 << 20,
    LARGEST_TOUCHED = 4 << 20
};

struct side {
    struct sftp_walk walk;
    struct wire *wire;
    uv_timer_t *timer;
    struct job_wait *wait;
    bool upgraded;
};

struct sftp_diff {
    struct incus *incus;
    char *id, *against;
    char *keys[SIDES];
    struct strv skip, read;
    struct side sides[SIDES];
    struct strv touched;         /* files that may only have been touched */
    struct side contents[SIDES]; /* of those */
    json_t **result;
};

static void end_side(struct side *side, const struct error *error)
{
    wire_free(side->wire);
    loop_drop(side->timer);
    job_wait_done(side->wait, error);
}

static void on_end(void *side)
{
    end_side(side,
             &(struct error){"the connection ended while files were being listed", "Try again."});
}

static void on_silence(uv_timer_t *timer)
{
    on_end(timer->data);
}

static size_t on_data(void *user, const char *bytes, size_t length)
{
    struct side *side = user;
    AUTO_BUF struct buf out = {0};
    AUTO_ERROR struct error error = {0};
    long used = side->upgraded ? sftp_walk_receive(&side->walk, bytes, length, &out, &error)
                               : upgrade_parse(bytes, length, &error);
    if (used > 0 && !side->upgraded)
        sftp_walk_begin(&side->walk, &out);
    side->upgraded |= used > 0;
    wire_write(side->wire, out.data, out.length);
    uv_timer_again(side->timer);
    if (used < 0)
        error_prefix(&error, "cannot list the files");
    if (used < 0 || sftp_walk_is_over(&side->walk))
        end_side(side, &error);
    return used < 0 ? length : (size_t)used;
}

static void start_side(struct job *job, const struct incus *incus, struct side *side,
                       struct sftp_walk walk, const char *key)
{
    static const struct wire_events events = {on_data, on_end};
    int fd = sock_connect(incus->channel.socket, job_error(job));
    if (fd < 0)
        return;
    *side = (struct side){walk, wire_new(job_loop(job), fd, &events, side),
                          loop_timer(job_loop(job), side), job_wait(job, on_end, side)};
    uv_timer_start(side->timer, on_silence, SILENCE_MS, SILENCE_MS);
    AUTO_FREE char *target =
        api_target(&incus->channel, "/instances/%s%s/sftp", incus->prefix, key);
    AUTO_BUF struct buf request = {0};
    upgrade_request(target, "sftp", &request);
    wire_write(side->wire, request.data, request.length);
}

static void reach(struct job *job, struct sftp_diff *diff)
{
    connection_await(diff->incus, job, false);
}

static void list_both(struct job *job, struct sftp_diff *diff)
{
    const struct incus *incus = diff->incus;
    struct machine_config config = {0};
    incus->events->configure(incus->user, diff->id, &config);
    const struct instance *machine = inventory_find(incus, "", diff->id);
    const struct instance *image =
        diff->against ? inventory_find(incus, "", diff->against)
                      : inventory_find(incus, IMAGE_PREFIX, text_or(config.image, ""));
    if (config.vm) {
        error_set(job_error(job), "Leave --system out.",
                  "Incus cannot read a virtual machine's files from outside it");
        return;
    }
    if (!instance_op_require(incus, machine, "the branch", job_error(job)) ||
        !instance_op_require(incus, image, "its template", job_error(job)))
        return;
    STRV_ADD(&diff->skip, "/proc", "/sys", "/dev");
    EACH (mount, config.mounts, config.mount_count)
        strv_add(&diff->skip, mount->target);
    diff->keys[IMAGE] = mem_strdup(image->key);
    diff->keys[MACHINE] = mem_strdup(machine->key);
    for (int i = 0; i < SIDES; i++)
        start_side(job, incus, &diff->sides[i], (struct sftp_walk){&diff->skip, &diff->read},
                   diff->keys[i]);
}

static bool surely_differs(const struct sftp_walk_file *old, const struct sftp_walk_file *new)
{
    return old->mode != new->mode || old->uid != new->uid || old->gid != new->gid ||
           (!S_ISDIR(new->mode) && old->size != new->size);
}

static void read_touched(struct job *job, struct sftp_diff *diff)
{
    const struct sftp_walk *image = &diff->sides[IMAGE].walk;
    const struct sftp_walk *machine = &diff->sides[MACHINE].walk;
    uint64_t bytes = 0;
    for (size_t i = 0, k = 0; i < image->count && k < machine->count;) {
        const struct sftp_walk_file *old = &image->files[i], *new = &machine->files[k];
        int order = sftp_walk_compare_paths(old->path, new->path);
        if (!order && S_ISREG(new->mode) && !surely_differs(old, new) &&
            old->modified != new->modified &&new->size <= LARGEST_TOUCHED &&
            diff->touched.count < MOST_TOUCHED && (bytes += new->size) <= MOST_TOUCHED_BYTES)
            strv_add(&diff->touched, new->path);
        i += order <= 0;
        k += order >= 0;
    }
    for (int i = 0; diff->touched.count && i < SIDES; i++)
        start_side(job, diff->incus, &diff->contents[i],
                   (struct sftp_walk){&diff->skip, &diff->touched, .only_read = true},
                   diff->keys[i]);
}

static bool differs(const struct sftp_diff *diff, const struct sftp_walk_file *old,
                    const struct sftp_walk_file *new)
{
    if (surely_differs(old, new) || S_ISDIR(new->mode) || old->modified == new->modified)
        return surely_differs(old, new);
    for (size_t i = 0; i < diff->touched.count; i++) {
        const struct buf *before = &diff->contents[IMAGE].walk.texts[i];
        const struct buf *after = &diff->contents[MACHINE].walk.texts[i];
        if (text_equal(diff->touched.items[i], new->path))
            return before->length != new->size || after->length != new->size ||
                   memcmp(buf_text(before), buf_text(after), after->length) != 0;
    }
    return true;
}

/* Returns the index after the file and all that is in it, which it sums up. */
static size_t sum_up(const struct sftp_walk *walk, size_t index, int64_t *size, int64_t *files)
{
    const struct sftp_walk_file *top = &walk->files[index];
    AUTO_FREE char *inside = mem_printf("%s/", top->path);
    *size = S_ISDIR(top->mode) ? 0 : (int64_t)MIN(top->size, INT64_MAX);
    *files = 0;
    while (++index < walk->count && text_starts(walk->files[index].path, inside)) {
        if (S_ISDIR(walk->files[index].mode))
            continue;
        *size += (int64_t)MIN(walk->files[index].size, (uint64_t)(INT64_MAX - *size));
        ++*files;
    }
    return index;
}

static void report(struct job *job UNUSED, struct sftp_diff *diff)
{
    const struct sftp_walk *image = &diff->sides[IMAGE].walk;
    const struct sftp_walk *machine = &diff->sides[MACHINE].walk;
    json_t *result = *diff->result = changes_new();
    for (size_t i = 0; i < diff->read.count; i++)
        changes_add_text(result, diff->read.items[i], buf_text(&image->texts[i]),
                         buf_text(&machine->texts[i]));
    int64_t size, files;
    for (size_t i = 0, k = 0; i < image->count || k < machine->count;) {
        const struct sftp_walk_file *old = &image->files[i], *new = &machine->files[k];
        int order = i == image->count     ? 1
                    : k == machine->count ? -1
                                          : sftp_walk_compare_paths(old->path, new->path);
        if (order < 0) {
            i = sum_up(image, i, &size, &files);
            changes_add(result, old->path, "removed", old->mode, S_ISDIR(old->mode) ? 0 : size, 0);
        } else if (order > 0 && (!S_ISDIR(new->mode) || changes_sum_up(new->path))) {
            k = sum_up(machine, k, &size, &files);
            changes_add(result, new->path, "added", new->mode, size, files);
        } else {
            if (!order && differs(diff, old, new) && !strv_contains(&diff->read, new->path))
                changes_add(result, new->path, "modified", new->mode,
                            S_ISDIR(new->mode) ? 0 : (int64_t)MIN(new->size, INT64_MAX), 0);
            i += !order;
            k++;
        }
    }
}

static void free_diff(struct sftp_diff *diff)
{
    for (int i = 0; i < SIDES; i++) {
        sftp_walk_free(&diff->sides[i].walk);
        sftp_walk_free(&diff->contents[i].walk);
        free(diff->keys[i]);
    }
    strv_free(&diff->touched);
    strv_free(&diff->skip);
    strv_free(&diff->read);
    free(diff->id);
    free(diff->against);
}

ROUTINE(incus_compare_steps, struct sftp_diff,
        .steps = {{NULL, reach}, {NULL, list_both}, {NULL, read_touched}, {NULL, report}},
        .free_state = free_diff);

void incus_compare(struct engine *engine, struct job *job, const char *id, const json_t *request,
                   json_t **result)
{
    struct sftp_diff *diff = incus_compare_steps(
        job, (struct sftp_diff){incus_of(engine), mem_strdup(id),
                                mem_strdup(record_text(request, "against")), .result = result});
    record_unpack_list(json_object_get(request, "skip"), &diff->skip);
    record_unpack_list(json_object_get(request, "read"), &diff->read);
}
