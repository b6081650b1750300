#include "branch/platform.h"

#include "base/config.h"

struct platform platform_on(struct core *core, struct engine *engine, bool vm)
{
    return (struct platform){core, engine, vm && engine && engine->can.vm_images};
}

struct platform platform_of(const struct branch *branch)
{
    return platform_on(branch->core, branch->engine, branch->vm);
}

struct platform platform_choose(struct core *core, const char *host, bool vm, struct error *error)
{
    if (!host && !config_read_text(core->paths, "default-host", &host, error))
        return (struct platform){core};
    return platform_on(core, host ? core_engine(core, host, error) : core->local, vm);
}

struct platform platform_at(struct core *core, size_t index)
{
    for (size_t i = 0; i < core->engine_count; i++) {
        size_t kinds = core->engines[i]->can.vm_images ? 2 : 1;
        if (index < kinds)
            return (struct platform){core, core->engines[i], index};
        index -= kinds;
    }
    return (struct platform){core};
}

bool platform_equal(struct platform a, struct platform b)
{
    return a.engine == b.engine && a.vm == b.vm;
}

struct branch *platform_new_machine(struct platform platform, const char *name)
{
    struct branch *machine = branch_new(platform.core, NULL, name);
    machine->engine = platform.engine;
    machine->vm = platform.vm;
    machine->internal = true;
    return machine;
}

struct platform platform_usual(struct core *core)
{
    struct platform platform = platform_choose(core, NULL, false, NULL);
    return platform.engine ? platform : platform_at(core, 0);
}
