#include "builder/collect.h"

#include "branch/trash.h"
#include "builder/checkout_cache.h"
#include "builder/derived.h"
#include "template/image.h"

static void collect(struct job *job, struct platform *platform)
{
    struct core *core = platform->core;
    AUTO_STRV struct strv machines = {0};
    AUTO_STRV struct strv images = {0};
    bool certain = image_list_needed(core, platform->engine, &images);
    if (certain) {
        derived_sweep(core, &images);
        checkout_cache_sweep(job, core, &images);
    }
    strv_extend(&machines, strv_list(&core->unreadable_ids));
    strv_extend(&images, strv_list(&core->pinned_images));
    const struct branch *branch;
    for (size_t i = 0; (branch = trash_or_live_at(core, i)); i++) {
        strv_add(&machines, branch->id);
        if (branch->image)
            strv_add(&images, branch->image);
    }
    platform->engine->ops->collect(platform->engine, job, &machines, certain ? &images : NULL);
}

ROUTINE(collect_on_steps, struct platform, .steps = {{NULL, collect}});

void collect_on(struct core *core, struct engine *engine)
{
    AUTO_FREE char *queue = core_host_queue(engine->host);
    collect_on_steps(job_new(core->jobs, queue, NULL, NULL), (struct platform){core, engine});
}

void collect_everywhere(struct core *core)
{
    for (size_t i = 0; i < core->engine_count; i++)
        collect_on(core, core->engines[i]);
}
