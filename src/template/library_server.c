/* The part of library.h that needs the server: what is built, and what branches keep. */
#include "base/text.h"
#include "template/image.h"
#include "template/library.h"
#include "template/messages.h"

struct template_origin {
    char *folder;
};
CODEC(template_origin, BYTES(folder));

const struct setting library_setting = {"template", template_origin_codec, SETTING_INHERITED};

void library_keep_folder(struct branch *branch, const char *folder)
{
    struct template_origin *origin = setting_get(branch, &library_setting);
    mem_replace(&origin->folder, folder);
}

char *library_folder_of(const struct branch *branch)
{
    const struct template_origin *origin = setting_get(branch, &library_setting);
    return mem_strdup(origin->folder);
}

static struct strv hosts_that_have(struct core *core, const struct recipe *recipe)
{
    struct strv hosts = {0};
    struct platform platform;
    for (size_t i = 0; (platform = platform_at(core, i)).engine; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (image_find(platform, recipe, recipe->definition, &record) &&
            !strv_contains(&hosts, platform.engine->host))
            strv_add(&hosts, platform.engine->host);
    }
    return hosts;
}

json_t *library_describe_one(struct platform platform, const struct catalog *catalog,
                             const struct definition *definition)
{
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_ERROR struct error error = {0};
    AUTO_IMAGE_RECORD struct image_record record = {0};
    bool sound = recipe_find(&recipe, catalog, definition->name, NULL, &error);
    recipe.definition = definition;
    bool built = image_find(platform, &recipe, definition, &record);
    unsigned changes = built && sound ? image_changes(platform, &recipe, &record) : 0;
    int64_t size = built ? image_own_size(platform, &record) : 0;
    const char *state = !sound    ? "broken"
                        : !built  ? "not built"
                        : changes ? "out of date"
                                  : "built";
    json_auto_t *source = library_source(definition);
    AUTO_STRV struct strv hosts = hosts_that_have(platform.core, &recipe);
    struct text_time time = text_format_time(record.built);
    return template_listing_write_all(&(struct template_listing){
        definition->name, definition->tpl.parent, source, definition->tpl.description, built,
        built ? time.text : NULL, .version_outdated = {built, changes & IMAGE_OTHER_VERSION},
        .definition_changed = {built, changes & IMAGE_DEFINITION_CHANGED},
        .parent_rebuilt = {built, changes & IMAGE_PARENT_REBUILT}, changes != 0, size, state,
        error.message, hosts});
}

json_t *library_describe(struct platform platform, const char *folder)
{
    AUTO_CATALOG struct catalog catalog = library_read(platform.core->paths, folder);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, DEFINITION_TEMPLATE, &names);
    json_t *templates = json_array();
    EACH (name, names.items, names.count)
        json_array_append_new(
            templates, library_describe_one(platform, &catalog,
                                            catalog_find(&catalog, DEFINITION_TEMPLATE, *name)));
    return templates;
}
