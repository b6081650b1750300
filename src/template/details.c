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
    EACH (name, packages->apt.items, packages->apt.count)
        strv_printf(list, "apt:%s", *name);
    EACH (name, packages->dnf.items, packages->dnf.count)
        strv_printf(list, "dnf:%s", *name);
}

json_t *details_of_tool(const struct definition *definition)
{
    const struct tool_def *tool = &definition->tool;
    json_t *details =
        json_pack("{ss ss? so ss?}", "name", definition->name, "description", tool->description,
                  "source", library_source(definition), "feature", tool->feature);
    struct strv list = {0};
    EACH (required, tool->required.items, tool->required.count)
        strv_add(&list, required->name);
    details_set_list(details, "requires", &list);
    details_add_packages(&list, &tool->packages);
    details_set_list(details, "packages", &list);
    EACH (parameter, tool->parameters.items, tool->parameters.count)
        strv_add(&list, parameter->name);
    details_set_list(details, "parameters", &list);
    EACH (action, tool->actions.items, tool->actions.count)
        strv_add(&list, action->label);
    details_set_list(details, "actions", &list);
    EACH (download, tool->downloads.items, tool->downloads.count)
        strv_add(&list, download->url);
    details_set_list(details, "downloads", &list);
    EACH (auth, tool->proxy.auth.items, tool->proxy.auth.count)
        strv_extend(&list, strv_list(&auth->domains));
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
    EACH_MEMBER (key, value, (json_t *)details) {
        if (json_is_array(value))
            add_list_rows(rows, key, value);
        else if (json_is_string(value))
            add_row(rows, key, json_string_value(value));
        else if (json_is_integer(value))
            add_row(rows, key, text_format_size(json_integer_value(value)).text);
        else if (json_is_true(value) &&
                 strchr(key, '_')) /* `state` covers "built" and "outdated" */
            add_row(rows, key, "yes");
    }
}
