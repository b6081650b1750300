#include "lifecycle/checkpoint.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"

enum { LABEL_LIMIT = 80 };

CODEC(checkpoints, ARRAY(checkpoints, count, checkpoint));

const struct setting checkpoints_setting = {"checkpoints", checkpoints_codec, SETTING_OWN,
                                            .bare = true};

struct followed {
    char *followed;
};
CODEC(followed, FIELD(followed));

const struct setting followed_setting = {"followed", followed_codec, SETTING_OWN, .bare = true};

struct checkpoints *checkpoints_of(const struct branch *branch)
{
    return setting_get(branch, &checkpoints_setting);
}

char **checkpoint_followed(const struct branch *branch)
{
    return &((struct followed *)setting_get(branch, &followed_setting))->followed;
}

static const struct checkpoint *find(const struct branch *branch, const char *label, bool of_turn)
{
    const struct checkpoints *all = checkpoints_of(branch);
    EACH (checkpoint, all->checkpoints, all->count)
        if (checkpoint->machine && !checkpoint->turn == !of_turn &&
            text_equal(checkpoint->label, label))
            return checkpoint;
    return NULL;
}

static void explain_missing(const struct branch *branch, const char *label, struct error *error)
{
    const struct checkpoints *all = checkpoints_of(branch);
    AUTO_STRV struct strv labels = {0};
    EACH (checkpoint, all->checkpoints, all->count)
        if (!checkpoint->turn)
            STRV_ADD(&labels, checkpoint->label);
    AUTO_FREE char *list = strv_join(&labels, ", ");
    AUTO_BUF struct buf remedy = {0};
    if (labels.count)
        buf_printf(&remedy, "It has: %s.", list);
    else
        buf_printf(&remedy, "`coppice checkpoint %s` takes one.", branch->name);
    if (labels.count < all->count)
        buf_printf(&remedy, " Its agent's turns have labels such as turn-1.");
    error_set(error, remedy.data, "%s has no checkpoint \"%s\"", branch->name, text_or(label, ""));
}

const struct checkpoint *checkpoint_find(const struct branch *branch, const char *label,
                                         struct error *error)
{
    const struct checkpoint *found = find(branch, label, false);
    if (!found && !(found = find(branch, label, true)))
        explain_missing(branch, label, error);
    return found;
}

json_t *checkpoint_list(const struct branch *branch)
{
    const struct checkpoints *all = checkpoints_of(branch);
    json_t *list = json_array();
    EACH (entry, all->checkpoints, all->count)
        if (!entry->turn)
            json_array_append_new(list, PACK(checkpoint, entry->label, entry->created));
    return list;
}

void checkpoint_machines(const struct branch *branch, struct strv *ids)
{
    EACH (checkpoint, checkpoints_of(branch)->checkpoints, checkpoints_of(branch)->count)
        STRV_ADD(ids, checkpoint->machine);
}

char *checkpoint_new_machine(const struct branch *branch)
{
    AUTO_FREE char *id = record_new_id();
    return mem_printf("%s.%s", branch->id, id);
}

bool checkpoint_add(struct job *job, struct branch *branch, const struct checkpoint *entry)
{
    struct checkpoints *all = checkpoints_of(branch);
    struct checkpoint added = checkpoint_copy(entry);
    added.created = mem_strdup(text_format_time(time(NULL)).text);
    added.bases = json_array();
    EACH (repo, branch->repos, branch->repo_count)
        json_array_append_new(added.bases, record_pack_bytes(repo->base));
    ARRAY_PUSH(all->checkpoints, all->count) = added;
    if (branch_save_in(job, branch))
        return true;
    checkpoint_free(&all->checkpoints[--all->count]);
    return false;
}

static void trim(struct job *job, struct branch *branch)
{
    AUTO_STRV struct strv kept = {0};
    checkpoint_machines(branch, &kept);
    branch->engine->ops->trim(branch->engine, job, branch->id, &kept);
}

SUBROUTINE(trim_steps, struct branch, .steps = {{NULL, trim}});

/* As a step of its own, so that it follows the saving of the list. */
void checkpoint_trim(struct job *job, struct branch *branch)
{
    trim_steps(job, branch);
}

/* Another host may be out of reach. There, the next removal of a checkpoint makes up for it. */
void checkpoint_recover(struct core *core)
{
    EACH (branch, core->branches, core->branch_count)
        if (!(*branch)->engine->can.remote)
            checkpoint_trim(branch_job(*branch, NULL), *branch);
}

struct checkpointing {
    struct branch *branch;
    struct checkpoint entry;
};

static void copy_files(struct job *job, struct checkpointing *change)
{
    struct engine *engine = change->branch->engine;
    engine->ops->clone(engine, job,
                       &(struct clone_request){change->entry.machine, change->branch->id});
}

static void add_entry(struct job *job, struct checkpointing *change)
{
    job_commit(job);
    checkpoint_add(job, change->branch, &change->entry);
    job_result(job, "label", json_string(change->entry.label));
}

static void remove_files(struct job *job, struct checkpointing *change)
{
    checkpoint_trim(job, change->branch);
}

static bool check_label(const struct branch *branch, const char *label, struct error *error)
{
    AUTO_FREE char *safe = text_safe(label, TEXT_ONE_LINE);
    if (!*label || strlen(label) > LABEL_LIMIT || !text_equal(safe, label))
        return error_set(error, "Use 1 to 80 printable characters.",
                         "\"%.80s\" is not a valid label", safe);
    return !find(branch, label, false) ||
           error_set(error, "Choose another label, or remove that one with --delete.",
                     "%s already has a checkpoint \"%s\"", branch->name, label);
}

ROUTINE(take_steps, struct checkpointing,
        .steps = {{"Copying what has changed", copy_files}, {NULL, add_entry}},
        .undo = {{NULL, remove_files}}, .owns = {STRUCT(entry, checkpoint)});

void checkpoint_take(struct job *job, struct branch *branch, const char *label)
{
    char number[32];
    json_auto_t *listed = checkpoint_list(branch);
    size_t next = json_array_size(listed);
    do
        snprintf(number, sizeof number, "%zu", ++next);
    while (find(branch, number, false));
    if (label && find(branch, label, true))
        job_note(job, "after @ and in `rollback`, %s now means this one, and not the timeline's",
                 label);
    if (!label || check_label(branch, label, job_error(job)))
        take_steps(job, (struct checkpointing){branch,
                                               {mem_strdup(text_or(label, number)),
                                                .machine = checkpoint_new_machine(branch)}});
}

/* A turn stays in the timeline, without its files. */
void checkpoint_remove(struct job *job, struct branch *branch, const char *label)
{
    struct checkpoints *all = checkpoints_of(branch);
    const struct checkpoint *found = checkpoint_find(branch, label, job_error(job));
    if (!found)
        return;
    struct checkpoint entry = *found;
    size_t place = found - all->checkpoints;
    job_commit(job);
    if (entry.turn)
        all->checkpoints[place].machine = NULL;
    else
        ARRAY_REMOVE(all->checkpoints, all->count, place);
    if (!branch_save_in(job, branch)) {
        if (!entry.turn)
            memmove(&all->checkpoints[place + 1], found, (all->count++ - place) * sizeof entry);
        all->checkpoints[place] = entry;
        return;
    }
    if (entry.turn)
        free((char *)entry.machine);
    else
        checkpoint_free(&entry);
    checkpoint_trim(job, branch);
}
