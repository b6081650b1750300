#include "template/details.h"

#include "base/record.h"
#include "base/text.h"
#include "template/library.h"

void details_set_list(json_t *object, const char *key, struct strv *list)
{
    json_object_set_new(object, key, record_pack_list(strv_list(list)));
    strv_free(list);
}

void details_add_packages(struct strv *list, const struct packages *packages)
{
    strv_extend(list, strv_list(&packages->any));
    for (size_t i = 0; i < packages->apt.count; i++)
        strv_printf(list, "apt:%s", packages->apt.items[i]);
    for (size_t i = 0; i < packages->dnf.count; i++)
        strv_printf(list, "dnf:%s", packages->dnf.items[i]);
}

json_t *details_of_tool(const struct definition *definition)
{
    const struct tool_def *tool = &definition->tool;
    json_t *details =
        json_pack("{ss ss? so ss?}", "name", definition->name, "description", tool->description,
                  "source", library_source(definition), "feature", tool->feature);
    struct strv list = {0};
    for (size_t i = 0; i < tool->required.count; i++)
        strv_add(&list, tool->required.items[i].name);
    details_set_list(details, "requires", &list);
    details_add_packages(&list, &tool->packages);
    details_set_list(details, "packages", &list);
    for (size_t i = 0; i < tool->parameters.count; i++)
        strv_add(&list, tool->parameters.items[i].name);
    details_set_list(details, "parameters", &list);
    for (size_t i = 0; i < tool->actions.count; i++)
        strv_add(&list, tool->actions.items[i].label);
    details_set_list(details, "actions", &list);
    for (size_t i = 0; i < tool->downloads.count; i++)
        strv_add(&list, tool->downloads.items[i].url);
    details_set_list(details, "downloads", &list);
    for (size_t i = 0; i < tool->proxy.auth.count; i++)
        strv_extend(&list, strv_list(&tool->proxy.auth.items[i].domains));
    details_set_list(details, "proxy_domains", &list);
    return details;
}

static void add_row(struct strv *rows, const char *key, const char *value)
{
    AUTO_FREE char *label = mem_strdup(key);
    for (char *gap; (gap = strchr(label, '_'));)
        *gap = ' ';
    AUTO_FREE char *safe = text_safe(value, TEXT_ONE_LINE);
    if (*safe)
        STRV_ADD(rows, label, safe);
}

/* Words share a row, and anything longer has its own. */
static void add_list_rows(struct strv *rows, const char *key, const json_t *array)
{
    AUTO_STRV struct strv items = {0};
    record_unpack_list(array, &items);
    AUTO_FREE char *together = strv_join(&items, "");
    if (!strpbrk(together, " /")) {
        AUTO_FREE char *line = strv_join(&items, ", ");
        add_row(rows, key, line);
        return;
    }
    for (size_t i = 0; i < items.count; i++)
        add_row(rows, i ? "" : key, items.items[i]);
}

void details_rows(const json_t *details, struct strv *rows)
{
    const char *key;
    json_t *value;
    json_object_foreach ((json_t *)details, key, value) {
        if (json_is_array(value))
            add_list_rows(rows, key, value);
        else if (json_is_string(value))
            add_row(rows, key, json_string_value(value));
        else if (json_is_integer(value))
            add_row(rows, key, text_format_size(json_integer_value(value)).text);
        else if (json_is_true(value) && strchr(key, '_')) /* `state` tells the other two */
            add_row(rows, key, "yes");
    }
}
