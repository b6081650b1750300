/* Giving a machine the files of one of its clones, and keeping those that it had by a rename. */
#include "engine/local/local.h"

#include "base/record.h"
#include "engine/local/common/store.h"

struct replacement {
    struct local *local;
    char *id, *source, *draft, *keep_as;
};

static void remove_draft(struct job *job, struct replacement *replacement)
{
    struct engine *engine = &replacement->local->engine;
    engine->ops->destroy(engine, job, replacement->draft);
}

static void copy_to_draft(struct job *job, struct replacement *replacement)
{
    struct engine *engine = &replacement->local->engine;
    engine->ops->clone(engine, job,
                       &(struct clone_request){replacement->draft, replacement->source});
}

static void put_in_place(struct job *job, struct replacement *replacement)
{
    struct local *local = replacement->local;
    if (!store_replace_machine(local->store, replacement->id, replacement->keep_as, job_error(job)))
        return;
    usage_forget(local, replacement->id);
    usage_track(local, replacement->id);
    usage_track(local, replacement->keep_as);
}

ROUTINE(replace_machine_steps, struct replacement,
        .steps = {{NULL, remove_draft}, {NULL, copy_to_draft}, {NULL, put_in_place}},
        .undo = {{NULL, remove_draft}},
        .owns = {FIELD(id), FIELD(source), FIELD(draft), FIELD(keep_as)});

void replace_machine(struct engine *engine, struct job *job, const char *id, const char *source,
                     const char *keep_as)
{
    replace_machine_steps(job,
                          (struct replacement){local_of(engine), mem_strdup(id), mem_strdup(source),
                                               mem_printf("%s" STORE_DRAFT, id),
                                               keep_as ? mem_strdup(keep_as) : record_new_id()});
}
