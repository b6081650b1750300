#include "review/archive.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/retention.h"
#include "branch/trash.h"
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

static void insert_by_time(json_t *records, json_t *record)
{
    size_t at = 0;
    while (at < json_array_size(records) &&
           record_number(json_array_get(records, at), "saved") > record_number(record, "saved"))
        at++;
    json_array_insert(records, at, record);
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
        insert_by_time(records, record);
    }
    return records;
}

static json_t *find_by(const json_t *records, const char *key, const char *value)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (text_equal(record_text(json_array_get(records, i), key), value))
            return json_array_get(records, i);
    return NULL;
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

/* The records and the trash together. Each has its "name", and "trashed" if it has files. */
static json_t *load_rows(const struct core *core)
{
    json_t *rows = load_all(core, NULL);
    for (size_t i = 0; i < core->trash_count; i++) {
        const struct branch *branch = core->trash[i];
        if (!trash_has_files(branch))
            continue;
        json_auto_t *row = json_incref(find_by(rows, "id", branch->trashed->saved));
        if (!row) {
            row = json_pack("{ss ss sf}", "id", branch->trashed->saved, "branch", branch->name,
                            "saved", branch->trashed->time);
            insert_by_time(rows, row);
        }
        json_object_set_new(row, "trashed", json_string(branch->id));
    }
    for (size_t i = 0; i < json_array_size(rows); i++) {
        AUTO_FREE char *name = name_of(core, rows, i);
        json_object_set_new(json_array_get(rows, i), "name", json_string(name));
    }
    return rows;
}

/* A row answers to NAME-ID even while it has the plain name. */
static const json_t *find_row(const json_t *rows, const char *name)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        AUTO_FREE char *full = long_name(record_text(row, "branch"), record_text(row, "id"));
        if (text_equal(name, record_text(row, "name")) || text_equal(name, full))
            return row;
    }
    return NULL;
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
    json_auto_t *rows = load_rows(core);
    const json_t *row = find_row(rows, name);
    if (row)
        unpack(work, core, row, name);
    return row;
}

static const json_t *newest_with_files(const json_t *rows, const char *branch)
{
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        if (record_text(row, "trashed") && text_equal(record_text(row, "branch"), branch))
            return row;
    }
    return NULL;
}

struct branch *archive_find_trashed(struct core *core, const char *name, bool or_earlier,
                                    struct error *error)
{
    json_auto_t *rows = load_rows(core);
    const json_t *row = find_row(rows, name), *earlier = newest_with_files(rows, name);
    bool alive = branch_by_name(core, name, NULL);
    if (alive && or_earlier && earlier)
        row = earlier;
    if (record_text(row, "trashed"))
        return trash_find(core, record_text(row, "trashed"));
    AUTO_FREE char *remedy =
        earlier ? mem_printf("`coppice restore %s` brings back an earlier one; --as names it.",
                             record_text(earlier, "name"))
        : row
            ? mem_printf("`coppice diff %s` and `coppice fetch %s` have its git work.", name, name)
            : mem_strdup("`coppice list --saved` shows what can be restored.");
    if (alive)
        error_set(error, remedy, "a branch named %s already exists", name);
    else if (row)
        error_set(error, remedy, "the files of %s are no longer kept", name);
    else
        error_set(error, remedy, "the trash has nothing named \"%.80s\"", name);
    return NULL;
}

char *archive_name_of(const struct branch *trashed)
{
    json_auto_t *rows = load_rows(trashed->core);
    return mem_strdup(record_text_or(find_by(rows, "trashed", trashed->id), "name", trashed->name));
}

static json_t *pack_time(int64_t when)
{
    return json_string(text_format_time(when).text);
}

static json_t *describe_row(const struct core *core, const json_t *row, struct retention retention)
{
    const struct branch *branch = trash_find(core, record_text(row, "trashed"));
    const struct trashed *files = branch ? branch->trashed : NULL;
    int64_t saved = (int64_t)record_number(row, "saved");
    int64_t until = files ? retention_until(retention, (int64_t)files->time, files->size) : 0;
    bool reviewable = json_object_get(row, "repos");
    int64_t expires = reviewable ? saved + (int64_t)ARCHIVE_DAYS * DAY : until;
    const char *cause = !files ? NULL : files->rolled_back ? "rollback" : "destroy";
    return json_pack("{ss ss so so ss? sb sb so? so? ss? ss?}", "name", record_text(row, "name"),
                     "branch", record_text(row, "branch"), "saved", pack_time(saved), "expires",
                     pack_time(expires), "unfetched", record_text(row, "unfetched"), "reviewable",
                     reviewable, "restorable", files != NULL, "restorable_until",
                     files ? pack_time(until) : NULL, "size",
                     files && files->size >= 0 ? json_integer(files->size) : NULL, "host",
                     branch ? branch->engine->host : NULL, "cause", cause);
}

json_t *archive_list(struct core *core)
{
    struct retention retention;
    retention_load(core->paths, &retention, NULL);
    json_auto_t *rows = load_rows(core);
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(rows); i++)
        json_array_append_new(list, describe_row(core, json_array_get(rows, i), retention));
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

static void remove_record(struct job *job, struct core *core, const json_t *record)
{
    static const struct step steps[] = {{NULL, expire}, {0}};
    static const struct routine routine = {sizeof(struct work), steps, .free_state = free_work};
    unpack(job_call(job, &routine), core, record, "");
}

void archive_remove(struct job *job, struct core *core, const char *id)
{
    json_auto_t *records = load_all(core, NULL);
    const json_t *record = find_by(records, "id", id);
    if (record)
        remove_record(job, core, record);
}

void archive_expire(struct core *core)
{
    json_auto_t *records = load_all(core, NULL);
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
        double saved = record_number(record, "saved");
        if (saved > 0 && (double)time(NULL) - saved > ARCHIVE_DAYS * DAY)
            remove_record(job_new(core->jobs, "expire", NULL, NULL), core, record);
    }
}

struct saving {
    struct branch *branch;
    char *id; /* NULL for a check */
    bool force, survives;
    struct work copy;
    struct error failure;
};

static void look_and_count(struct job *job, void *state)
{
    const struct saving *saving = state;
    if (saving->id) {
        sync_before_loss(job, saving->branch);
        count_work(job, saving->branch);
    } else {
        sync_branch(job, saving->branch);
    }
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
                  "Its files are untouched. Mend that, or copy it out with `coppice cp`; --force "
                  "goes on without it.",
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
    mem_replace(&copy->id, saving->id);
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

/* No record names these refs, so nothing else would remove them. */
static void drop_unrecorded_refs(struct job *job, void *state)
{
    const struct saving *saving = state;
    AUTO_FREE char *path = record_path(saving->branch->core, saving->id);
    for (size_t i = 0; i < saving->copy.repo_count && !file_exists(path); i++)
        remote_forget_refs(job, saving->copy.core, &saving->copy.repos[i]);
}

static void free_saving(void *state)
{
    struct saving *saving = state;
    free(saving->id);
    work_free(&saving->copy);
    error_clear(&saving->failure);
}

void archive_check(struct job *job, struct branch *branch)
{
    static const struct step steps[] = {{"Checking its work", try_look}, {NULL, check_look}, {0}};
    static const struct routine routine = {sizeof(struct saving), steps, .free_state = free_saving};
    if (branch->repo_count)
        *(struct saving *)job_call(job, &routine) = (struct saving){branch};
    else
        sync_before_loss(job, branch);
}

void archive_save(struct job *job, struct branch *branch, const char *id, bool force, bool survives)
{
    static const struct step steps[] = {{"Saving its work", try_look},
                                        {NULL, check_look},
                                        {NULL, try_copy},
                                        {NULL, try_record},
                                        {NULL, refuse_or_note},
                                        {0}};
    static const struct step finally[] = {{NULL, drop_unrecorded_refs}, {0}};
    static const struct routine routine = {sizeof(struct saving), steps, NULL, finally,
                                           free_saving};
    if (branch->repo_count)
        *(struct saving *)job_call(job, &routine) =
            (struct saving){branch, mem_strdup(id), force, survives};
}
