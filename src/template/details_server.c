/* The part of details.h that needs the server: templates as they are built, and their actions. */
#include "base/text.h"
#include "template/consent.h"
#include "template/details.h"
#include "template/library.h"
#include "template/messages.h"
#include "template/tool_action.h"

static void add_contents(json_t *details, const struct recipe *recipe)
{
    static const char *const modes[] = {"readonly", "overlay", "copy"};
    struct strv list = {0};
    for (size_t i = 0; i < recipe->chain.count; i++)
        strv_add(&list, recipe->chain.items[i]->name);
    details_set_list(details, "chain", &list);
    details_add_packages(&list, &recipe->definition->tpl.packages);
    details_set_list(details, "packages", &list);
    EACH (install, recipe->installs.items, recipe->installs.count)
        if (!install->reconfigures)
            strv_add(&list, install->definition->name);
    details_set_list(details, "tools", &list);
    for (size_t i = 0; i < recipe->repos.count; i++) {
        const struct repo *repo = recipe->repos.items[i];
        strv_printf(&list, "%s at %s", text_or(repo->url, repo->host_source), repo->path);
    }
    details_set_list(details, "repos", &list);
    for (size_t i = 0; i < recipe->host_resources.count; i++) {
        const struct host_resource *resource = recipe->host_resources.items[i];
        strv_printf(&list, "%s at %s (%s)", resource->source, resource->path,
                    modes[resource->mode]);
    }
    details_set_list(details, "host_resources", &list);
    const struct template_def *root = &recipe->chain.items[0]->tpl;
    json_object_update_new(
        details, json_pack("{ss ss? ss? ss?}", "image", text_or(root->image_url, root->image),
                           "workdir", recipe->workdir, "shell_command", recipe->shell_command,
                           "default_action", recipe->default_action));
}

json_t *details_of_template(struct platform platform, const char *name, const char *folder,
                            struct error *error)
{
    AUTO_CATALOG struct catalog catalog = library_read(platform.core->paths, folder);
    AUTO_RECIPE struct recipe recipe = {0};
    AUTO_DIAGNOSTICS struct diagnostics found = {0};
    const struct definition *definition = catalog_find(&catalog, DEFINITION_TEMPLATE, name);
    bool sound = recipe_find(&recipe, &catalog, name, &found, definition ? NULL : error);
    if (!definition)
        return NULL;
    json_t *details = library_describe_one(platform, &catalog, definition);
    if (!sound)
        return details;
    add_contents(details, &recipe);
    struct strv list = {0};
    EACH (item, found.items, found.count)
        strv_printf(&list, "%s:%d: %s", item->file, item->line, item->message);
    details_set_list(details, "warnings", &list);
    consent_pending(platform.core->paths, &recipe, &list);
    details_set_list(details, "needs_approval", &list);
    return details;
}

static struct listed_action describe_offer(const struct offer *offer)
{
    return (struct listed_action){offer->reference,
                                  offer->type,
                                  offer->label,
                                  offer->text,
                                  offer->action->requires_running,
                                  offer->action->auto_return,
                                  offer->problem.message};
}

json_t *details_of_actions(const struct branch *branch, const char *reference, struct error *error)
{
    AUTO_FREE char *folder = library_folder_of(branch);
    AUTO_CATALOG struct catalog catalog = library_read(branch->core->paths, folder);
    AUTO_RECIPE struct recipe recipe = {0};
    if (!recipe_find(&recipe, &catalog, branch->parent, NULL, error) ||
        !consent_check(branch->core->paths, &recipe, error))
        return NULL;
    json_auto_t *listing = branch_describe(branch);
    PARSED(branch_summary, summary, listing);
    AUTO_OFFERS struct offers offers = {0};
    tool_action_list(&recipe, &(struct offer_branch){branch->name, summary.ipv4, branch->parent},
                     &offers);
    const struct offer *chosen = NULL;
    if (reference && !(chosen = tool_action_find(&offers, reference, error)))
        return NULL;
    if (!reference && recipe.default_action)
        chosen = tool_action_find(&offers, recipe.default_action, NULL);
    struct action_list list = {branch->name, .status = branch_status(branch)};
    EACH (offer, offers.items, offers.count)
        ARRAY_PUSH(list.actions, list.count) = describe_offer(offer);
    AUTO_FREE struct listed_action *actions = list.actions;
    list.chosen = chosen ? &actions[chosen - offers.items] : NULL;
    return action_list_write(&list);
}
