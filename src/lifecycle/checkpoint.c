#include "lifecycle/checkpoint.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/maintenance.h"
#include "branch/record.h"

enum { LABEL_LIMIT = 80 };

struct checkpoints {
    struct checkpoint *checkpoints;
    size_t count;
};
CODEC(checkpoints, ARRAY(checkpoints, count, checkpoint));

const struct setting checkpoints_setting = {"checkpoints", checkpoints_codec, SETTING_OWN,
                                            .bare = true};

static struct checkpoints *list_of(const struct branch *branch)
{
    return setting_get(branch, &checkpoints_setting);
}

const struct checkpoint *checkpoint_find(const struct branch *branch, const char *label,
                                         struct error *error)
{
    const struct checkpoints *all = list_of(branch);
    AUTO_STRV struct strv labels = {0};
    EACH (checkpoint, all->checkpoints, all->count) {
        if (checkpoint->machine && text_equal(checkpoint->label, label))
            return checkpoint;
        STRV_ADD(&labels, checkpoint->label);
    }
    AUTO_FREE char *list = strv_join(&labels, ", ");
    AUTO_FREE char *remedy = labels.count
                                 ? mem_printf("It has: %s.", list)
                                 : mem_printf("`coppice checkpoint %s` takes one.", branch->name);
    error_set(error, remedy, "%s has no checkpoint \"%s\"", branch->name, text_or(label, ""));
    return NULL;
}

json_t *checkpoint_list(const struct branch *branch)
{
    const struct checkpoints *all = list_of(branch);
    json_t *list = json_array();
    EACH (entry, all->checkpoints, all->count)
        json_array_append_new(list, PACK(checkpoint, entry->label, entry->created));
    return list;
}

void checkpoint_machines(const struct branch *branch, struct strv *ids)
{
    EACH (checkpoint, list_of(branch)->checkpoints, list_of(branch)->count)
        STRV_ADD(ids, checkpoint->machine);
}

/* One that is being taken or removed. */
struct checkpointing {
    struct branch *branch;
    struct checkpoint entry;
};

static void copy_files(struct job *job, struct checkpointing *change)
{
    maintenance_clone(job, change->branch, change->entry.machine);
}

static void add_entry(struct job *job, struct checkpointing *change)
{
    struct checkpoints *all = list_of(change->branch);
    job_commit(job);
    ARRAY_PUSH(all->checkpoints, all->count) = checkpoint_copy(&change->entry);
    if (!branch_save_in(job, change->branch))
        checkpoint_free(&all->checkpoints[--all->count]);
    job_result(job, "label", json_string(change->entry.label));
}

static void remove_machine(struct job *job, struct checkpointing *change)
{
    struct engine *engine = change->branch->engine;
    engine->ops->destroy(engine, job, change->entry.machine);
}

static bool check_label(const struct branch *branch, const char *label, struct error *error)
{
    AUTO_FREE char *safe = text_safe(label, TEXT_ONE_LINE);
    if (!*label || strlen(label) > LABEL_LIMIT || !text_equal(safe, label))
        return error_set(error, "Use 1 to 80 printable characters.",
                         "\"%.80s\" is not a valid label", safe);
    return !checkpoint_find(branch, label, NULL) ||
           error_set(error, "Choose another label, or remove that one with --delete.",
                     "%s already has a checkpoint \"%s\"", branch->name, label);
}

ROUTINE(take_steps, struct checkpointing, .steps = {{NULL, copy_files}, {NULL, add_entry}},
        .undo = {{NULL, remove_machine}}, .owns = {STRUCT(entry, checkpoint)});

void checkpoint_take(struct job *job, struct branch *branch, const char *label)
{
    char number[32];
    size_t next = list_of(branch)->count;
    do
        snprintf(number, sizeof number, "%zu", ++next);
    while (checkpoint_find(branch, number, NULL));
    if (label && !check_label(branch, label, job_error(job)))
        return;
    AUTO_FREE char *id = record_new_id();
    json_t *bases = json_array();
    EACH (repo, branch->repos, branch->repo_count)
        json_array_append_new(bases, record_pack_bytes(repo->base));
    take_steps(job, (struct checkpointing){branch,
                                           {mem_strdup(text_or(label, number)),
                                            mem_strdup(text_format_time(time(NULL)).text),
                                            mem_printf("%s.%s", branch->id, id), bases}});
}

ROUTINE(remove_steps, struct checkpointing, .steps = {{NULL, remove_machine}},
        .owns = {STRUCT(entry, checkpoint)});

void checkpoint_remove(struct job *job, struct branch *branch, const char *label)
{
    struct checkpoints *all = list_of(branch);
    const struct checkpoint *found = checkpoint_find(branch, label, job_error(job));
    if (!found)
        return;
    struct checkpoint entry = *found;
    size_t place = found - all->checkpoints;
    job_commit(job);
    ARRAY_REMOVE(all->checkpoints, all->count, place);
    if (branch_save_in(job, branch)) {
        remove_steps(job, (struct checkpointing){branch, entry});
        return;
    }
    memmove(&all->checkpoints[place + 1], found, (all->count++ - place) * sizeof entry);
    all->checkpoints[place] = entry;
}
