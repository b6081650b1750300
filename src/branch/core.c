#include "branch/core.h"

#include "branch/branch.h"
#include "branch/record.h"

#include <unistd.h>

static void on_linked(void *user, const char *id, int fd)
{
    struct branch *branch = branch_by_id(user, id);
    if (branch)
        branch_linked(branch, fd);
    else if (fd >= 0)
        close(fd);
}

static void on_stopped(void *user, const char *id)
{
    struct branch *branch = branch_by_id(user, id);
    if (branch)
        branch_stopped(branch);
}

static void on_usage(void *user, const char *id, const struct usage *usage)
{
    struct core *core = user;
    struct branch *branch = branch_by_id(core, id);
    if (!branch)
        return;
    struct usage whole = *usage;
    if (whole.cpu_us >= 0) {
        whole.received = MAX(whole.received, 0) + branch->brokered;
        whole.sent = MAX(whole.sent, 0);
    }
    history_add(&branch->history, &whole, uv_now(core->loop));
}

bool core_open(struct core *core, struct error *error)
{
    static const struct engine_events events = {on_linked, on_stopped, on_usage};
    core->local = engine_open_local(core->loop, core->paths, &events, core, error);
    if (!core->local || !branch_load_all(core, error))
        return false;
    for (size_t i = 0; i < core->branch_count; i++)
        if (branch_is_running(core->branches[i]))
            branch_connect(core->branches[i]);
    return true;
}

void core_close(struct core *core)
{
    while (core->branch_count)
        branch_free(core->branches[0]);
    if (core->local)
        core->local->ops->close(core->local);
    free(core->branches);
    strv_free(&core->unreadable_ids);
    strv_free(&core->problems);
    strv_free(&core->pinned_images);
}

void core_changed(struct core *core)
{
    core->events->changed(core->user);
}
