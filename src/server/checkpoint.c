#include "server/checkpoint.h"

#include "base/record.h"
#include "base/text.h"
#include "branch/record.h"
#include "review/visit.h"

#include <time.h>

enum { LABEL_LIMIT = 80 };

struct task {
    struct branch *branch;
    json_t *entry;
};

static void free_task(void *state)
{
    json_decref(((struct task *)state)->entry);
}

static json_t *entries(const struct branch *branch)
{
    return json_object_get(branch->settings, "checkpoints");
}

json_t *checkpoint_find(const struct branch *branch, const char *label, struct error *error)
{
    AUTO_STRV struct strv labels = {0};
    for (size_t i = 0; i < json_array_size(entries(branch)); i++) {
        json_t *entry = json_array_get(entries(branch), i);
        if (record_text(entry, "machine") && text_equal(record_text(entry, "label"), label))
            return entry;
        strv_add(&labels, record_text_or(entry, "label", ""));
    }
    AUTO_FREE char *list = strv_join(&labels, ", ");
    AUTO_FREE char *remedy = labels.count
                                 ? mem_printf("It has: %s.", list)
                                 : mem_printf("`coppice checkpoint %s` takes one.", branch->name);
    error_set(error, remedy, "%s has no checkpoint \"%s\"", branch->name, label ? label : "");
    return NULL;
}

json_t *checkpoint_list(const struct branch *branch)
{
    json_t *list = json_array();
    for (size_t i = 0; i < json_array_size(entries(branch)); i++) {
        const json_t *entry = json_array_get(entries(branch), i);
        json_array_append_new(list,
                              json_pack("{ss ss?}", "label", record_text_or(entry, "label", ""),
                                        "created", record_text(entry, "created")));
    }
    return list;
}

static void copy_files(struct job *job, void *state)
{
    const struct task *taking = state;
    visit_clone(job, taking->branch, record_text(taking->entry, "machine"));
}

static void add_entry(struct job *job, void *state)
{
    const struct task *taking = state;
    struct branch *branch = taking->branch;
    job_commit(job);
    if (!entries(branch))
        json_object_set_new(branch->settings, "checkpoints", json_array());
    json_array_append(entries(branch), taking->entry);
    if (!branch_save(branch, job_error(job)))
        json_array_remove(entries(branch), json_array_size(entries(branch)) - 1);
    job_result(job, "label", json_incref(json_object_get(taking->entry, "label")));
}

static void remove_machine(struct job *job, void *state)
{
    const struct task *removal = state;
    struct engine *engine = removal->branch->engine;
    engine->ops->destroy(engine, job, record_text(removal->entry, "machine"));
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

void checkpoint_take(struct job *job, struct branch *branch, const char *label)
{
    static const struct step steps[] = {{NULL, copy_files}, {NULL, add_entry}, {0}};
    static const struct step undo[] = {{NULL, remove_machine}, {0}};
    static const struct routine routine = {sizeof(struct task), steps, undo, NULL, free_task};
    char number[32];
    size_t next = json_array_size(entries(branch));
    do
        snprintf(number, sizeof number, "%zu", ++next);
    while (checkpoint_find(branch, number, NULL));
    if (label && !check_label(branch, label, job_error(job)))
        return;
    AUTO_FREE char *id = record_new_id();
    json_t *bases = json_array();
    for (size_t i = 0; i < branch->repo_count; i++)
        json_array_append_new(bases, record_pack_bytes(branch->repos[i].base));
    *(struct task *)job_call(job, &routine) =
        (struct task){branch, json_pack("{ss ss ss++ so}", "label", label ? label : number,
                                        "created", text_format_time(time(NULL)).text, "machine",
                                        branch->id, ".", id, "bases", bases)};
}

void checkpoint_remove(struct job *job, struct branch *branch, const char *label)
{
    json_auto_t *entry = json_incref(checkpoint_find(branch, label, job_error(job)));
    if (!entry)
        return;
    size_t place = 0;
    while (json_array_get(entries(branch), place) != entry)
        place++;
    json_array_remove(entries(branch), place);
    if (branch_save(branch, job_error(job)))
        remove_machine(job, &(struct task){branch, entry});
    else
        json_array_insert(entries(branch), place, entry);
}

void checkpoint_machines(const struct branch *branch, struct strv *ids)
{
    for (size_t i = 0; i < json_array_size(entries(branch)); i++)
        if (record_text(json_array_get(entries(branch), i), "machine"))
            strv_add(ids, record_text(json_array_get(entries(branch), i), "machine"));
}
