#include "builder/build.h"

#include "base/record.h"
#include "branch/power.h"
#include "builder/layer.h"
#include "template/consent.h"
#include "template/image.h"
#include "template/library.h"

struct batch {
    struct platform platform;
    char *folder;
    struct catalog catalog;
    struct strv order;   /* parents first */
    struct strv rebuilt; /* the others are built only if they are missing */
    struct strv notes;
};

static void free_batch(struct batch *batch)
{
    free(batch->folder);
    catalog_free(&batch->catalog);
    strv_free(&batch->order);
    strv_free(&batch->rebuilt);
    strv_free(&batch->notes);
}

static void add_once(struct strv *list, const char *text)
{
    if (!strv_contains(list, text))
        strv_add(list, text);
}

static bool is_built(const struct batch *batch, const struct recipe *recipe,
                     const struct definition *layer)
{
    AUTO_IMAGE_RECORD struct image_record record = {0};
    return image_find(batch->platform, recipe, layer, &record);
}

static void add_warnings(struct batch *batch, const struct diagnostics *found)
{
    EACH (item, found->items, found->count) {
        AUTO_FREE char *note =
            mem_printf("%s:%d:%d: %s", item->file, item->line, item->column, item->message);
        add_once(&batch->notes, note);
    }
}

static bool choose(struct batch *batch, const char *name, bool rebuild, bool with_parents,
                   struct error *error)
{
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    if (!recipe_find(&recipe, &batch->catalog, name, &found, error) ||
        !consent_check(batch->platform.core->paths, &recipe, error))
        return false;
    add_warnings(batch, &found);
    for (size_t i = 0; i < recipe.chain.count; i++) {
        const struct definition *layer = recipe.chain.items[i];
        if (rebuild && (with_parents || layer == recipe.definition))
            add_once(&batch->rebuilt, layer->name);
        if (strv_contains(&batch->rebuilt, layer->name) || !is_built(batch, &recipe, layer))
            add_once(&batch->order, layer->name);
    }
    return true;
}

/* Whether the template, or with `inherited` one of its ancestors, is missing or out of date. */
static bool is_due(const struct batch *batch, const struct definition *layer, bool inherited)
{
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    if (!recipe_find(&recipe, &batch->catalog, layer->name, NULL, NULL) ||
        !image_find(batch->platform, &recipe, layer, &record))
        return true;
    return inherited && (image_changes(batch->platform, &recipe, &record) ||
                         (recipe.chain.count > 1 && !record.saved &&
                          is_due(batch, recipe.chain.items[recipe.chain.count - 2], true)));
}

static bool descends_from(const struct batch *batch, const struct definition *definition,
                          const struct strv *names)
{
    for (size_t depth = 0; definition && depth < batch->catalog.count; depth++) {
        const char *parent = definition->tpl.parent;
        definition = parent ? catalog_find(&batch->catalog, DEFINITION_TEMPLATE, parent) : NULL;
        for (size_t i = 0; definition && i < names->count; i++)
            if (definition == catalog_find(&batch->catalog, DEFINITION_TEMPLATE, names->items[i]))
                return true;
    }
    return false;
}

/* One that is broken or not approved is passed over, and does not hold up the rest. */
static void choose_unnamed(struct batch *batch, const struct template_request *args,
                           const struct strv *named)
{
    AUTO_STRV struct strv names = {0};
    catalog_names(&batch->catalog, DEFINITION_TEMPLATE, &names);
    EACH (name, names.items, names.count) {
        const struct definition *definition =
            catalog_find(&batch->catalog, DEFINITION_TEMPLATE, *name);
        bool rebuild = args->all || (args->out_of_sync && is_due(batch, definition, true)) ||
                       (args->with_descendants && descends_from(batch, definition, named));
        AUTO_ERROR struct error error = {0};
        if ((rebuild || (args->missing && is_due(batch, definition, false))) &&
            !choose(batch, *name, rebuild, false, &error))
            strv_printf(&batch->notes, "skipped %s: %s", *name, error.message);
    }
}

/* A template chosen late may be the ancestor of one chosen early. */
static void put_parents_first(struct batch *batch)
{
    struct strv order = {0};
    EACH (name, batch->order.items, batch->order.count) {
        AUTO_RECIPE struct recipe recipe = {0};
        recipe_find(&recipe, &batch->catalog, *name, NULL, NULL);
        for (size_t k = 0; k < recipe.chain.count; k++)
            if (strv_contains(&batch->order, recipe.chain.items[k]->name))
                add_once(&order, recipe.chain.items[k]->name);
    }
    strv_free(&batch->order);
    batch->order = order;
}

static bool fill(struct batch *batch, const struct template_request *args, struct error *error)
{
    if (!batch->platform.engine)
        return false;
    batch->folder = mem_strdup(args->folder);
    batch->catalog = library_read(batch->platform.core->paths, batch->folder);
    strv_extend(&batch->notes, strv_list(&batch->catalog.problems));
    AUTO_STRV struct strv named = strv_copy(strv_list(&args->templates));
    if (args->template)
        strv_add(&named, args->template);
    EACH (name, named.items, named.count)
        if (!choose(batch, *name, !args->if_missing, args->with_parents, error))
            return false;
    choose_unnamed(batch, args, &named);
    put_parents_first(batch);
    return true;
}

json_t *build_preview(struct core *core, const struct template_request *args, struct error *error)
{
    struct batch batch = {platform_choose(core, args->host, args->vm, error)};
    json_t *preview =
        fill(&batch, args, error)
            ? json_pack("{so}", "templates", record_pack_list(strv_list(&batch.order)))
            : NULL;
    free_batch(&batch);
    return preview;
}

static void reach_host(struct job *job, struct batch *batch)
{
    power_reach(job, batch->platform.engine);
}

static void build_each(struct job *job, struct batch *batch)
{
    EACH (note, batch->notes.items, batch->notes.count)
        job_note(job, "%s", *note);
    EACH (name, batch->order.items, batch->order.count)
        layer_build(job, batch->platform, &batch->catalog, batch->folder, *name,
                    !strv_contains(&batch->rebuilt, *name));
}

ROUTINE(build_start_steps, struct batch, .steps = {{NULL, reach_host}, {NULL, build_each}},
        .free_state = free_batch);

struct job *build_start(struct core *core, const struct template_request *args, struct error *error)
{
    struct batch batch = {platform_choose(core, args->host, args->vm, error)};
    if (!fill(&batch, args, error)) {
        free_batch(&batch);
        return NULL;
    }
    const char *last = batch.order.count ? batch.order.items[batch.order.count - 1] : NULL;
    AUTO_FREE char *title = !last ? NULL
                            : batch.rebuilt.count > 1
                                ? mem_printf("build %zu templates", batch.order.count)
                                : mem_printf("build %s", last);
    AUTO_FREE char *placed = title && batch.platform.engine->can.remote
                                 ? mem_printf("%s on %s", title, batch.platform.engine->host)
                                 : NULL;
    struct job *job = job_new(core->jobs, NULL, last, placed ? placed : title);
    job_result(job, "host", json_string(batch.platform.engine->host));
    build_start_steps(job, batch);
    return job;
}

struct job *build_missing(struct platform platform, const char *name, const char *folder,
                          struct error *error)
{
    struct template_request args = {name, folder, platform.engine->host, platform.vm,
                                    .if_missing = true};
    return build_start(platform.core, &args, error);
}
