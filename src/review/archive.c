#include "review/archive.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "review/attempt.h"
#include "review/count.h"
#include "review/git.h"
#include "review/remote.h"
#include "review/sync.h"

#include <time.h>

enum { FORMAT = 1, DAY = 24 * 60 * 60, PATIENCE = 300, FORCED_PATIENCE = 15 };

static char *record_path(const struct core *core, const char *id)
{
    return mem_printf("%s/saved/%s.json", core->paths->data, id);
}

static char *long_name(const char *name, const char *id)
{
    return mem_printf("%s-%.6s", name, id);
}

/* Newest first, each with its "id". `unreadable` may be NULL. */
static json_t *load_all(const struct core *core, bool *unreadable)
{
    AUTO_FREE char *folder = mem_printf("%s/saved", core->paths->data);
    AUTO_STRV struct strv files = {0};
    file_list(folder, &files);
    json_t *records = json_array();
    for (size_t i = 0; i < files.count; i++) {
        if (!text_ends(files.items[i], ".json"))
            continue;
        *strrchr(files.items[i], '.') = '\0';
        AUTO_FREE char *path = record_path(core, files.items[i]);
        json_auto_t *record = record_load(path, FORMAT, NULL);
        if (!branch_check_name(record_text_or(record, "branch", ""), NULL)) {
            if (unreadable)
                *unreadable = true;
            continue;
        }
        json_object_set_new(record, "id", json_string(files.items[i]));
        size_t at = 0;
        while (at < json_array_size(records) &&
               record_number(json_array_get(records, at), "saved") > record_number(record, "saved"))
            at++;
        json_array_insert(records, at, record);
    }
    return records;
}

static char *name_of(const struct core *core, const json_t *records, size_t index)
{
    const json_t *record = json_array_get(records, index);
    const char *name = record_text(record, "branch");
    bool taken = branch_by_name(core, name, NULL);
    for (size_t i = 0; i < index; i++)
        taken |= text_equal(record_text(json_array_get(records, i), "branch"), name);
    return taken ? long_name(name, record_text(record, "id")) : mem_strdup(name);
}

static void unpack(struct work *work, struct core *core, const json_t *record, const char *name)
{
    *work = (struct work){core, mem_strdup(record_text(record, "id")), mem_strdup(name),
                          MAX((int64_t)record_number(record, "saved"), 1)};
    const json_t *repos = json_object_get(record, "repos");
    for (size_t i = 0; i < json_array_size(repos); i++) {
        const json_t *item = json_array_get(repos, i);
        struct branch_repo repo = {.path = record_unpack_bytes(json_object_get(item, "path")),
                                   .store = mem_strdup(record_text(item, "store")),
                                   .key = mem_strdup(record_text(item, "key")),
                                   .base = mem_strdup(record_text(item, "base"))};
        repo.checkout = record_unpack_bytes(json_object_get(item, "checkout"));
        if (repo.path && repo.store && repo.key)
            ARRAY_PUSH(work->repos, work->repo_count) = repo;
        else
            branch_repo_free(&repo);
    }
}

bool archive_find(struct work *work, struct core *core, const char *name)
{
    json_auto_t *records = load_all(core, NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        AUTO_FREE char *usual = name_of(core, records, i);
        AUTO_FREE char *full = long_name(record_text(record, "branch"), record_text(record, "id"));
        if (text_equal(name, usual) || text_equal(name, full)) {
            unpack(work, core, record, name);
            return true;
        }
    }
    return false;
}

static json_t *pack_time(time_t when)
{
    return json_string(text_format_time(when).text);
}

json_t *archive_list(struct core *core)
{
    json_auto_t *records = load_all(core, NULL);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        AUTO_FREE char *name = name_of(core, records, i);
        time_t saved = (time_t)record_number(record, "saved");
        json_array_append_new(list,
                              json_pack("{ss ss so so ss?}", "name", name, "branch",
                                        record_text(record, "branch"), "saved", pack_time(saved),
                                        "expires", pack_time(saved + (time_t)ARCHIVE_DAYS * DAY),
                                        "unfetched", record_text(record, "unfetched")));
    }
    return list;
}

bool archive_uses_store(struct core *core, const char *store)
{
    bool used = false;
    json_auto_t *records = load_all(core, &used);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *repos = json_object_get(json_array_get(records, i), "repos");
        for (size_t k = 0; k < json_array_size(repos); k++)
            used |= text_equal(record_text(json_array_get(repos, k), "store"), store);
    }
    return used;
}

static void expire(struct job *job, void *state)
{
    const struct work *work = state;
    AUTO_FREE char *path = record_path(work->core, work->id);
    if (file_remove_tree(path, job_error(job)))
        for (size_t i = 0; i < work->repo_count; i++)
            remote_forget_refs(job, work->core, &work->repos[i]);
}

static void free_work(void *work)
{
    work_free(work);
}

void archive_expire(struct core *core)
{
    static const struct step steps[] = {{NULL, expire}, {0}};
    static const struct routine routine = {sizeof(struct work), steps, .free_state = free_work};
    json_auto_t *records = load_all(core, NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        double saved = record_number(record, "saved");
        if (saved > 0 && (double)time(NULL) - saved > ARCHIVE_DAYS * DAY)
            unpack(job_call(job_new(core->jobs, "expire", NULL, NULL), &routine), core, record, "");
    }
}

struct saving {
    struct branch *branch;
    bool force, survives;
    struct work copy;
    struct error failure;
};

static void look_and_count(struct job *job, void *state)
{
    sync_before_loss(job, ((struct saving *)state)->branch);
    count_work(job, ((struct saving *)state)->branch);
}

static void try_look(struct job *job, void *state)
{
    struct saving *saving = state;
    struct job *look =
        attempt_start(job, saving->branch->core->jobs,
                      (struct attempt){look_and_count, saving,
                                       .seconds = saving->force ? FORCED_PATIENCE : PATIENCE,
                                       .failure = &saving->failure});
    sync_mark(look, saving->branch, SYNC_ASKED);
}

static void refuse_or_note(struct job *job, void *state)
{
    struct saving *saving = state;
    if (saving->failure.message && saving->force)
        job_note(job, "not all work was saved: %s", saving->failure.message);
    else if (saving->failure.message)
        error_set(job_error(job),
                  "Nothing was changed. Mend that, or copy it out with `coppice cp`; --force goes "
                  "on without it.",
                  "cannot save the work in %s: %s", saving->branch->name, saving->failure.message);
    error_clear(&saving->failure);
}

static void check_look(struct job *job, void *state)
{
    struct saving *saving = state;
    AUTO_STRV struct strv left_out = {0};
    record_unpack_list(json_object_get(saving->branch->work, "left_out"), &left_out);
    AUTO_FREE char *names = strv_join(&left_out, ", ");
    if (left_out.count && !saving->failure.message)
        error_set(&saving->failure, NULL, "git cannot capture %s", names);
    refuse_or_note(job, saving);
}

/* After a failed look, this keeps what the one before it found. */
static void copy_refs(struct job *job, void *state)
{
    struct saving *saving = state;
    struct work *copy = &saving->copy;
    work_from_branch(copy, saving->branch);
    free(copy->id);
    copy->id = record_new_id();
    for (size_t i = 0; i < copy->repo_count; i++) {
        free(copy->repos[i].key);
        copy->repos[i].key = mem_printf("%s-%zu", copy->id, i);
        git_copy_refs(job, copy->core, &saving->branch->repos[i], &copy->repos[i], true);
    }
}

static void write_record(struct job *job, void *state)
{
    const struct saving *saving = state;
    const struct work *copy = &saving->copy;
    json_t *repos = json_array();
    for (const struct branch_repo *repo = copy->repos; repo < copy->repos + copy->repo_count;
         repo++)
        json_array_append_new(repos,
                              json_pack("{ss ss ss? so so}", "store", repo->store, "key", repo->key,
                                        "base", repo->base, "path", record_pack_bytes(repo->path),
                                        "checkout", record_pack_bytes(repo->checkout)));
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    json_auto_t *work = json_copy(saving->branch->work);
    json_object_del(work, "left_out");
    AUTO_FREE char *unfetched = count_describe(work);
    json_auto_t *record = json_pack("{ss sf ss? so}", "branch", copy->name, "saved",
                                    (double)now.tv_sec + (double)now.tv_nsec / 1e9, "unfetched",
                                    unfetched, "repos", repos);
    AUTO_FREE char *folder = mem_printf("%s/saved", copy->core->paths->data);
    AUTO_FREE char *path = record_path(copy->core, copy->id);
    AUTO_FREE char *name =
        saving->survives ? long_name(copy->name, copy->id) : mem_strdup(copy->name);
    if (file_make_dirs(folder, 0700, job_error(job)) &&
        record_save(path, FORMAT, record, job_error(job)) && unfetched)
        job_note(job, "saved %s; `coppice diff %s` and `coppice fetch %s` work for %d days",
                 unfetched, name, name, ARCHIVE_DAYS);
}

static void try_copy(struct job *job, void *state)
{
    struct saving *saving = state;
    attempt_start(job, saving->branch->core->jobs,
                  (struct attempt){copy_refs, saving, .failure = &saving->failure});
}

static void try_record(struct job *job, void *state)
{
    struct saving *saving = state;
    if (!saving->failure.message)
        attempt_start(job, saving->branch->core->jobs,
                      (struct attempt){write_record, saving, .failure = &saving->failure});
}

static void free_saving(void *state)
{
    struct saving *saving = state;
    work_free(&saving->copy);
    error_clear(&saving->failure);
}

void archive_save(struct job *job, struct branch *branch, bool force, bool survives)
{
    static const struct step steps[] = {{"Saving its work", try_look},
                                        {NULL, check_look},
                                        {NULL, try_copy},
                                        {NULL, try_record},
                                        {NULL, refuse_or_note},
                                        {0}};
    static const struct routine routine = {sizeof(struct saving), steps, .free_state = free_saving};
    if (branch->repo_count)
        *(struct saving *)job_call(job, &routine) = (struct saving){branch, force, survives};
    else if (!force)
        sync_before_loss(job, branch);
}
