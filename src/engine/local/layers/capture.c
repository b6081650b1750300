#include "engine/local/layers/capture.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <search.h>
#include <stdio.h>
#include <unistd.h>

#define POOL "pool"

/* Up to so many files are synced one by one, which spares other branches' writes. */
enum { FEW_FILES = 200 };

struct pooled {
    struct scan_stamp stamp;
    int round; /* in which it was copied */
};

struct pool_name {
    char text[40];
};

static struct pool_name pool_name(const struct scan_stamp *stamp)
{
    struct pool_name name;
    snprintf(name.text, sizeof name.text, "%" PRIx64 "-%" PRIx64, stamp->device, stamp->inode);
    return name;
}

static int by_inode(const void *a, const void *b)
{
    const struct scan_stamp *left = a, *right = b;
    if (left->inode != right->inode)
        return left->inode < right->inode ? -1 : 1;
    return (left->device > right->device) - (left->device < right->device);
}

static void keep(void *item UNUSED)
{
}

bool capture_begin(struct capture *capture, struct error *error)
{
    struct stat status;
    capture->pool = -1;
    if (fstat(capture->machine, &status) < 0 || mkdirat(capture->layer, POOL, 0700) < 0 ||
        (capture->pool = node_open_folder(capture->layer, POOL)) < 0)
        return error_errno(error, "cannot copy the branch's files");
    capture->device = status.st_dev;
    return true;
}

/* The kernel links all whiteouts to one inode, whose ctime says nothing. */
static bool has_changed(const struct scanned *now, const struct scanned *before)
{
    if (!before || now->whiteout || before->whiteout)
        return !(before && now->whiteout && before->whiteout);
    return !scan_is_current(&before->stamp, &now->stamp);
}

/*
 * Chooses what the layer needs, and gathers in `links` what has other names. A folder's content is
 * compared by name, as long as the folder hides the lower layers neither more nor less than it did.
 */
static void choose(struct scanned *now, const struct scanned *before, void **links)
{
    bool was_folder = before && before->folder;
    now->before = now->folder && was_folder && before->opaque == now->opaque ? before : NULL;
    now->hides = now->folder && !now->before && (now->opaque || was_folder);
    now->wanted = now->name && (has_changed(now, before) || (now->folder && !now->before));
    EACH (child, now->children, now->count) {
        choose(child, scan_child(now->before, child->name), links);
        now->wanted |= child->wanted;
    }
    now->wanted |= now->before && now->before->count != now->count;
    if (now->wanted && now->linked && !now->whiteout && !tsearch(&now->stamp, links, by_inode))
        abort();
}

/* A file's names stay one file only within one layer. */
static void choose_other_names(struct scanned *now, void *const *links)
{
    now->wanted |= now->linked && !now->whiteout && tfind(&now->stamp, links, by_inode);
    EACH (child, now->children, now->count) {
        choose_other_names(child, links);
        now->wanted |= child->wanted;
    }
}

static struct pooled *find_pooled(const struct capture *capture, const struct scanned *node)
{
    struct pooled **found = tfind(&node->stamp, &capture->pooled, by_inode);
    return found ? *found : NULL;
}

static bool needs_copy(const struct capture *capture, const struct scanned *node)
{
    const struct pooled *pooled = find_pooled(capture, node);
    return !node->whiteout && !(pooled && (pooled->round == capture->round ||
                                           scan_is_current(&pooled->stamp, &node->stamp)));
}

/* With a NULL `capture`, of all that is wanted. */
static void add_cost(const struct capture *capture, const struct scanned *folder,
                     struct capture_cost *cost)
{
    EACH (node, folder->children, folder->count) {
        if (!node->wanted)
            continue;
        if (!capture || needs_copy(capture, node)) {
            cost->bytes += node->disk;
            cost->files++;
        }
        add_cost(capture, node, cost);
    }
}

bool capture_scan(struct capture *capture, struct capture_cost *cost, struct error *error)
{
    scanned_free(&capture->now);
    capture->round++;
    if (!scan_machine(capture->machine, capture->marks, &capture->now, error))
        return false;
    void *links = NULL;
    choose(&capture->now, capture->before.folder ? &capture->before : NULL, &links);
    if (links)
        choose_other_names(&capture->now, &links);
    tdestroy(links, keep);
    add_cost(capture, &capture->now, cost);
    return true;
}

static bool copy_to_pool(struct capture *capture, int from, const char *name,
                         const struct scanned *node)
{
    struct pool_name place = pool_name(&node->stamp);
    struct pooled *pooled = find_pooled(capture, node);
    if (pooled && unlinkat(capture->pool, place.text, 0) < 0)
        unlinkat(capture->pool, place.text, AT_REMOVEDIR);
    if (!pooled) {
        pooled = mem_alloc(sizeof *pooled);
        pooled->stamp = node->stamp;
        if (!tsearch(pooled, &capture->pooled, by_inode))
            abort();
    }
    pooled->stamp.settled = false;
    int64_t began = scan_now();
    struct stat status;
    if (!node_copy(capture->marks, from, name, capture->pool, place.text, &status))
        return false;
    struct scan_stamp copied = scan_stamp(&status, capture->device, began);
    errno = ESTALE;
    if (by_inode(&copied, &node->stamp)) /* another file has taken its name */
        return false;
    *pooled = (struct pooled){copied, capture->round};
    return true;
}

/* A running machine can make any of this fail, and the next round makes up for it. */
static bool is_fatal(bool last)
{
    return last || errno == ENOSPC || errno == EDQUOT;
}

static bool copy_folder(struct capture *capture, int from, const struct scanned *folder, bool last)
{
    EACH (node, folder->children, folder->count) {
        if (!node->wanted)
            continue;
        const char *name = folder == &capture->now ? scan_source_name(node) : node->name;
        if (needs_copy(capture, node) && !copy_to_pool(capture, from, name, node) && is_fatal(last))
            return false;
        AUTO_FD int inside = node->count ? node_open_folder(from, name) : -1;
        if (inside < 0 ? node->count && is_fatal(last) : !copy_folder(capture, inside, node, last))
            return false;
    }
    return true;
}

bool capture_copy(struct capture *capture, bool last, struct error *error)
{
    return copy_folder(capture, capture->machine, &capture->now, last) ||
           error_errno(error, "cannot copy the branch's files");
}

bool capture_is_empty(const struct capture *capture)
{
    return !capture->now.wanted;
}

static bool fill_folder(const struct capture *capture, int to, const struct scanned *folder);

static bool place(const struct capture *capture, int to, const struct scanned *node)
{
    struct pool_name from = pool_name(&node->stamp);
    if (node->whiteout)
        return node_make_whiteout(capture->marks, to, node->name);
    if ((node->linked ? linkat(capture->pool, from.text, to, node->name, 0)
                      : renameat(capture->pool, from.text, to, node->name)) < 0)
        return false;
    if (!node->folder)
        return true;
    AUTO_FD int inside = node_open_folder(to, node->name);
    struct stat status;
    return inside >= 0 && fstat(inside, &status) == 0 &&
           (!node->hides || node_make_opaque(capture->marks, inside)) &&
           fill_folder(capture, inside, node) && node_set_times(inside, &status);
}

static bool fill_folder(const struct capture *capture, int to, const struct scanned *folder)
{
    EACH (node, folder->children, folder->count)
        if (node->wanted && !place(capture, to, node))
            return false;
    for (size_t i = 0; folder->before && i < folder->before->count; i++) {
        const char *name = folder->before->children[i].name;
        if (!scan_child(folder, name) && !node_make_whiteout(capture->marks, to, name))
            return false;
    }
    return true;
}

/* Starting every file's writing first lets one commit of the journal serve them all. */
static bool sync_folder(int fd, const struct scanned *folder, bool wait)
{
    EACH (node, folder->children, folder->count) {
        struct stat status;
        if (!node->wanted || fstatat(fd, node->name, &status, AT_SYMLINK_NOFOLLOW) < 0 ||
            !(S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)))
            continue;
        AUTO_FD int inside = openat(fd, node->name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
        if (inside < 0 || !sync_folder(inside, node, wait))
            return false;
    }
    return (wait ? fsync(fd) : sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE)) == 0;
}

bool capture_finish(struct capture *capture, int64_t *size, struct error *error)
{
    struct capture_cost cost = {0};
    add_cost(NULL, &capture->now, &cost);
    *size = cost.bytes;
    AUTO_FREE char *pool = mem_printf("/proc/self/fd/%d/" POOL, capture->layer);
    bool ok = fill_folder(capture, capture->layer, &capture->now) && file_remove_tree(pool, NULL) &&
              (cost.files > FEW_FILES ? syncfs(capture->layer) == 0
                                      : sync_folder(capture->layer, &capture->now, false) &&
                                            sync_folder(capture->layer, &capture->now, true));
    return ok || error_errno(error, "cannot copy the branch's files");
}

void capture_free(struct capture *capture)
{
    scanned_free(&capture->before);
    scanned_free(&capture->now);
    tdestroy(capture->pooled, free);
    if (capture->pool > 0)
        close(capture->pool);
}
