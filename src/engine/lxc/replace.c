/* Giving a machine the files of one of its clones, and keeping those that it had by a rename. */
#include "engine/lxc/local.h"

#include "base/record.h"
#include "engine/lxc/store.h"

struct replacement {
    struct local *local;
    char *id, *source, *draft, *keep_as;
};

static void free_replacement(void *state)
{
    struct replacement *replacement = state;
    free(replacement->id);
    free(replacement->source);
    free(replacement->draft);
    free(replacement->keep_as);
}

static void remove_draft(struct job *job, void *state)
{
    const struct replacement *replacement = state;
    struct engine *engine = &replacement->local->engine;
    engine->ops->destroy(engine, job, replacement->draft);
}

static void copy_to_draft(struct job *job, void *state)
{
    const struct replacement *replacement = state;
    struct engine *engine = &replacement->local->engine;
    engine->ops->clone(engine, job, replacement->draft, replacement->source);
}

static void put_in_place(struct job *job, void *state)
{
    const struct replacement *replacement = state;
    struct local *local = replacement->local;
    if (!store_replace_machine(local->store, replacement->id, replacement->keep_as, job_error(job)))
        return;
    usage_forget(local, replacement->draft);
    usage_forget(local, replacement->id);
    usage_track(local, replacement->id);
    usage_track(local, replacement->keep_as);
}

void replace_machine(struct engine *engine, struct job *job, const char *id, const char *source,
                     const char *keep_as)
{
    static const struct step steps[] = {
        {NULL, remove_draft}, {NULL, copy_to_draft}, {NULL, put_in_place}, {0}};
    static const struct step undo[] = {{NULL, remove_draft}, {0}};
    static const struct routine routine = {sizeof(struct replacement), steps, undo, NULL,
                                           free_replacement};
    *(struct replacement *)job_call(job, &routine) = (struct replacement){
        local_of(engine), mem_strdup(id), mem_strdup(source), mem_printf("%s" STORE_DRAFT, id),
        keep_as ? mem_strdup(keep_as) : record_new_id()};
}
