/* The part of library.h that needs the server: what is built, and what branches keep. */
#include "base/record.h"
#include "base/text.h"
#include "template/image.h"
#include "template/library.h"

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

static json_t *mark(bool built, bool value)
{
    return built ? json_boolean(value) : json_null();
}

static json_t *describe_hosts(struct core *core, const struct recipe *recipe)
{
    AUTO_STRV struct strv hosts = {0};
    struct platform platform;
    for (size_t i = 0; (platform = platform_at(core, i)).engine; i++) {
        AUTO_IMAGE_RECORD struct image_record record = {0};
        if (image_find(platform, recipe, recipe->definition, &record) &&
            !strv_contains(&hosts, platform.engine->host))
            strv_add(&hosts, platform.engine->host);
    }
    return record_pack_list(strv_list(&hosts));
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
    return json_pack("{ss ss? so ss? sb ss? so so so sb so ss ss? so}", "name", definition->name,
                     "parent", definition->tpl.parent, "source", library_source(definition),
                     "description", definition->tpl.description, "built", built, "built_at",
                     built ? text_format_time(record.built).text : NULL, "version_outdated",
                     mark(built, changes & IMAGE_OTHER_VERSION), "definition_changed",
                     mark(built, changes & IMAGE_DEFINITION_CHANGED), "parent_rebuilt",
                     mark(built, changes & IMAGE_PARENT_REBUILT), "outdated", changes != 0, "size",
                     size ? json_integer(size) : json_null(), "state", state, "error",
                     error.message, "hosts", describe_hosts(platform.core, &recipe));
}

json_t *library_describe(struct platform platform, const char *folder)
{
    AUTO_CATALOG struct catalog catalog = {0};
    library_read(platform.core->paths, folder, &catalog);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, DEFINITION_TEMPLATE, &names);
    json_t *templates = json_array();
    for (size_t i = 0; i < names.count; i++)
        json_array_append_new(
            templates,
            library_describe_one(platform, &catalog,
                                 catalog_find(&catalog, DEFINITION_TEMPLATE, names.items[i])));
    return templates;
}
