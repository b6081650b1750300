#include "mcp/instance.h"

#include "base/text.h"
#include "branch/record.h"
#include "mcp/session_lock.h"
#include "mcp/task.h"

const struct setting instance_setting = {"mcp", mcp_instance_codec, SETTING_OWN, INSTANCE_FORMAT};

struct mcp_instance *instance_of(const struct branch *branch)
{
    return setting_get(branch, &instance_setting);
}

bool instance_is_one(const struct branch *branch)
{
    return branch && instance_of(branch)->version;
}

bool instance_is_held_by(const struct branch *branch, const char *session)
{
    return branch && session && text_equal(instance_of(branch)->session, session);
}

bool instance_is_released(const struct branch *branch)
{
    return instance_of(branch)->kept && !instance_of(branch)->session;
}

bool instance_save(struct branch *branch, struct error *error)
{
    instance_refresh(branch);
    core_changed(branch->core);
    return branch_save_if_recorded(branch, error);
}

void instance_refresh(struct branch *branch)
{
    struct mcp_instance *instance = instance_of(branch);
    if (instance->session && !session_lock_is_held(branch->core->paths, instance->session)) {
        mem_replace(&instance->session, NULL);
        core_changed(branch->core);
    }
}

void instance_describe(const struct branch *branch, json_t *listing)
{
    const struct mcp_instance *instance = instance_of(branch);
    if (!instance->version)
        return;
    struct instance_listing shown = {instance->kept      ? INSTANCE_KEPT
                                     : instance->session ? INSTANCE_HELD
                                                         : INSTANCE_ORPHANED,
                                     instance->client, instance->purpose};
    EACH (task, instance->tasks, instance->task_count) {
        if (!task->foreground)
            ARRAY_PUSH(shown.tasks, shown.task_count) = (struct listed_task){
                task->id, task->title, task->agent, mcp_task_state(branch, task), task->exit_code};
    }
    json_object_set_new(listing, "mcp", instance_listing_write_all(&shown));
    free(shown.tasks);
}
