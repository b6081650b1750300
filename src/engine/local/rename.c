/*
 * Giving a running machine another id. Its monitor holds its files and sockets by descriptor, so
 * their folders can move under it. Its cgroups keep their names, which its run folder records.
 */
#include "engine/local/common/store.h"
#include "engine/local/local.h"

#include <stdio.h>

bool rename_machine(struct engine *engine, const char *id, const char *new_id, struct error *error)
{
    struct local *local = local_of(engine);
    struct running *running = running_find(local, id);
    if (!running || running->reaping)
        return error_set(error, NULL, "machine %s is not running", id);
    AUTO_FREE char *new_folder = mem_printf("%s/machines/%s", local->paths->run, new_id);
    if (rename(running->folder, new_folder) < 0)
        return error_errno(error, "cannot move %s", running->folder);
    if (!store_move_machine(local->store, id, new_id, error)) {
        rename(new_folder, running->folder);
        return false;
    }
    usage_forget(local, id);
    usage_track(local, new_id);
    mem_replace(&running->folder, new_folder);
    mem_replace(&running->id, new_id);
    return true;
}
