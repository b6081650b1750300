#include "template/details.h"

#include "base/record.h"
#include "base/text.h"
#include "template/consent.h"
#include "template/library.h"
#include "template/tool_action.h"

static void set_list(json_t *object, const char *key, struct strv *list)
{
    json_object_set_new(object, key, record_pack_list(strv_list(list)));
    strv_free(list);
}

static void add_packages(struct strv *list, const struct packages *packages)
{
    strv_extend(list, strv_list(&packages->any));
    for (size_t i = 0; i < packages->apt.count; i++)
        strv_printf(list, "apt:%s", packages->apt.items[i]);
    for (size_t i = 0; i < packages->dnf.count; i++)
        strv_printf(list, "dnf:%s", packages->dnf.items[i]);
}

static void add_contents(json_t *details, const struct recipe *recipe)
{
    static const char *const modes[] = {"readonly", "overlay", "copy"};
    struct strv list = {0};
    for (size_t i = 0; i < recipe->chain.count; i++)
        strv_add(&list, recipe->chain.items[i]->name);
    set_list(details, "chain", &list);
    add_packages(&list, &recipe->definition->tpl.packages);
    set_list(details, "packages", &list);
    for (size_t i = 0; i < recipe->installs.count; i++)
        if (!recipe->installs.items[i].reconfigures)
            strv_add(&list, recipe->installs.items[i].definition->name);
    set_list(details, "tools", &list);
    for (size_t i = 0; i < recipe->repos.count; i++) {
        const struct repo *repo = recipe->repos.items[i];
        strv_printf(&list, "%s at %s", repo->url ? repo->url : repo->host_source, repo->path);
    }
    set_list(details, "repos", &list);
    for (size_t i = 0; i < recipe->host_resources.count; i++) {
        const struct host_resource *resource = recipe->host_resources.items[i];
        strv_printf(&list, "%s at %s (%s)", resource->source, resource->path,
                    modes[resource->mode]);
    }
    set_list(details, "host_resources", &list);
    const struct template_def *root = &recipe->chain.items[0]->tpl;
    json_object_update_new(details,
                           json_pack("{ss ss? ss? ss?}", "image",
                                     root->image_url ? root->image_url : root->image, "workdir",
                                     recipe->workdir, "shell_command", recipe->shell_command,
                                     "default_action", recipe->default_action));
}

json_t *details_of_template(struct site site, const char *name, const char *folder,
                            struct error *error)
{
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    library_read(site.core->paths, folder, &catalog);
    const struct definition *definition = catalog_find(&catalog, DEFINITION_TEMPLATE, name);
    bool sound = recipe_find(&recipe, &catalog, name, &found, definition ? NULL : error);
    if (!definition)
        return NULL;
    json_t *details = library_describe_one(site, &catalog, definition);
    if (!sound)
        return details;
    add_contents(details, &recipe);
    struct strv list = {0};
    for (size_t i = 0; i < found.count; i++)
        strv_printf(&list, "%s:%d: %s", found.items[i].file, found.items[i].line,
                    found.items[i].message);
    set_list(details, "warnings", &list);
    consent_pending(site.core->paths, &recipe, &list);
    set_list(details, "needs_approval", &list);
    return details;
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
    set_list(details, "requires", &list);
    add_packages(&list, &tool->packages);
    set_list(details, "packages", &list);
    for (size_t i = 0; i < tool->parameters.count; i++)
        strv_add(&list, tool->parameters.items[i].name);
    set_list(details, "parameters", &list);
    for (size_t i = 0; i < tool->actions.count; i++)
        strv_add(&list, tool->actions.items[i].label);
    set_list(details, "actions", &list);
    for (size_t i = 0; i < tool->downloads.count; i++)
        strv_add(&list, tool->downloads.items[i].url);
    set_list(details, "downloads", &list);
    for (size_t i = 0; i < tool->proxy.auth.count; i++)
        strv_extend(&list, strv_list(&tool->proxy.auth.items[i].domains));
    set_list(details, "proxy_domains", &list);
    return details;
}

static json_t *describe_offer(const struct offer *offer)
{
    static const char *const types[] = {"url", "command", "shell", "copy-to-clipboard"};
    return json_pack("{ss ss ss ss? sb sb ss?}", "action", offer->reference, "type",
                     types[offer->type], "label", offer->label, "text", offer->text,
                     "requires_running", offer->action->requires_running, "auto_return",
                     offer->action->auto_return, "error", offer->problem.message);
}

json_t *details_of_actions(const struct branch *branch, const char *reference, struct error *error)
{
    AUTO_FREE char *folder = library_folder_of(branch);
    AUTO_CATALOG struct catalog catalog = {0};
    AUTO_RECIPE struct recipe recipe = {0};
    library_read(branch->core->paths, folder, &catalog);
    if (!recipe_find(&recipe, &catalog, branch->parent, NULL, error) ||
        !consent_check(branch->core->paths, &recipe, error))
        return NULL;
    json_auto_t *listed = branch_describe(branch);
    AUTO_OFFERS struct offers offers = {0};
    tool_action_list(
        &recipe, &(struct offer_branch){branch->name, record_text(listed, "ipv4"), branch->parent},
        &offers);
    const struct offer *chosen = NULL;
    if (reference && !(chosen = tool_action_find(&offers, reference, error)))
        return NULL;
    if (!reference && recipe.default_action)
        chosen = tool_action_find(&offers, recipe.default_action, NULL);
    json_t *actions = json_array();
    for (size_t i = 0; i < offers.count; i++)
        json_array_append_new(actions, describe_offer(&offers.items[i]));
    return json_pack("{ss so so? ss}", "branch", branch->name, "actions", actions, "chosen",
                     chosen ? describe_offer(chosen) : NULL, "status", branch_status(branch));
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
