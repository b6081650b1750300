#include "base/saver.h"

#include "base/file.h"
#include "base/log.h"
#include "base/record.h"
#include "base/text.h"

struct draft {
    uv_work_t request;
    struct saver *saver; /* NULL once that is freed */
    char *path, *name;
    int fd;
    uint64_t number;
    bool cancelled, renamed;
    int failure; /* an errno, from the thread */
    struct job_wait **waits;
    size_t wait_count;
};

struct saver {
    uv_loop_t *loop;
    struct draft **queue; /* a thread has the first */
    size_t count;
    uint64_t saves;
};

struct saver *saver_new(uv_loop_t *loop)
{
    struct saver *saver = mem_alloc(sizeof *saver);
    saver->loop = loop;
    return saver;
}

static void free_draft(struct draft *draft)
{
    file_close(&draft->fd);
    free(draft->path);
    free(draft->name);
    free(draft->waits);
    free(draft);
}

/* In a thread: first for the draft, and after its rename for the folder. */
static void sync_draft(uv_work_t *request)
{
    struct draft *draft = request->data;
    if (draft->renamed)
        file_sync_folder_of(draft->path);
    else if (fdatasync(draft->fd) < 0)
        draft->failure = errno;
}

static void on_synced(uv_work_t *request, int status);

static void begin_sync(struct draft *draft)
{
    draft->request.data = draft;
    uv_queue_work(draft->saver->loop, &draft->request, sync_draft, on_synced);
}

/* The rename happens on the loop, so that it cannot race with saver_cancel(). */
static void on_synced(uv_work_t *request, int status UNUSED)
{
    struct draft *draft = request->data;
    struct saver *saver = draft->saver;
    AUTO_ERROR struct error error = {0};
    if (saver && !draft->renamed && !draft->cancelled) {
        errno = draft->failure;
        if (!draft->failure && (!draft->name || rename(draft->name, draft->path) == 0)) {
            draft->renamed = true;
            begin_sync(draft);
            return;
        }
        error_errno(&error, "cannot write %s", draft->path);
        log_line("%s", error.message);
        file_drop_draft(draft->name);
    }
    for (size_t i = 0; i < draft->wait_count; i++)
        job_wait_done(draft->waits[i], &error);
    free_draft(draft);
    if (saver)
        ARRAY_REMOVE(saver->queue, saver->count, 0);
    if (saver && saver->count)
        begin_sync(saver->queue[0]);
}

void saver_free(struct saver *saver)
{
    for (size_t i = 0; i < saver->count; i++) {
        struct draft *draft = saver->queue[i];
        if (!draft->renamed && !draft->cancelled &&
            (fdatasync(draft->fd) < 0 || (draft->name && rename(draft->name, draft->path) < 0)))
            log_line("cannot write %s: %s", draft->path, strerror(errno));
        file_sync_folder_of(draft->path);
        draft->saver = NULL;
        if (i)
            free_draft(draft);
    }
    free(saver->queue);
    free(saver);
}

/* Takes `fd`. A file that is already in its place has no `name`. */
static void enqueue(struct saver *saver, const char *path, const char *name, int fd)
{
    /* It takes the place of an older draft that is still waiting, so a slow disk builds no queue.
     */
    size_t at = MIN(saver->count, 1);
    while (at < saver->count && !text_equal(saver->queue[at]->path, path))
        at++;
    bool first = !saver->count;
    if (at == saver->count) {
        ARRAY_PUSH(saver->queue, saver->count) = mem_alloc(sizeof(struct draft));
        *saver->queue[at] = (struct draft){.saver = saver, mem_strdup(path), .fd = -1};
    }
    struct draft *draft = saver->queue[at];
    file_drop_draft(draft->name);
    file_close(&draft->fd);
    mem_replace(&draft->name, name);
    draft->fd = fd;
    draft->cancelled = false;
    draft->number = ++saver->saves;
    if (first)
        begin_sync(draft);
}

bool saver_save(struct saver *saver, const char *path, int version, json_t *object,
                struct error *error)
{
    AUTO_BUF struct buf text = {0};
    AUTO_FREE char *name = NULL;
    if (!record_format(path, version, object, &text, error))
        return false;
    int fd = file_write_draft(path, text.data, text.length, 0600, &name);
    if (fd < 0)
        return error_errno(error, "cannot write %s", path);
    enqueue(saver, path, name, fd);
    return true;
}

bool saver_flush(struct saver *saver, const char *path)
{
    enqueue(saver, path, NULL, open(path, O_RDONLY | O_CLOEXEC));
    return true;
}

void saver_cancel(struct saver *saver, const char *path)
{
    EACH (draft, saver->queue, saver->count) {
        if (text_equal((*draft)->path, path)) {
            (*draft)->cancelled = true;
            file_drop_draft((*draft)->name);
        }
    }
}

uint64_t saver_count(const struct saver *saver)
{
    return saver->saves;
}

bool saver_is_busy(const struct saver *saver, uint64_t since)
{
    for (size_t i = 0; i < saver->count; i++)
        if (saver->queue[i]->number > since)
            return true;
    return false;
}

void saver_await(struct saver *saver, struct job *job)
{
    for (size_t i = 0; i < saver->count; i++)
        ARRAY_PUSH(saver->queue[i]->waits, saver->queue[i]->wait_count) = job_wait(job, NULL, NULL);
}
