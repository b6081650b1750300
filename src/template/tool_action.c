/* Expands tools' actions for one branch, and finds them by reference. */
#include "template/tool_action.h"

#include "base/text.h"
#include "template/substitute.h"

enum { MAX_OFFERS = 1000 };

static char *reference_of(const struct tool_def *tool, const struct tool_action *action)
{
    return action->id ? mem_printf("%s:%s", tool->name, action->id)
                      : mem_printf("%s:%td", tool->name, action - tool->actions.items + 1);
}

static void fill(struct offer *offer, const struct pairs *variables)
{
    const struct tool_action *action = offer->action;
    AUTO_FREE char *label = substitute_text(action->label, variables);
    offer->label = text_safe(label, TEXT_ONE_LINE);
    offer->type = action->type;
    if (action->type == TOOL_ACTION_URL) {
        offer->text = substitute_url(action->url, variables);
        offer->type = definition_is_url(offer->text) ? TOOL_ACTION_URL : TOOL_ACTION_COPY;
    } else if (action->type == TOOL_ACTION_COPY) {
        offer->text = substitute_text(action->text, variables);
    } else {
        offer->text = substitute_script(action->command, variables, &offer->problem);
    }
}

static void add_offer(struct offers *offers, struct offer offer, const struct offer_branch *branch)
{
    if (offers->count == MAX_OFFERS)
        return;
    struct pairs variables = {0};
    install_variables(offer.install, &variables);
    pairs_set(&variables, NULL, "name", text_or(branch->name, ""));
    pairs_set(&variables, NULL, "ip", text_or(branch->ip, ""));
    pairs_set(&variables, NULL, "parent", text_or(branch->parent, ""));
    AUTO_FREE char *reference = reference_of(&offer.install->definition->tool, offer.action);
    if (offer.repo) {
        pairs_set(&variables, NULL, "repo_name", basename(offer.repo->path));
        pairs_set(&variables, NULL, "repo_path", offer.repo->path);
        pairs_set(&variables, NULL, "repo_url", text_or(offer.repo->url, ""));
        offer.reference = mem_printf("%s:%s", reference, basename(offer.repo->path));
    } else {
        offer.reference = mem_strdup(reference);
    }
    fill(&offer, &variables);
    pairs_free(&variables);
    ARRAY_PUSH(offers->items, offers->count) = offer;
}

void tool_action_list(const struct recipe *recipe, const struct offer_branch *branch,
                      struct offers *offers)
{
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        for (size_t j = 0; !install->superseded && j < tool->actions.count; j++) {
            const struct tool_action *action = &tool->actions.items[j];
            if (action->expand == EXPAND_NONE)
                add_offer(offers, (struct offer){action, install}, branch);
            for (size_t k = 0; action->expand == EXPAND_REPOS && k < recipe->repos.count; k++)
                add_offer(offers, (struct offer){action, install, recipe->repos.items[k]}, branch);
        }
    }
}

static bool refers_to(const char *reference, const char *whole)
{
    return text_starts(whole, reference) && strchr(":", whole[strlen(reference)]);
}

/* Sets *index to the one candidate that the reference means. */
static bool choose(const struct strv *candidates, const char *reference, size_t *index,
                   struct error *error)
{
    size_t matches = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        if (refers_to(reference, candidates->items[i])) {
            *index = i;
            matches++;
        }
    }
    if (matches == 1)
        return true;
    AUTO_FREE char *all = strv_join(candidates, ", ");
    AUTO_FREE char *remedy = candidates->count ? mem_printf("Choose from %s.", all) : NULL;
    AUTO_FREE char *safe = text_safe(reference, TEXT_ONE_LINE);
    return error_set(error, remedy, "%s action \"%s\"",
                     matches ? "there is more than one" : "the template's tools have no", safe);
}

const struct offer *tool_action_find(const struct offers *offers, const char *reference,
                                     struct error *error)
{
    AUTO_STRV struct strv candidates = {0};
    EACH (offer, offers->items, offers->count)
        strv_add(&candidates, offer->reference);
    size_t index = 0;
    if (!choose(&candidates, reference, &index, error))
        return NULL;
    const struct offer *offer = &offers->items[index];
    return offer->text || error_copy(error, &offer->problem) ? offer : NULL;
}

bool tool_action_check(const struct recipe *recipe, const char *reference, struct error *error)
{
    if (text_equal(reference, "-")) /* a shell, in place of the parent's action */
        return true;
    AUTO_STRV struct strv candidates = {0};
    EACH (install, recipe->installs.items, recipe->installs.count) {
        const struct tool_def *tool = &install->definition->tool;
        for (size_t j = 0; !install->superseded && j < tool->actions.count; j++) {
            AUTO_FREE char *own = reference_of(tool, &tool->actions.items[j]);
            if (tool->actions.items[j].expand == EXPAND_REPOS && refers_to(own, reference))
                return true;
            strv_add(&candidates, own);
        }
    }
    size_t index = 0;
    return choose(&candidates, reference, &index, error);
}

void tool_action_free(struct offers *offers)
{
    EACH (offer, offers->items, offers->count) {
        free(offer->reference);
        free(offer->label);
        free(offer->text);
        error_clear(&offer->problem);
    }
    free(offers->items);
    *offers = (struct offers){0};
}
