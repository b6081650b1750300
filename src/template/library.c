#include "template/library.h"

#include "base/record.h"
#include "template/image.h"

void library_load(const struct core *core, const char *project UNUSED, struct catalog *catalog)
{
    catalog_load(catalog, &(struct catalog_places){.config = core->paths->config});
}

json_t *library_describe(const struct core *core, const char *project)
{
    AUTO_CATALOG struct catalog catalog = {0};
    library_load(core, project, &catalog);
    AUTO_STRV struct strv names = {0};
    catalog_names(&catalog, DEFINITION_TEMPLATE, &names);
    json_t *templates = json_array();
    for (size_t i = 0; i < names.count; i++) {
        const struct definition *definition =
            catalog_find(&catalog, DEFINITION_TEMPLATE, names.items[i]);
        AUTO_IMAGE_RECORD struct image_record record = {0};
        bool built = image_load(core, names.items[i], &record);
        json_array_append_new(
            templates,
            json_pack(
                "{ss ss? ss? sb so}", "name", names.items[i], "parent", definition->tpl.parent,
                "description", definition->tpl.description, "built", built, "size",
                built ? json_integer(core->engine->ops->image_size(core->engine, record.image))
                      : json_null()));
    }
    return templates;
}
