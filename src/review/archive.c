#include "review/archive.h"

#include "base/file.h"
#include "base/record.h"
#include "base/text.h"
#include "branch/retention.h"
#include "branch/trash.h"
#include "review/messages.h"
#include "review/remote.h"

#include <time.h>

enum { DAY = 24 * 60 * 60 };

char *archive_path(const struct core *core, const char *id)
{
    return mem_printf("%s/saved/%s.json", core->paths->data, id);
}

char *archive_long_name(const char *name, const char *id)
{
    return mem_printf("%s-%.6s", name, id);
}

/* Saved work, files in the trash, or both. */
struct saved_row {
    struct saved_work work; /* without repositories if there are only files */
    char *id, *name;
    struct branch *files;
};

/* Newest first. */
struct saved_rows {
    struct saved_row *items;
    size_t count;
    bool unreadable; /* some record cannot be read */
};

#define AUTO_ROWS __attribute__((cleanup(free_rows)))

static void free_rows(struct saved_rows *rows)
{
    EACH (row, rows->items, rows->count) {
        saved_work_free(&row->work);
        free(row->id);
        free(row->name);
    }
    free(rows->items);
}

static struct saved_row *insert(struct saved_rows *rows, struct saved_row row)
{
    size_t at = rows->count;
    ARRAY_PUSH(rows->items, rows->count) = row;
    for (; at && rows->items[at - 1].work.saved <= row.work.saved; at--)
        rows->items[at] = rows->items[at - 1];
    rows->items[at] = row;
    return &rows->items[at];
}

static struct saved_rows load_records(const struct core *core)
{
    AUTO_FREE char *folder = mem_printf("%s/saved", core->paths->data);
    AUTO_STRV struct strv files = file_names(folder);
    struct saved_rows rows = {0};
    EACH (file, files.items, files.count) {
        if (!text_ends(*file, ".json"))
            continue;
        *strrchr(*file, '.') = '\0';
        AUTO_FREE char *path = archive_path(core, *file);
        json_auto_t *record = record_load(path, ARCHIVE_FORMAT, NULL);
        PARSED(saved_work, work, record);
        if (branch_check_name(text_or(work.branch, ""), NULL))
            insert(&rows, (struct saved_row){saved_work_copy(&work), mem_strdup(*file)});
        else
            rows.unreadable = true;
    }
    return rows;
}

static struct saved_row *find_by_id(const struct saved_rows *rows, const char *id)
{
    EACH (row, rows->items, rows->count)
        if (text_equal(row->id, id))
            return row;
    return NULL;
}

/* The records and the trash together, with their names. */
static struct saved_rows load_rows(const struct core *core)
{
    struct saved_rows rows = load_records(core);
    for (size_t i = 0; i < core->trash_count; i++) {
        struct branch *branch = core->trash[i];
        if (!trash_has_files(branch))
            continue;
        struct saved_row *row = find_by_id(&rows, branch->trashed->saved);
        if (!row)
            row =
                insert(&rows, (struct saved_row){{mem_strdup(branch->name), branch->trashed->time},
                                                 mem_strdup(branch->trashed->saved)});
        row->files = branch;
    }
    for (size_t i = 0; i < rows.count; i++) {
        const char *name = rows.items[i].work.branch;
        bool taken = branch_by_name(core, name, NULL);
        for (size_t newer = 0; newer < i; newer++)
            taken |= text_equal(rows.items[newer].work.branch, name);
        rows.items[i].name = taken ? archive_long_name(name, rows.items[i].id) : mem_strdup(name);
    }
    return rows;
}

/* A row answers to NAME-ID even while it has the plain name. */
static const struct saved_row *find_row(const struct saved_rows *rows, const char *name)
{
    EACH (row, rows->items, rows->count) {
        AUTO_FREE char *full = archive_long_name(row->work.branch, row->id);
        if (text_equal(name, row->name) || text_equal(name, full))
            return row;
    }
    return NULL;
}

static struct work work_of(struct core *core, const struct saved_row *row, const char *name)
{
    struct work work = {core, mem_strdup(row->id), mem_strdup(name),
                        MAX((int64_t)row->work.saved, 1)};
    EACH (repo, row->work.repos, row->work.repo_count) {
        if (repo->path && repo->store && repo->key)
            ARRAY_PUSH(work.repos, work.repo_count) = branch_repo_copy(repo);
    }
    return work;
}

bool archive_find(struct work *work, struct core *core, const char *name)
{
    AUTO_ROWS struct saved_rows rows = load_rows(core);
    const struct saved_row *row = find_row(&rows, name);
    if (row)
        *work = work_of(core, row, name);
    return row;
}

struct branch *archive_find_trashed(struct core *core, const char *name, bool or_earlier,
                                    struct error *error)
{
    AUTO_ROWS struct saved_rows rows = load_rows(core);
    const struct saved_row *row = find_row(&rows, name), *earlier = NULL;
    for (size_t i = rows.count; i-- > 0;)
        if (rows.items[i].files && text_equal(rows.items[i].work.branch, name))
            earlier = &rows.items[i];
    bool alive = branch_by_name(core, name, NULL);
    if (alive && or_earlier && earlier)
        row = earlier;
    if (row && row->files)
        return row->files;
    AUTO_FREE char *remedy =
        earlier ? mem_printf("`coppice restore %s` brings back an earlier one; --as names it.",
                             earlier->name)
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
    AUTO_ROWS struct saved_rows rows = load_rows(trashed->core);
    const struct saved_row *row = find_by_id(&rows, trashed->trashed->saved);
    return mem_strdup(row && row->files ? row->name : trashed->name);
}

static json_t *describe_row(const struct saved_row *row, struct retention retention)
{
    const struct trashed *files = row->files ? row->files->trashed : NULL;
    int64_t saved = (int64_t)row->work.saved;
    int64_t until = files ? retention_until(retention, (int64_t)files->time, files->size) : 0;
    struct text_time times[] = {text_format_time(saved), text_format_time(until),
                                text_format_time(saved + (int64_t)ARCHIVE_DAYS * DAY)};
    struct saved_listing listing = {row->name,
                                    row->work.branch,
                                    times[0].text,
                                    times[row->work.repo_count ? 2 : 1].text,
                                    row->work.unfetched,
                                    row->work.repo_count,
                                    files};
    if (files) {
        listing.restorable_until = times[1].text;
        listing.size = (struct maybe_int){files->size >= 0, files->size};
        listing.host = row->files->engine->host;
        listing.cause = files->rolled_back ? "rollback" : "destroy";
    }
    return saved_listing_write_all(&listing);
}

json_t *archive_list(struct core *core)
{
    struct retention retention;
    retention_load(core->paths, &retention, NULL);
    AUTO_ROWS struct saved_rows rows = load_rows(core);
    json_t *list = json_array();
    EACH (row, rows.items, rows.count)
        json_array_append_new(list, describe_row(row, retention));
    return list;
}

bool archive_uses_store(struct core *core, const char *store)
{
    AUTO_ROWS struct saved_rows rows = load_records(core);
    bool used = rows.unreadable;
    EACH (row, rows.items, rows.count)
        EACH (repo, row->work.repos, row->work.repo_count)
            used |= text_equal(repo->store, store);
    return used;
}

void archive_add_keys(struct core *core, struct strv *keys)
{
    AUTO_ROWS struct saved_rows rows = load_records(core);
    EACH (row, rows.items, rows.count)
        EACH (repo, row->work.repos, row->work.repo_count)
            STRV_ADD(keys, repo->key);
}

static void remove_work(struct job *job, struct work *work)
{
    AUTO_FREE char *path = archive_path(work->core, work->id);
    if (file_remove_tree(path, job_error(job)))
        EACH (repo, work->repos, work->repo_count)
            remote_forget_refs(job, work->core, repo);
}

ROUTINE(remove_steps, struct work, .steps = {{NULL, remove_work}}, .free_state = work_free);

void archive_remove(struct job *job, struct core *core, const char *id)
{
    AUTO_ROWS struct saved_rows rows = load_records(core);
    const struct saved_row *row = find_by_id(&rows, id);
    if (row)
        remove_steps(job, work_of(core, row, ""));
}

void archive_expire(struct core *core)
{
    AUTO_ROWS struct saved_rows rows = load_records(core);
    EACH (row, rows.items, rows.count) {
        double saved = row->work.saved;
        if (saved > 0 && (double)time(NULL) - saved > ARCHIVE_DAYS * DAY)
            remove_steps(job_new(core->jobs, "expire", NULL, NULL), work_of(core, row, ""));
    }
}
