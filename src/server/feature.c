#include "server/feature.h"

#include "server/server.h"

void *feature_state(const struct core *core, const struct feature *feature)
{
    size_t i = 0;
    while (core->server->features[i] != feature)
        i++;
    return core->server->states[i];
}

bool features_configure_branch(struct branch *branch, const struct create_request *args,
                               const struct recipe *recipe, struct error *error)
{
    for (const struct feature *const *each = branch->core->server->features; *each; each++)
        if ((*each)->branch_configure && !(*each)->branch_configure(branch, args, recipe, error))
            return false;
    return true;
}

void features_restoring_branch(struct branch *branch, const char *name)
{
    CALL_FEATURES(branch->core->server, branch_restoring, branch, name);
}
