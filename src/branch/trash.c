#include "branch/trash.h"

#include "base/text.h"
#include "branch/record.h"

void trash_insert(struct branch *branch)
{
    struct core *core = branch->core;
    size_t at = core->trash_count;
    ARRAY_PUSH(core->trash, core->trash_count) = branch;
    for (; at && core->trash[at - 1]->trashed->time > branch->trashed->time; at--)
        core->trash[at] = core->trash[at - 1];
    core->trash[at] = branch;
}

bool trash_add(struct branch *branch, struct trashed trashed, struct error *error)
{
    branch->trashed = mem_alloc(sizeof trashed);
    *branch->trashed = trashed;
    branch->trashed->saved = mem_strdup(trashed.saved);
    if (!branch_save(branch, error))
        return false;
    trash_insert(branch);
    return true;
}

void trash_unlist(const struct branch *branch)
{
    struct core *core = branch->core;
    ARRAY_REMOVE_VALUE(core->trash, core->trash_count, branch);
}

bool trash_revive(struct branch *branch, const char *name, struct error *error)
{
    struct trashed *trashed = branch->trashed;
    AUTO_FREE char *old_name = branch->name;
    branch->name = mem_strdup(name);
    branch->trashed = NULL;
    if (!branch_save(branch, error)) {
        mem_replace(&branch->name, old_name);
        branch->trashed = trashed;
        return false;
    }
    free(trashed->saved);
    free(trashed);
    trash_unlist(branch);
    branch_enlist(branch);
    return true;
}

struct branch *trash_find(const struct core *core, const char *id)
{
    for (size_t i = 0; i < core->trash_count; i++)
        if (text_equal(core->trash[i]->id, id))
            return core->trash[i];
    return NULL;
}

bool trash_has_files(const struct branch *branch)
{
    return branch->engine->ops->has_machine(branch->engine, branch->id);
}

struct branch *trash_or_live_at(const struct core *core, size_t index)
{
    if (index < core->branch_count)
        return core->branches[index];
    index -= core->branch_count;
    return index < core->trash_count ? core->trash[index] : NULL;
}
