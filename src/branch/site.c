#include "branch/site.h"

#include "base/config.h"
#include "base/record.h"

struct site site_on(struct core *core, struct engine *engine, bool vm)
{
    return (struct site){core, engine, vm && engine && engine->ops->pull};
}

struct site site_of(const struct branch *branch)
{
    return site_on(branch->core, branch->engine, branch->vm);
}

struct site site_choose(struct core *core, const json_t *args, struct error *error)
{
    const char *host = record_text(args, "host");
    AUTO_YAML struct yaml_tree *config = host ? NULL : config_load(core->paths, NULL, error);
    if ((!host && !config) || !yaml_read_text(config_get(config, "default-host"), &host, error))
        return (struct site){core};
    return site_on(core, host ? core_engine(core, host, error) : core->local,
                   record_bool(args, "vm"));
}

struct site site_at(struct core *core, size_t index)
{
    for (size_t i = 0; i < core->engine_count; i++) {
        size_t kinds = core->engines[i]->ops->pull ? 2 : 1;
        if (index < kinds)
            return (struct site){core, core->engines[i], index};
        index -= kinds;
    }
    return (struct site){core};
}

bool site_equal(struct site a, struct site b)
{
    return a.engine == b.engine && a.vm == b.vm;
}

struct branch *site_new_machine(struct site site, const char *name)
{
    struct branch *machine = branch_new(site.core, NULL, name);
    machine->engine = site.engine;
    machine->vm = site.vm;
    machine->internal = true;
    return machine;
}

struct site site_usual(struct core *core)
{
    struct site site = site_choose(core, NULL, NULL);
    return site.engine ? site : site_at(core, 0);
}
